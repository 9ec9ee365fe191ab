/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "metrics/vmaf/model.h"
#include "unit.h"

void check_near(double got, double expected, double tolerance, const char *what, const char *file,
                int line)
{
    if (!(fabs(got - expected) <= tolerance))
        fail_msg("%s:%d: %s is %.17g, not %.17g", file, line, what, got, expected);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

void need_model(const char *name)
{
    for (int i = 0; fovea_builtin_model(i); i++)
        if (!strcmp(fovea_builtin_model(i), name))
            return;
    print_message("%s is not built in\n", name);
    skip();
}

void collect_message(void *opaque, FoveaLogLevel level, const char *message)
{
    Messages *messages = opaque;
    const size_t used = strlen(messages->text);

    messages->errors += level == FOVEA_LOG_ERROR;
    messages->warnings += level == FOVEA_LOG_WARNING;
    snprintf(messages->text + used, sizeof(messages->text) - used, "%s\n", message);
}

FoveaQualityParams logged_params(Messages *messages, int width, int height)
{
    *messages = (Messages){ .errors = 0 };
    return (FoveaQualityParams){
        FOVEA_QUALITY_PARAMS_INIT,
        .width = width,
        .height = height,
        .depth = 8,
        .threads = 1,
        .log = collect_message,
        .log_opaque = messages,
    };
}

void assert_refused(FoveaQualityParams params, int status, const char *part)
{
    Messages messages = { .errors = 0 };
    FoveaQuality *quality = NULL;

    params.log_opaque = &messages;
    const int got = fovea_quality_open(&quality, &params);
    assert_contains(messages.text, part);
    assert_int_equal(got, status);
    assert_int_equal(messages.errors, 1);
    assert_null(quality);
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

const char *read_file(const char *path)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "rb");

    assert_non_null(file);
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    fclose(file);
    return text;
}

void write_motion_model(const char *path, const char *more_members)
{
    char text[1024];

    snprintf(text, sizeof(text),
             "{\"model_dict\": {\"model_type\": \"LIBSVMNUSVR\", \"norm_type\": \"none\",\n"
             "\"feature_names\": [\"VMAF_integer_feature_motion2_score\"],\n"
             "\"model\": \"svm_type nu_svr\\nkernel_type rbf\\ngamma 0.01\\nnr_class 2\\n"
             "total_sv 1\\nrho -1\\nSV\\n40 1:9 \\n\"%s%s}}\n",
             *more_members ? ", " : "", more_members);
    write_file(path, text);
}

void write_hdr_model(const char *path)
{
    write_file(
        path,
        "{\"model_dict\": {\"model_type\": \"LIBSVMNUSVR\", \"norm_type\": \"none\",\n"
        "\"feature_names\": [\"integer_motion2\", \"integer_adm2\", \"psnr_cb\"],\n"
        "\"feature_opts_dicts\": [{\"motion_five_frame_window\": true}, "
        "{\"adm_skip_scale0\": true}, {}],\n"
        "\"conversion_target\": {\"colorspace\": {\"range\": \"limited\", \"primaries\": "
        "\"bt2020\", \"trc\": \"smpte2084\", \"matrix\": \"ictcp\"}, \"pixel_format\": \"420\", "
        "\"bit_depth\": 16, \"resolution\": {\"display\": 1080}},\n"
        "\"model\": \"svm_type nu_svr\\nkernel_type rbf\\ngamma 0.0001\\nnr_class 2\\n"
        "total_sv 1\\nrho -1\\nSV\\n40 1:9 2:1 3:60 \\n\"}}\n");
}

void write_float_model(const char *path, const char *integer_model)
{
    static const char word[] = "integer_";
    const BuiltinModel *model = fovea_embedded_models;

    need_model(integer_model);
    while (strcmp(model->name, integer_model) != 0)
        model++;
    FILE *file = fopen(path, "wb");

    assert_non_null(file);
    for (size_t i = 0; i < model->size; i++) {
        if (model->size - i > strlen(word) && !memcmp(model->json + i, word, strlen(word)))
            i += strlen(word);
        fputc(model->json[i], file);
    }
    assert_int_equal(fclose(file), 0);
}
