/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU's maps against the CPU's. */
#include <stdlib.h>

#include "gpu/gpu_tests.h"

enum {
    RENDITIONS = 2
};

/* Scores two renditions of one frame. The maps are valid until the context is closed. */
static const FoveaMap *draw(FoveaQuality **quality, FoveaQualityParams params, const Video *videos)
{
    const FoveaPicture *distorted[RENDITIONS] = { videos[1].pictures, videos[2].pictures };
    const FoveaQualityScores *scores = NULL;

    params.struct_size = sizeof(params);
    params.width = videos->pictures->width;
    params.height = videos->pictures->height;
    params.depth = videos->pictures->depth;
    params.renditions = RENDITIONS;
    params.metrics = params.map;
    assert_int_equal(fovea_quality_open(quality, &params), FOVEA_OK);
    assert_int_equal(
        fovea_quality_push(*quality, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                                           .reference = videos->pictures,
                                                           .distorted = distorted }),
        FOVEA_OK);
    fovea_quality_finish(*quality);
    assert_int_equal(fovea_quality_pull(*quality, &scores), FOVEA_OK);
    return scores->maps;
}

static void assert_maps_agree(const FoveaMap *found, const FoveaMap *expected, int tolerance)
{
    int largest = 0;

    assert_int_equal(found->layer_count, expected->layer_count);
    for (int l = 0; l < expected->layer_count; l++) {
        const FoveaMapLayer *a = &found->layers[l], *b = &expected->layers[l];

        assert_true(a->width == b->width && a->height == b->height && a->weight == b->weight);
        for (int i = 0; i < b->width * b->height; i++) {
            assert_in_range(abs(a->values[i] - b->values[i]), 0, tolerance);
            largest = MAX(largest, b->values[i]);
        }
    }
    assert_true(largest > 10 * tolerance);
}

static void compare(FoveaQualityParams params, VideoSpec spec, int tolerance)
{
    static const int damages[1 + RENDITIONS] = { DAMAGE_NONE, DAMAGE_CONTRAST, DAMAGE_BLUR };
    Video videos[1 + RENDITIONS];
    FoveaQuality *cpu = NULL, *gpu = NULL;

    for (int i = 0; i < COUNT_OF(videos); i++) {
        spec.damage = damages[i];
        videos[i] = video_make(&spec);
    }
    const FoveaMap *expected = draw(&cpu, params, videos);

    params.device = &device;
    const FoveaMap *found = draw(&gpu, params, videos);

    for (int r = 0; r < RENDITIONS; r++)
        assert_maps_agree(&found[r], &expected[r], tolerance);
    fovea_quality_close(&cpu);
    fovea_quality_close(&gpu);
    for (int i = 0; i < COUNT_OF(videos); i++)
        video_free(&videos[i]);
}

/* A tolerance is in 65535ths. That of the float metrics is under a level of the drawn map. */
static void maps_agree(void **unused)
{
    const VideoSpec scene = { 131, 77, 8, 1, PATTERN_SCENE, DAMAGE_NONE, 1 };
    const VideoSpec bands = { 231, 217, 10, 1, PATTERN_BANDS, DAMAGE_NONE, 1 };

    compare((FoveaQualityParams){ .map = "vif" }, scene, 0);
    compare((FoveaQualityParams){ .map = "cambi" }, bands, 0);
    compare((FoveaQualityParams){ .map = "ssim" }, scene, 16);
    compare((FoveaQualityParams){ .map = "ssim", .metric_options = "ssim.scale=2" }, scene, 16);
    compare((FoveaQualityParams){ .map = "ssimulacra2" }, scene, 16);
}

int test_maps(void)
{
    const struct CMUnitTest maps[] = { cmocka_unit_test(maps_agree) };

    return is_brief ? 0 : cmocka_run_group_tests(maps, NULL, NULL);
}
