/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversion to ICtCp, against BT.2100's formulas and plain resampling in binary64. */
#include "image/hdr/ictcp.h"

#include <math.h>
#include <stdlib.h>

#include "image/color.h"
#include "unit.h"

typedef struct Image {
    double *values;
    int width, height;
    int log2_width, log2_height;
} Image;

static Image new_image(int width, int height, int log2_width, int log2_height)
{
    width >>= log2_width;
    height >>= log2_height;
    return (Image){ test_calloc((size_t)width * height, sizeof(double)), width, height, log2_width,
                    log2_height };
}

static int sample_of(const Plane *plane, int x, int y)
{
    const char *row = plane_row(plane, y);

    return plane->depth == 8 ? ((const uint8_t *)row)[x * plane->step]
                             : ((const uint16_t *)row)[x * plane->step];
}

/* ---- Resampling ---- */

static double kernel(int radius, double x)
{
    const double a = fabs(x);

    if (a >= radius || radius == 1)
        return fmax(1 - a, 0);
    if (radius == 3)
        return a == 0 ? 1 : 3 * sin(M_PI * a) * sin(M_PI * a / 3) / (M_PI * M_PI * a * a);
    return a < 1 ? 1 - 2.5 * a * a + 1.5 * a * a * a : 2 - 4 * a + 2.5 * a * a - 0.5 * a * a * a;
}

static double interpolate(const double *in, ptrdiff_t step, int count, double at, double ratio,
                          int radius)
{
    const double stretch = fmax(ratio, 1);
    double sum = 0, total = 0;

    for (int j = (int)floor(at - radius * stretch); j <= at + radius * stretch; j++) {
        const double weight = kernel(radius, (j - at) / stretch);

        sum += weight * in[(j < 0 ? -1 - j : (j < count ? j : 2 * count - 1 - j)) * step];
        total += weight;
    }
    return sum / total;
}

/* Frees `in`. */
static Image resize(Image in, Image out, int radius)
{
    const Image wide = new_image(out.width, in.height, 0, 0);
    const double across = (double)in.width / out.width, down = (double)in.height / out.height;

    for (int y = 0; y < in.height; y++)
        for (int x = 0; x < out.width; x++)
            wide.values[y * out.width + x] =
                interpolate(in.values + y * in.width, 1, in.width,
                            (x + 0.5 - 0.25 * out.log2_width) * across - 0.5 + 0.25 * in.log2_width,
                            across, radius);
    for (int y = 0; y < out.height; y++)
        for (int x = 0; x < out.width; x++)
            out.values[y * out.width + x] = interpolate(wide.values + x, out.width, in.height,
                                                        (y + 0.5) * down - 0.5, down, radius);
    test_free(wide.values);
    test_free(in.values);
    return out;
}

/* ---- Colours ---- */

