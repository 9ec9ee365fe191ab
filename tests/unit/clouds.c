/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Point cloud files. Each valid sample holds (1, 2, -3) and (0.5, 5, 6). */
#include <math.h>
#include <stdio.h>

#include "config.h"
#include "unit.h"

typedef struct Sample {
    const char *name, *bytes;
    size_t size;
} Sample;

#define SAMPLE(name, bytes)                                                                        \
    {                                                                                              \
        name, bytes, sizeof(bytes) - 1                                                             \
    }

#define FIRST                                                                                      \
    "\0\0\x80\x3f"                                                                                 \
    "\0\0\0\x40"                                                                                   \
    "\0\0\x40\xc0"
#define SECOND                                                                                     \
    "\0\0\0\x3f"                                                                                   \
    "\0\0\xa0\x40"                                                                                 \
    "\0\0\xc0\x40"
#define XYZ "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\n"
#define MIXED                                                                                      \
    "# z first\nFIELDS z _ y x\nSIZE 1 1 2 4\nTYPE I U U F\nCOUNT 1 2 1 1\nWIDTH 1\nHEIGHT 2\n"

static const Sample samples[] = {
    SAMPLE("kitti.bin", FIRST "\0\0\0\x3f" SECOND "\0\0\0\x3f"),
    SAMPLE("nuscenes.pcd.bin", FIRST "\0\0\0\x3f"
                                     "\0\0\0\0" SECOND "\0\0\0\x3f"
                                     "\0\0\0\x40"),
    SAMPLE("text.pcd", XYZ "POINTS 2\nDATA ascii\n1 2 -3\n0.5 5 6\n"),
    SAMPLE("saved.pcd", "\xef\xbb\xbf \r\n# a note\r\nFIELDS x y z \r\nSIZE 4 4 4\r\nTYPE F F "
                        "F\r\n\r\nPOINTS 2\r\nDATA ascii\r\n 1  2\t-3 \r\n\r\n5e-1 5 6"),
    SAMPLE("binary.pcd", XYZ "POINTS 2\nDATA binary\n" FIRST SECOND),
    SAMPLE("mixed.pcd", MIXED "DATA binary\n"
                              "\xfd??\2\0\0\0\x80\x3f"
                              "\6??\5\0\0\0\0\x3f"),
#if HAVE_LZF
    SAMPLE("packed.pcd", MIXED "DATA binary_compressed\n"
                               "\x13\0\0\0\x12\0\0\0"
                               "\x11"
                               "\xfd\6"
                               "...."
                               "\2\0\5\0"
                               "\0\0\x80\x3f\0\0\0\x3f"),
#endif
    SAMPLE(
        "text.ply",
        "ply\nformat ascii 1.0\nelement vertex 2\nproperty uchar red\nproperty float x\nproperty "
        "float y\nproperty float z\n"
        "element face 0\nproperty list uchar int vertex_index\nend_header\n9 1 2 -3\n9 0.5 5 6\n"),
    SAMPLE("big.ply", "ply\nformat binary_big_endian 1.0\nelement vertex 2\nproperty double "
                      "x\nproperty uint8 y\nproperty short z\nend_header\n"
                      "\x3f\xf0\0\0\0\0\0\0"
                      "\2"
                      "\xff\xfd"
                      "\x3f\xe0\0\0\0\0\0\0"
                      "\5"
                      "\0\6"),
};

static int read_sample(FoveaCloud *cloud, Sample sample, Messages *messages)
{
    FILE *file = fopen(sample.name, "wb");

    assert_non_null(file);
    fwrite(sample.bytes, 1, sample.size, file);
    fclose(file);
    *messages = (Messages){ .errors = 0 };
    return fovea_cloud_read(cloud, sample.name, collect_message, messages);
}

static void every_format_gives_the_same_points(void **unused)
{
    static const float expected[2][3] = { { 1, 2, -3 }, { 0.5F, 5, 6 } };
    Messages messages;
    FoveaCloud cloud;

    for (int i = 0; i < COUNT_OF(samples); i++) {
        read_sample(&cloud, samples[i], &messages);
        assert_string_equal(messages.text, "");
        assert_int_equal(cloud.count, 2);
        assert_memory_equal(cloud.points, expected, sizeof(expected));
        fovea_cloud_free(&cloud);
    }
    assert_int_equal(
        read_sample(&cloud, (Sample)SAMPLE("nan.pcd", XYZ "POINTS 1\nDATA ascii\nnan nan nan\n"),
                    &messages),
        FOVEA_OK);
    assert_true(isnan(cloud.points[0][2]));
    fovea_cloud_free(&cloud);
}

