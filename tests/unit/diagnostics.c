/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of diagnostics, their text, and lists of them. */
#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "unit.h"

#define SNAKE_CASE "abcdefghijklmnopqrstuvwxyz_"

static void assert_snake_case(const char *name)
{
    assert_non_null(name);
    assert_true(*name && !name[strspn(name, SNAKE_CASE)]);
}

static void the_table_has_unique_names_and_valid_templates(void **state)
{
    const FoveaDiagnosticInfo *info = NULL;
    int code = 0;

    for (; (info = fovea_diagnostic_info(code)); code++) {
        FoveaValue values[FOVEA_MAX_DIAGNOSTIC_VALUES + 1] = { 0 };
        const FoveaDiagnostic d = { code, 0, FOVEA_WHOLE_VIDEO, values };
        char text[1024];

        assert_snake_case(info->name);
        assert_int_equal(fovea_diagnostic_find(info->name), code);
        assert_null(info->values[FOVEA_MAX_DIAGNOSTIC_VALUES]);
        for (int i = 0; info->values[i]; i++) {
            assert_snake_case(info->values[i]);
            for (int j = 0; j < i; j++)
                assert_string_not_equal(info->values[i], info->values[j]);
            values[i] = fovea_integer_value(i);
        }
        assert_int_equal(fovea_diagnostic_text(&d, NULL, text, sizeof(text)), FOVEA_OK);
        assert_null(strpbrk(text, "{|}"));
    }
    assert_true(code > FOVEA_DIAGNOSTIC_SCORES_ALL_ZERO);
    assert_int_equal(fovea_diagnostic_find("no_such_code"), -1);
}

static void templates_format_and_choose(void **state)
{
    static const char *const malformed[] = {
        "{",        "}",         "{rate",    "{nothing}",  "{rate:s}",         "{rate:}",
        "{role:d}", "{rate:.f}", "{role=a}", "{role=a|b}", "{role=a|{rate}|c}"
    };
    const FoveaDiagnostic *d = FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_RATES_DIFFER, 0, FOVEA_WHOLE_VIDEO,
                                                "left\n{rate}", 30000 / 1001.0, "right", 25);
    char text[256];

    /* It has a decimal comma, where it is installed. */
    (void)setlocale(LC_NUMERIC, "de_DE.UTF-8");
    const int status = fovea_diagnostic_text(
        d, ": {rate:+.1f} {other_rate:+d} {other_rate=25|a|b} {other_role=r|c|d}{rate=1|e|}", text,
        sizeof(text));

    (void)setlocale(LC_NUMERIC, "C");
    assert_int_equal(status, FOVEA_OK);
    assert_string_equal(
        text, "The left?{rate} video has 29.97 frames a second and the right 25: +30.0 +25 a d");
    assert_int_equal(fovea_diagnostic_text(d, NULL, text, 7), FOVEA_OK);
    assert_string_equal(text, "The le");
    for (int i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(fovea_diagnostic_text(d, malformed[i], text, sizeof(text)),
                         FOVEA_ERROR_INVALID);
}

static void count_call(void *calls, const FoveaDiagnostic *diagnostic)
{
    ++*(int *)calls;
}

static FoveaDiagnostics *open_counted(int *calls, Messages *messages)
{
    const FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT, count_call, calls,
                                            collect_message, messages };
    FoveaDiagnostics *list = NULL;

    assert_int_equal(fovea_diagnostics_open(&list, &params), FOVEA_OK);
    return list;
}

static void a_repeat_only_extends_the_frames(void **state)
{
    Messages messages = { .errors = 0 };
    char role[] = "distorted";
    int calls = 0;
    FoveaDiagnostics *list = open_counted(&calls, &messages);

    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, 0, FOVEA_FRAMES(5, 6), role, 8);
    *role = 'D';
    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, 0, FOVEA_FRAMES(9, 9), "distorted", 8);
    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, 0, FOVEA_FRAMES(2, 3), "distorted", 8);
    assert_int_equal(calls, 1);
    const FoveaDiagnostic *first = fovea_diagnostics_next(list, NULL);
    assert_int_equal(first->frames.first, 2);
    assert_int_equal(first->frames.last, 9);
    assert_null(fovea_diagnostics_next(list, first));

    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, 0, FOVEA_WHOLE_VIDEO, "distorted", 8);
    assert_true(first->frames.first < 0);
    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, 64, FOVEA_WHOLE_VIDEO, "distorted", 8);
    FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, 0, FOVEA_WHOLE_VIDEO, "distorted", 10);
    for (int i = 0; i < 2; i++)
        FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_VERTICAL_ERROR, 0, FOVEA_WHOLE_VIDEO, NAN);
    assert_int_equal(calls, 4);
    assert_int_equal(fovea_diagnostics_status(list), FOVEA_OK);
    fovea_diagnostics_close(&list);
}

