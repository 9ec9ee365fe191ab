/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the regression that a model file holds as LIBSVM's text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/vmaf/model.h"

#define BLANKS " \t\r"
#define SPACES BLANKS "\n"

enum {
    MAX_QUOTED = 40 /* the maximum length of a bad token in an error message */
};

typedef struct Token {
    const char *text;
    size_t length;
} Token;

/*
 * Returns the next token after any `skipped` characters. It is empty at the end of a line or the
 * text.
 */
static Token next_token(const char **cursor, const char *skipped)
{
    const char *start = *cursor + strspn(*cursor, skipped);
    const Token token = { start, strcspn(start, SPACES) };

    *cursor = start + token.length;
    return token;
}

static int token_is(Token token, const char *text)
{
    return token.length == strlen(text) && !memcmp(token.text, text, token.length);
}

static int quoted_length(Token token)
{
    return (int)MIN(token.length, MAX_QUOTED);
}

/* Returns NaN unless the entire token is a finite number. */
static double token_number(Token token)
{
    char *end = NULL;
    const double value = strtod(token.text, &end);

    return token.length && end == token.text + token.length && isfinite(value) ? value : NAN;
}

static int parse_header(ModelRegression *regression, const char **cursor, const ModelReader *reader)
{
    double count = NAN;
    int is_regression = 0, is_radial = 0;

    regression->gamma = regression->rho = NAN;
    for (Token key = next_token(cursor, SPACES); !token_is(key, "SV");
         key = next_token(cursor, SPACES)) {
        const Token value = next_token(cursor, BLANKS);

        if (!key.length)
            return BROKEN_MODEL(reader, "%s", "the regression has no line 'SV'");
        if (token_is(key, "svm_type"))
            is_regression = token_is(value, "nu_svr") || token_is(value, "epsilon_svr");
        else if (token_is(key, "kernel_type"))
            is_radial = token_is(value, "rbf");
        else if (token_is(key, "gamma"))
            regression->gamma = token_number(value);
        else if (token_is(key, "rho"))
            regression->rho = token_number(value);
        else if (token_is(key, "total_sv"))
            count = token_number(value);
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
    Token token = next_token(cursor, SPACES);
    long previous = 0;

    if (!token.length)
        return BROKEN_MODEL(reader, "support vector %d is missing", number);
    vector[0] = token_number(token);
    while (!isnan(vector[previous])) {
        token = next_token(cursor, BLANKS);
        if (!token.length)
            return FOVEA_OK;

        char *colon = NULL;
        const long index = strtol(token.text, &colon, 10);
        if (*colon != ':' || index <= previous || index > feature_count)
            break;
        vector[index] = token_number((Token){ colon + 1, token.text + token.length - (colon + 1) });
        previous = index;
    }
    return BROKEN_MODEL(reader, "support vector %d has the bad entry '%.*s'", number,
                        quoted_length(token), token.text);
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
    for (int i = 0; i < regression->vector_count; i++) {
        status =
            parse_vector(regression->vectors + i * stride, i + 1, &text, feature_count, reader);
        if (status < 0)
            return status;
    }
    if (next_token(&text, SPACES).length)
        return BROKEN_MODEL(reader, "there are more support vectors than total_sv, %d",
                            regression->vector_count);
    return FOVEA_OK;
}