static double to_light(int transfer, double e)
{
    const double t = pow(fmax(e, 0), 32 / 2523.0);

    if (transfer == TRANSFER_PQ)
        return 10000 * pow(fmax(t - 0.8359375, 0) / (18.8515625 - 18.6875 * t), 16384 / 2610.0);
    if (transfer != TRANSFER_HLG || e < 0)
        return 100 * pow(fmax(e, 0), 2.4);
    return e < 0.5 ? e * e / 3 : (exp((e - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

static double to_pq(double nits)
{
    const double u = pow(nits / 10000, 2610 / 16384.0);

    return pow((0.8359375 + 18.8515625 * u) / (1 + 18.6875 * u), 2523 / 32.0);
}

static void multiply(double *v, const double m[3][3], double divisor)
{
    const double in[3] = { v[0], v[1], v[2] };

    for (int i = 0; i < 3; i++)
        v[i] = (m[i][0] * in[0] + m[i][1] * in[1] + m[i][2] * in[2]) / divisor;
}

static void convert_pixel(double *v, const FoveaPicture *picture)
{
    /* From BT.2087 and BT.2100. */
    static const double from_bt709[3][3] = { { 0.627404, 0.329283, 0.043313 },
                                             { 0.069097, 0.919540, 0.011362 },
                                             { 0.016391, 0.088013, 0.895595 } };
    static const double lms[3][3] = { { 1688, 2146, 262 }, { 683, 2951, 462 }, { 99, 309, 3688 } };
    static const double ictcp[3][3] = { { 2048, 2048, 0 },
                                        { 6610, -13613, 7003 },
                                        { 17933, -17390, -543 } };
    const FoveaColor tags = picture->color;
    const double kr = tags.matrix == MATRIX_BT709 ? 0.2126 : 0.2627;
    const double kb = tags.matrix == MATRIX_BT709 ? 0.0722 : 0.0593;

    if (picture->layout != FOVEA_LAYOUT_RGB) {
        const double y = v[0], r = y + 2 * (1 - kr) * v[2], b = y + 2 * (1 - kb) * v[1];

        v[0] = r;
        v[1] = (y - kr * r - kb * b) / (1 - kr - kb);
        v[2] = b;
    }
    for (int c = 0; c < 3; c++)
        v[c] = to_light(tags.transfer, v[c]);
    const double luminance = 0.2627 * v[0] + 0.678 * v[1] + 0.0593 * v[2];

    for (int c = 0; c < 3 && tags.transfer == TRANSFER_HLG; c++)
        v[c] *= 1000 * pow(luminance, 0.2);
    if (tags.primaries == PRIMARIES_BT709)
        multiply(v, from_bt709, 1);
    multiply(v, lms, 4096);
    for (int c = 0; c < 3; c++)
        v[c] = to_pq(v[c]);
    multiply(v, ictcp, 4096);
}

static Image normalised_plane(const FoveaPicture *picture, int index)
{
    const Plane plane = picture_plane(picture, MIN(index, plane_count(picture) - 1));
    const Image image =
        new_image(picture->width, picture->height, plane.log2_width, plane.log2_height);
    const int is_rgb = picture->layout == FOVEA_LAYOUT_RGB, is_chroma = index && !is_rgb;
    const int is_full = is_rgb || picture->color.full_range, unit = 1 << (picture->depth - 8);
    const double zero = is_chroma ? 128 * unit : (is_full ? 0 : 16 * unit);
    const double range = is_full ? 256 * unit - 1 : (is_chroma ? 224 : 219) * unit;

    for (int i = 0; index < plane_count(picture) && i < image.width * image.height; i++)
        image.values[i] = (sample_of(&plane, i % image.width, i / image.width) - zero) / range;
    return image;
}

static void convert_exactly(Image *images, const FoveaPicture *picture, int width, int height)
{
    const int working[2] = { MIN(picture->width, width), MIN(picture->height, height) };
    const int luma_radius = picture->width * picture->height < width * height ? 2 : 3;
    const int is_ictcp = picture->color.matrix == MATRIX_ICTCP;

    for (int c = 0; c < 3; c++) {
        images[c] = normalised_plane(picture, c);
        if (!is_ictcp)
            images[c] = resize(images[c], new_image(working[0], working[1], 0, 0),
                               c && has_chroma(picture->layout) ? 1 : luma_radius);
    }
    for (int i = 0; !is_ictcp && i < working[0] * working[1]; i++) {
        double v[3] = { images[0].values[i], images[1].values[i], images[2].values[i] };

        convert_pixel(v, picture);
        for (int c = 0; c < 3; c++)
            images[c].values[i] = v[c];
    }
    for (int c = 0; c < 3; c++)
        images[c] = resize(images[c], new_image(width, height, c > 0, c > 0), c ? 1 : luma_radius);
}

/* ---- The tests ---- */

static FoveaPicture convert(const FoveaPicture *picture, int width, int height, Arena *arena)
{
    FoveaPicture result = fovea_ictcp_picture(width, height);
    IctcpConverter converter = { .dsp = NULL };
    IctcpPlan plan = { .colors = NULL };

    for (int c = 0; c < PLANES; c++) {
        result.stride[c] = (ptrdiff_t)sizeof(uint16_t) * (width + RESAMPLE_SLACK);
        result.data[c] = fovea_arena_alloc(arena, height, result.stride[c]);
    }
    fovea_ictcp_plan(&plan, picture, width, height, arena);
    fovea_ictcp_converter_init(&converter, arena, width, fovea_cpu_best());
    assert_false(arena->failed);
    fovea_ictcp_convert(&converter, &plan, picture, &result);
    return result;
}

/* Keeps the colours in the gamut, where the conversion is not steep. */
static void weaken_chroma(const FoveaPicture *picture)
{
    for (int c = 1; c < PLANES && has_chroma(picture->layout); c++) {
        const Plane plane = picture_plane(picture, c);

        for (int i = 0; i < plane.width * plane.height; i++) {
            const int x = i % plane.width, y = i / plane.width;
            const int value = sample_of(&plane, x, y) / 8 + (7 << (plane.depth - 4));

            if (plane.depth == 8)
                ((uint8_t *)plane_row(&plane, y))[x * plane.step] = (uint8_t)value;
            else
                ((uint16_t *)plane_row(&plane, y))[x * plane.step] = (uint16_t)value;
        }
    }
}

/*
 * The limits are in 16-bit codes. They allow for light that is rounded to 11 bits, and for a shrunk
 * plane that is rounded to its depth twice, with ties upward.
 */
static void assert_converts(const FoveaPicture *picture, int width, int height)
{
    const int may_round = picture->depth > 8 && picture->width * picture->height > width * height;
    const double code = may_round ? 1 << (16 - picture->depth) : 0;
    Arena arena = { .blocks = NULL };
    const FoveaPicture result = convert(picture, width, height, &arena);
    Image images[PLANES];

    convert_exactly(images, picture, width, height);
    for (int c = 0; c < PLANES; c++) {
        const Plane plane = picture_plane(&result, c);
        const int count = plane.width * plane.height;
        double worst = 0, sum = 0;

        for (int i = 0; i < count; i++) {
            const double exact =
                c ? 32768 + 57344 * images[c].values[i] : 4096 + 56064 * images[c].values[i];
            const double error = sample_of(&plane, i % plane.width, i / plane.width) - exact;

            worst = fmax(worst, fabs(error));
            sum += error;
        }
        test_free(images[c].values);
        if (worst > (c ? 30 + 4 * code : 6 + 2.5 * code) || fabs(sum / count) > 2 + code)
            fail_msg("Plane %d of %dx%d to %dx%d is off by %g, and by %g on average; depth %d, "
                     "layout %d, matrix %d, transfer %d",
                     c, picture->width, picture->height, width, height, worst, sum / count,
                     picture->depth, picture->layout, picture->color.matrix,
                     picture->color.transfer);
    }
    fovea_arena_free(&arena);
}

static void pictures_of_every_kind_agree_with_the_formulas(void **state)
{
    static const FoveaColor colors[] = {
        { MATRIX_BT2020, TRANSFER_PQ, PRIMARIES_BT2020, 0 },
        { MATRIX_BT2020, TRANSFER_HLG, PRIMARIES_BT2020, 0 },
        { MATRIX_BT709, TRANSFER_PQ, PRIMARIES_BT709, 1 },
        { MATRIX_BT709, TRANSFER_BT709, PRIMARIES_BT709, 0 },
        { MATRIX_ICTCP, TRANSFER_PQ, PRIMARIES_BT2020, 0 },
        { MATRIX_ICTCP, TRANSFER_PQ, PRIMARIES_BT2020, 1 },
        { MATRIX_BT2020, TRANSFER_PQ, PRIMARIES_BT2020, 1 },
    };
    static const int sizes[][2] = { { 72, 40 }, { 144, 80 },  { 36, 20 }, { 50, 26 },
                                    { 96, 54 }, { 230, 130 }, { 100, 30 } };
    const VideoFormat formats[] = { VIDEO_420, VIDEO_NV12, VIDEO_422,
                                    VIDEO_444, VIDEO_RGB,  VIDEO_GRAY };
    uint32_t seed = 1;

    for (int i = 0; i < COUNT_OF(colors) * COUNT_OF(sizes); i++) {
        const int *size = sizes[i / COUNT_OF(colors)];
        const int depth = 8 + 2 * random_between(&seed, 0, 4);
        Video video = video_make_as(&(VideoSpec){ size[0], size[1], depth, 1, PATTERN_SCENE, 0, i },
                                    formats[random_between(&seed, 0, COUNT_OF(formats) - 1)]);

        video_set_color(&video, colors[i % COUNT_OF(colors)]);
        weaken_chroma(video.pictures);
        assert_int_equal(fovea_ictcp_resolve_tags(video.pictures, "test", NULL), FOVEA_OK);
        assert_converts(video.pictures, 72, 40);
        video_free(&video);
    }
}

/* In PQ a gray is its own intensity, even above 10000 cd/m^2. Black must be exact. */
static void every_gray_keeps_its_code(void **state)
{
    Video video = video_make(&(VideoSpec){ 1024, 2, 10, 1, PATTERN_FLASH, 0, 0 });
    Arena arena = { .blocks = NULL };

    for (int i = 0; i < 2 * 1024; i++)
        ((uint16_t *)video.pictures->data[0])[i] = (uint16_t)(i % 1024);
    video_set_color(&video, (FoveaColor){ 0, TRANSFER_PQ, PRIMARIES_BT2020, 0 });
    const FoveaPicture result = convert(video.pictures, 1024, 2, &arena);

    for (int x = 0; x < 1024; x++) {
        assert_near(((const uint16_t *)result.data[0])[x], 64 * MAX(x, 64), x <= 64 ? 0 : 4);
        assert_int_equal(((const uint16_t *)result.data[1])[x / 2], 32768);
        assert_int_equal(((const uint16_t *)result.data[2])[x / 2], 32768);
    }
    fovea_arena_free(&arena);
    video_free(&video);
}

/* A negative light would index outside the inverse table. */
static void no_tags_give_negative_light(void **state)
{
    static const int transfers[] = { TRANSFER_PQ, TRANSFER_HLG, TRANSFER_BT709 };
    static IctcpColors colors;

    for (int primaries = 0, count = 0; primaries < 256; primaries++) {
        if (!fovea_knows_primaries(primaries))
            continue;
        fovea_ictcp_colors(
            &colors,
            &(FoveaPicture){ .depth = 10, .color = { 0, transfers[count++ % 3], primaries, 0 } });
        for (int i = 0; i < PLANES * PLANES; i++)
            assert_true(colors.tables.matrices.to_lms[i / PLANES][i % PLANES] > 0);
        for (int i = 0; i < EOTF_ENTRIES; i++)
            assert_true(colors.tables.eotf[i] >= 0);
    }
}

int test_ictcp(void)
{
    const struct CMUnitTest ictcp[] = {
        cmocka_unit_test(pictures_of_every_kind_agree_with_the_formulas),
        cmocka_unit_test(every_gray_keeps_its_code),
        cmocka_unit_test(no_tags_give_negative_light),
    };

    return cmocka_run_group_tests(ictcp, NULL, NULL);
}