static void conversions_are_capped_for_each_rendition(void **state)
{
    Messages messages = { .errors = 0 };
    const FoveaDiagnostic *last = NULL;
    int calls = 0;
    FoveaDiagnostics *list = open_counted(&calls, &messages);

    for (int i = 0; i < 150; i++)
        for (int r = 0; r < 2; r++)
            FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_KITTI_CAMERA, r, FOVEA_FRAMES(i, i), i);
    assert_int_equal(calls, 2 * (FOVEA_MAX_CONVERSIONS + 1));
    for (int i = 0; i < calls; i++)
        last = fovea_diagnostics_next(list, last);
    assert_true(last && last->code == FOVEA_DIAGNOSTIC_TOO_MANY_CONVERSIONS &&
                last->frames.first == FOVEA_MAX_CONVERSIONS && last->frames.last == 149);
    fovea_diagnostics_close(&list);
}

static void invalid_diagnostics_are_refused(void **state)
{
    const FoveaDiagnostic *invalid[] = {
        FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_HDR, 0, FOVEA_WHOLE_VIDEO),
        FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_HDR, 0, FOVEA_WHOLE_VIDEO, "pq", 1),
        FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_HDR, 0, FOVEA_FRAMES(2, 1), "pq"),
        FOVEA_DIAGNOSTIC(100000, 0, FOVEA_WHOLE_VIDEO),
    };
    Messages messages = { .errors = 0 };
    int calls = 0;
    FoveaDiagnostics *list = open_counted(&calls, &messages);

    for (int i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(fovea_diagnostics_add(list, invalid[i]), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_diagnostics_status(list), FOVEA_ERROR_INVALID);
    assert_int_equal(messages.errors, 1);
    assert_int_equal(calls, 0);
    fovea_diagnostics_close(&list);
}

/* Flat from frame 2 to 4, with an option that has no effect. */
static void a_context_gives_its_warnings_and_findings_to_a_list_and_a_log(void **state)
{
    static uint8_t black[216 * 216];
    Video video = video_make(&(VideoSpec){ .width = 216, .height = 216, .depth = 8, .frames = 1 });
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 216, 216);
    FoveaPicture flat = *video.pictures;
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *quality = NULL;
    FoveaReport *report = NULL;

    flat.data[0] = black;
    flat.stride[0] = 216;
    params.metrics = "cambi";
    params.metric_options = "cambi.cambi_high_res_speedup=720";
    params.with_checks = params.threads = 1;
    assert_int_equal(fovea_diagnostics_open(&params.diagnostics, NULL), FOVEA_OK);
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(messages.warnings, 0);
    for (int f = 0; f < 6; f++) {
        const FoveaPicture *picture = f >= 2 && f <= 4 ? &flat : video.pictures;

        assert_int_equal(fovea_quality_push(quality, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                                                           .reference = picture,
                                                                           .distorted = &picture }),
                         FOVEA_OK);
        assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_OK);
        assert_int_equal(fovea_quality_diagnose(quality, 0, 0, params.diagnostics, 0), FOVEA_OK);
    }
    fovea_quality_finish(quality);
    assert_int_equal(fovea_quality_diagnose(quality, 0, 1, params.diagnostics, 0), FOVEA_OK);
    FOVEA_DIAGNOSE(params.diagnostics, FOVEA_DIAGNOSTIC_VIEW_UNKNOWN, 0, FOVEA_WHOLE_VIDEO,
                   "a\"\n\xff");
    assert_int_equal(
        fovea_report_open(&report, quality,
                          &(FoveaReportParams){ FOVEA_REPORT_PARAMS_INIT, .path = "d.json" }),
        FOVEA_OK);
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(params.diagnostics, d));)
        assert_int_equal(fovea_report_add_diagnostic(report, d), FOVEA_OK);
    assert_int_equal(fovea_report_close(&report), FOVEA_OK);

    json_t *log = json_load_file("d.json", 0, NULL);
    const char *option_code = NULL, *flat_code = NULL, *name = NULL;
    int count = 0, total = 0, first = 0, last = 0;

    assert_int_equal(json_unpack(log, "{s:{s:[{s:s}, {s:s, s:{s:i, s:i}, s:i, s:i}, {s:{s:s}}!]}}",
                                 "fovea", "diagnostics", "code", &option_code, "code", &flat_code,
                                 "values", "count", &count, "total", &total, "first_frame", &first,
                                 "last_frame", &last, "values", "name", &name),
                     0);
    assert_string_equal(option_code, "cambi_speedup_ignored");
    assert_string_equal(flat_code, "flat_reference");
    assert_true(count == 3 && total == 6 && first == 2 && last == 4);
    assert_string_equal(name, "a\"\n?");
    json_decref(log);
    fovea_diagnostics_close(&params.diagnostics);
    fovea_quality_close(&quality);
    video_free(&video);
}

int test_diagnostics(void)
{
    const struct CMUnitTest diagnostics[] = {
        cmocka_unit_test(the_table_has_unique_names_and_valid_templates),
        cmocka_unit_test(templates_format_and_choose),
        cmocka_unit_test(a_repeat_only_extends_the_frames),
        cmocka_unit_test(conversions_are_capped_for_each_rendition),
        cmocka_unit_test(invalid_diagnostics_are_refused),
        cmocka_unit_test(a_context_gives_its_warnings_and_findings_to_a_list_and_a_log),
    };

    return cmocka_run_group_tests(diagnostics, NULL, NULL);
}