/* Two truncations are valid: a missing final newline, and a .bin that ends after any point. */
static void every_truncation_is_one_error(void **unused)
{
    for (int i = 0; i < COUNT_OF(samples); i++) {
        for (Sample cut = samples[i]; cut.size-- > 0;) {
            Messages messages;
            FoveaCloud cloud;
            const int status = read_sample(&cloud, cut, &messages);
            const int may_pass =
                i < 2 ? cut.size && (cut.size % 16 == 0 || cut.size % 20 == 0)
                      : cut.size + 1 == samples[i].size && cut.bytes[cut.size] == '\n';

            assert_true(status < 0 || may_pass);
            assert_int_equal(messages.errors, status < 0);
            if (status < 0)
                assert_contains(messages.text, cut.name);
            fovea_cloud_free(&cloud);
        }
    }
}

static void a_broken_file_names_its_fault(void **unused)
{
    static const struct {
        Sample sample;
        const char *message;
    } cases[] = {
        { SAMPLE("a.pcd", XYZ "POINTS 9000000000000000000\nDATA binary\n" FIRST),
          "declares 9000000000000000000 points" },
        { SAMPLE("a.pcd", XYZ "POINTS 1\nDATA ascii\n1,5 2 3\n"),
          "point 1 has a missing or invalid number" },
        { SAMPLE("a.pcd", XYZ "POINTS 1\nDATA ascii\n1 2 3 4\n"), "more numbers" },
        { SAMPLE("a.pcd", XYZ "POINTS -1\nDATA ascii\n"), "no valid point count" },
        { SAMPLE("a.pcd", "FIELDS x y\nSIZE 4 4\nTYPE F F\nPOINTS 0\nDATA ascii\n"), "have no z" },
        { SAMPLE("a.pcd", "FIELDS x y z\nSIZE 4 4 3\nTYPE F F F\nPOINTS 0\nDATA ascii\n"),
          "the field 'z'" },
        { SAMPLE("a.las", "LASF"), "neither PCD nor PLY" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Messages messages;
        FoveaCloud cloud;

        assert_true(read_sample(&cloud, cases[i].sample, &messages) < 0 && !cloud.points);
        assert_contains(messages.text, cases[i].message);
    }
}

static void a_written_cloud_reads_back_and_replaces_only_its_kind(void **state)
{
    const FoveaPlyPoint points[] = { { { 1, 2, -3 }, { 0, 0, 1 }, { 9, 0, 7 } },
                                     { { 0.5, 5, 6 }, { 1, 0, 0 }, { 1, 2, 3 } } };
    FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, "out.ply", .type = FOVEA_OUTPUT_CLOUD };
    FoveaOutput *output = NULL;
    FoveaCloud cloud;

    (void)state;
    for (int flags = 0; flags <= (FOVEA_PLY_NORMALS | FOVEA_PLY_DOUBLE); flags++) {
        assert_int_equal(fovea_output_open(&output, &params), FOVEA_OK);
        FILE *file = fovea_output_file(output);

        fovea_ply_write_header(file, flags, UINT64_MAX);
        fovea_ply_write_points(file, flags, points, COUNT_OF(points));
        assert_int_equal(fseek(file, 0, SEEK_SET), 0);
        fovea_ply_write_header(file, flags, COUNT_OF(points));
        assert_int_equal(fovea_output_commit(&output), FOVEA_OK);
        assert_int_equal(fovea_cloud_read(&cloud, params.path, NULL, NULL), FOVEA_OK);
        assert_int_equal(cloud.count, COUNT_OF(points));
        assert_memory_equal(cloud.points, FIRST SECOND, 2 * sizeof(*cloud.points));
        fovea_cloud_free(&cloud);
    }
    FILE *theirs = fopen(params.path, "w");

    fputs("ply\nformat ascii 1.0\nelement vertex 0\nend_header\n", theirs);
    fclose(theirs);
    assert_int_equal(fovea_output_open(&output, &params), FOVEA_ERROR_IO);
}

int test_clouds(void)
{
    const struct CMUnitTest clouds[] = {
        cmocka_unit_test(every_format_gives_the_same_points),
        cmocka_unit_test(every_truncation_is_one_error),
        cmocka_unit_test(a_broken_file_names_its_fault),
        cmocka_unit_test(a_written_cloud_reads_back_and_replaces_only_its_kind)
    };

    return cmocka_run_group_tests(clouds, NULL, NULL);
}
