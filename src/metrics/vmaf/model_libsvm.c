/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the regression that a model file holds as LIBSVM's text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/vmaf/model.h"

#define BLANKS " \t\r"
#define SPACES BLANKS "\n"

enum {
    QUOTED = 40 /* the most characters of a bad word that a message repeats */
};

typedef struct Word {
    const char *text;
    size_t length;
} Word;

/* The next word after any of `skipped`. It is empty at the end of a line or of the text. */
static Word next_word(const char **cursor, const char *skipped)
{
    const char *start = *cursor + strspn(*cursor, skipped);
    const Word word = { start, strcspn(start, SPACES) };

    *cursor = start + word.length;
    return word;
}

static int word_is(Word word, const char *text)
{
    return word.length == strlen(text) && !memcmp(word.text, text, word.length);
}

static int quoted_length(Word word)
{
    return (int)MIN(word.length, QUOTED);
}

/* NaN unless the whole word is a finite number. */
static double word_number(Word word)
{
    char *end = NULL;
    const double value = strtod(word.text, &end);

    return word.length && end == word.text + word.length && isfinite(value) ? value : NAN;
}

static int parse_header(ModelRegression *regression, const char **cursor, const ModelReader *reader)
{
    double count = NAN;
    int is_regression = 0, is_radial = 0;

    regression->gamma = regression->rho = NAN;
    for (Word key = next_word(cursor, SPACES); !word_is(key, "SV");
         key = next_word(cursor, SPACES)) {
        const Word value = next_word(cursor, BLANKS);

        if (!key.length)
            return BROKEN_MODEL(reader, "%s", "the regression has no line 'SV'");
        if (word_is(key, "svm_type"))
            is_regression = word_is(value, "nu_svr") || word_is(value, "epsilon_svr");
        else if (word_is(key, "kernel_type"))
            is_radial = word_is(value, "rbf");
        else if (word_is(key, "gamma"))
            regression->gamma = word_number(value);
        else if (word_is(key, "rho"))
            regression->rho = word_number(value);
        else if (word_is(key, "total_sv"))
            count = word_number(value);
        *cursor += strcspn(*cursor, "\n");
    }
    if (!is_regression || !is_radial)
        return BROKEN_MODEL(reader, "%s",
                            "the regression needs svm_type nu_svr and kernel_type rbf");
    if (!(regression->gamma >= 0) || isnan(regression->rho))
        return BROKEN_MODEL(reader, "%s", "the regression needs a gamma of 0 or more, and a rho");
    if (!(count >= 1 && count <= MODEL_MAX_VECTORS) || count != floor(count))
        return BROKEN_MODEL(reader, "total_sv must be a whole number from 1 to %d",
                            MODEL_MAX_VECTORS);
    regression->vector_count = (int)count;
    return FOVEA_OK;
}

/* "weight 1:value 2:value ...". Indices rise, and one that is left out stands for 0. */
static int parse_vector(double *vector, int number, const char **cursor, int feature_count,
                        const ModelReader *reader)
{
    Word word = next_word(cursor, SPACES);
    long previous = 0;

    if (!word.length)
        return BROKEN_MODEL(reader, "support vector %d is missing", number);
    vector[0] = word_number(word);
    while (!isnan(vector[previous])) {
        word = next_word(cursor, BLANKS);
        if (!word.length)
            return FOVEA_OK;

        char *colon = NULL;
        const long index = strtol(word.text, &colon, 10);
        if (*colon != ':' || index <= previous || index > feature_count)
            break;
        vector[index] = word_number((Word){ colon + 1, word.text + word.length - (colon + 1) });
        previous = index;
    }
    return BROKEN_MODEL(reader, "support vector %d has the bad entry '%.*s'", number,
                        quoted_length(word), word.text);
}

int fovea_model_parse_libsvm(ModelRegression *regression, const char *text, int feature_count,
                             const ModelReader *reader)
{
    const size_t stride = 1 + feature_count;
    int status = parse_header(regression, &text, reader);

    if (status < 0)
        return status;
    regression->vectors = ARENA_NEW(reader->arena, double, regression->vector_count *stride);
    if (!regression->vectors)
        return FAIL_MEMORY(reader->log);
    for (int i = 0; i < regression->vector_count && status == FOVEA_OK; i++)
        status =
            parse_vector(regression->vectors + i * stride, i + 1, &text, feature_count, reader);
    if (status == FOVEA_OK && next_word(&text, SPACES).length)
        return BROKEN_MODEL(reader, "there are more support vectors than total_sv, %d",
                            regression->vector_count);
    return status;
}
