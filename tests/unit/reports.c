/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The logs' layouts, byte for byte, and their failures. */
#include <locale.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "unit.h"

#define SAD "VMAF_integer_feature_motion_sad_score"

static FoveaQuality *open_quality(Messages *messages, const char *const *models)
{
    FoveaQualityParams params = logged_params(messages, 8, 6);
    FoveaQuality *quality = NULL;

    params.metrics = models ? "vmaf" : "motion";
    params.models = models;
    params.renditions = 12;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    return quality;
}

static int open_report(FoveaReport **report, FoveaQuality *quality, const char *path,
                       const char *format)
{
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, .path = path, .format = format };
    return fovea_report_open(report, quality, &params);
}

/* What has been written after one row, before the log is closed. */
static const char *first_row(const char *path, const char *format, const char *const *models)
{
    static const double values[] = { 0.9999999, 1.0000001, INFINITY, 80, 70 };
    const double *const renditions[] = { values };
    const FoveaQualityScores scores = { .frame = 7, .time = 0.28, .values = renditions };
    Messages messages;
    FoveaQuality *quality = open_quality(&messages, models);
    FoveaReport *report = NULL;

    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, path, format,
                                       .file = fopen(path, "w") };

    assert_int_equal(fovea_report_open(&report, quality, &params), FOVEA_OK);
    assert_int_equal(fovea_report_write(report, &scores), FOVEA_OK);
    const char *text = read_file(path);
    assert_int_equal(fovea_report_close(&report), FOVEA_OK);
    fclose(params.file);
    fovea_quality_close(&quality);
    return text;
}

static void rows_are_written_at_once_in_libvmafs_layouts(void **state)
{
    assert_string_equal(first_row("a.CSV", NULL, NULL),
                        "Frame," SAD ",integer_motion2,integer_motion3,\n"
                        "7,1.000000,1.0000001000000001,inf,\n");
    assert_string_equal(first_row("a.json", "Sub", NULL),
                        "{7}{8}frame: 7|" SAD ": 1.000000|integer_motion2: 1.0000001000000001|"
                        "integer_motion3: inf|\n");
    assert_string_equal(first_row("a.jsonl", NULL, NULL),
                        "{\"frameNum\": 7, \"time\": 0.280000, \"metrics\": {\"" SAD
                        "\": 1.000000, "
                        "\"integer_motion2\": 1.0000001000000001, \"integer_motion3\": null}}\n");
    assert_string_equal(first_row("a.xml", NULL, NULL),
                        "<VMAF version=\"" FOVEA_VERSION "\">\n"
                        "  <params qualityWidth=\"8\" qualityHeight=\"6\" />\n"
                        "  <frames>\n"
                        "    <frame frameNum=\"7\" " SAD "=\"1.000000\" "
                        "integer_motion2=\"1.0000001000000001\" integer_motion3=\"inf\" />\n");
    assert_string_equal(first_row("a.txt", NULL, NULL),
                        "{\n"
                        "  \"version\": \"" FOVEA_VERSION "\",\n"
                        "  \"frames\": [\n"
                        "    {\n"
                        "      \"frameNum\": 7,\n"
                        "      \"time\": 0.280000,\n"
                        "      \"metrics\": {\n"
                        "        \"" SAD "\": 1.000000,\n"
                        "        \"integer_motion2\": 1.0000001000000001,\n"
                        "        \"integer_motion3\": null\n"
                        "      }\n"
                        "    }");
}

static void names_stay_text(void **state)
{
    static const char *const models[] = { "plain.json", "=\"a\",<b>|{\xc3\xa9}.json", NULL };
    static const char *const latin1[] = { "plain.json", "caf\xe9.json", NULL };

    write_motion_model(models[0], "");
    write_motion_model(models[1], "");
    write_motion_model(latin1[1], "");
    assert_contains(first_row("a.csv", NULL, models), ",vmaf,\"'=\"\"a\"\",<b>|{\xc3\xa9}\",\n");
    assert_contains(first_row("a.json", NULL, models), "\"=\\\"a\\\",<b>|{\xc3\xa9}\": 70.000000");
    assert_contains(first_row("a.xml", NULL, models), " ___a___b______=\"70.000000\"");
    assert_contains(first_row("a.sub", NULL, models), "|=\"a\",<b>__\xc3\xa9_: 70.000000|");
    assert_contains(first_row("a.json", NULL, latin1), "\"caf?\": 70.000000");
}

static void numbers_ignore_the_locale(void **state)
{
    static const char *const models[] = { "comma.json", NULL };

    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        print_message("The locale de_DE.UTF-8 is not installed\n");
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    write_motion_model(models[0], "\"feature_opts_dicts\": [{\"motion_fps_weight\": 1.5}]");
    const char *text = first_row("a.csv", NULL, models);
    setlocale(LC_ALL, "C");
    assert_contains(text, ",integer_motion3_mfw_1.5,vmaf,\n7,1.000000,");
}

static void paths_and_failures(void **state)
{
    static const double values[3] = { 0 };
    const double *const renditions[] = { values };
    const FoveaQualityScores scores = { .values = renditions };
    const FoveaReportParams numbered = { FOVEA_REPORT_PARAMS_INIT, .path = "r%d_100%%.csv",
                                         .rendition = 11 };
    Messages messages;
    FoveaQuality *quality = open_quality(&messages, NULL);
    FoveaReport *report = NULL;

    assert_int_equal(fovea_report_open(&report, quality, &numbered), FOVEA_OK);
    assert_int_equal(fovea_report_close(&report), FOVEA_OK);
    assert_int_equal(access("r11_100%.csv", F_OK), 0);

    write_file("older.json", "kept");
    assert_int_equal(open_report(&report, quality, "older.json", "yaml"), FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "'yaml'. The formats are: json, xml, csv, sub, jsonl");
    assert_string_equal(read_file("older.json"), "kept");
    assert_int_equal(open_report(&report, quality, "a%s", NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(open_report(&report, quality, "a%", NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(open_report(&report, quality, "no/folder.json", NULL), FOVEA_ERROR_IO);
    assert_contains(messages.text, "'no/folder.json': No such file");
    assert_int_equal(open_report(&report, quality, "/dev/full", "json"), FOVEA_ERROR_IO);
    assert_null(report);
    assert_int_equal(messages.errors, 5);

    /* With no head to write, a full disk shows at the first row; and only once. */
    assert_int_equal(open_report(&report, quality, "/dev/full", "jsonl"), FOVEA_OK);
    assert_int_equal(fovea_report_write(report, &scores), FOVEA_ERROR_IO);
    assert_int_equal(fovea_report_write(report, &scores), FOVEA_ERROR_IO);
    assert_int_equal(fovea_report_close(&report), FOVEA_ERROR_IO);
    assert_int_equal(messages.errors, 6);
    fovea_quality_close(&quality);
}

int test_reports(void)
{
    const struct CMUnitTest reports[] = {
        cmocka_unit_test(rows_are_written_at_once_in_libvmafs_layouts),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(numbers_ignore_the_locale),
        cmocka_unit_test(paths_and_failures),
    };

    return cmocka_run_group_tests(reports, NULL, NULL);
}
