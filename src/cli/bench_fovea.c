/* Times libfovea on the benchmark's frames. Every failure is a message, which becomes the reason.
 */
#include <string.h>

#include "cli/bench.h"

/* A GPU would be done with a clip before it is up to speed. */
#define LEAST_GPU_MS 500

typedef struct Runner {
    const Cell *cell;
    const Clip *clip; /* the cell's, or its copy on the device */
    Device device;
    FoveaQuality *quality;
    Timing *timing;
} Runner;

static void keep_error(void *timing, FoveaLogLevel level, const char *message)
{
    if (level == FOVEA_LOG_ERROR)
        snprintf(((Timing *)timing)->reason, REASON_SIZE, "%s", message);
}

static int open_context(Runner *r)
{
    const Cell *cell = r->cell;
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = r->clip->size.width,
        .height = r->clip->size.height,
        .depth = r->clip->depth,
        .metrics = cell->workload->metrics,
        .models = cell->workload->models[0] ? cell->workload->models : NULL,
        .renditions = renditions_of(cell),
        .threads = cell->threads,
        .cpu = cell->place.level,
        .layout = r->clip->is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = 1,
        .log2_chroma_height = 1,
        .device = &r->device.fovea,
        .log = keep_error,
        .log_opaque = r->timing,
    };

    return fovea_quality_open(&r->quality, &params) == FOVEA_OK;
}

static void pull_all(const Runner *r)
{
    for (const FoveaQualityScores *scores; fovea_quality_pull(r->quality, &scores) == FOVEA_OK;)
        continue;
}

static void push_clip(Runner *r)
{
    for (int i = 0; i < r->clip->count && !r->timing->reason[0]; i++) {
        FoveaPicture pictures[SIDE_ENCODE + BENCH_RUNGS];
        const FoveaPicture *list[SIDE_ENCODE + BENCH_RUNGS];

        for (int side = 0; side < SIDE_ENCODE + renditions_of(r->cell); side++) {
            const AVFrame *frame = r->clip->frames[side][i];

            pictures[side] = frame->hw_frames_ctx ? ff_fovea_device_picture(&r->device, side, frame)
                                                  : ff_fovea_picture(frame);
            pictures[side].color = (FoveaColor){ 0 }; /* the peers get no tags either */
            list[side] = &pictures[side];
        }
        fovea_quality_push(r->quality,
                           &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT, .reference = pictures,
                                                 .distorted = list + SIDE_ENCODE });
        pull_all(r);
    }
}

/* Goes through the clip until the time is up, and at least once. */
static void time_passes(Runner *r, double least_ms)
{
    const FoveaQualityInfo *info = fovea_quality_info(r->quality);
    const int64_t before = info->frames;
    const double start = bench_now_ms();

    do {
        push_clip(r);
    } while (bench_now_ms() - start < least_ms && !r->timing->reason[0]);
    fovea_quality_finish(r->quality);
    pull_all(r);
    r->timing->ms = (bench_now_ms() - start) / (double)MAX(info->frames - before, 1);
}

static void score_once(Runner *r)
{
    const FoveaQualityInfo *info = fovea_quality_info(r->quality);

    time_passes(r, 0);
    snprintf(r->timing->device, sizeof(r->timing->device), "%s", info->device ? info->device : "");
    for (int s = 0; s < info->series_count && !r->timing->reason[0]; s++)
        if (!strcmp(info->series[s], r->cell->workload->series))
            fovea_quality_pool(r->quality, 0, s, FOVEA_POOL_MEAN, &r->timing->score);
}

/* A first pass loads the kernels and fills the queue. */
static void time_on_gpu(Runner *r)
{
    while (fovea_quality_info(r->quality)->frames < fovea_quality_info(r->quality)->queue_size &&
           !r->timing->reason[0])
        push_clip(r);
    time_passes(r, LEAST_GPU_MS);
}

static int find_frames(Runner *r, Clip *copy)
{
    const Place *place = &r->cell->place;
    FoveaDeviceInfo info;

    if (place->backend == FOVEA_BACKEND_CPU || place->uploads)
        return 1;
    if (fovea_device_describe(place->backend, 0, &info) != FOVEA_OK) {
        snprintf(r->timing->reason, REASON_SIZE, "there is no device: %s", info.fault);
        return 0;
    }
    const int ret = clip_upload(copy, &r->device, r->clip, SIDE_ENCODE + renditions_of(r->cell),
                                place->backend);

    if (ret < 0)
        snprintf(r->timing->reason, REASON_SIZE, "FFmpeg cannot put the frames on the device: %s",
                 av_err2str(ret));
    r->clip = copy;
    return ret >= 0;
}

void time_fovea(const Cell *cell, Timing *timing)
{
    Runner r = { cell, cell->clip,
                 .device.fovea = { FOVEA_DEVICE_INIT, .backend = cell->place.backend },
                 .timing = timing };
    Clip copy = { .count = 0 };

    if (find_frames(&r, &copy) && open_context(&r))
        score_once(&r);
    fovea_quality_close(&r.quality);
    if (cell->place.backend != FOVEA_BACKEND_CPU && !timing->reason[0] && open_context(&r))
        time_on_gpu(&r);
    fovea_quality_close(&r.quality);
    clip_free(&copy);
    ff_fovea_device_uninit(&r.device);
}
