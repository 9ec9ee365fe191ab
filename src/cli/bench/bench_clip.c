/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_clip.h"

#include <stdio.h>
#include <stdlib.h>

#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/fovea/api/converter.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>

#include "base/util.h"
#include "cli/bench/bench_options.h"
#include "cli/bench/workload.h"
#include "cli/common/errors.h"
#include "cli/common/size.h"
#include "cli/media/filter_graph.h"
#include "cli/synthetic/room.h"

/* Moving shapes under grain, so that flat and textured areas both occur. The encode is softer. */
#define TEST_PATTERN "testsrc2=size=1920x1080,noise=alls=14:allf=t,gblur=sigma=1"
static const char *const generators[SIDES] = { TEST_PATTERN, TEST_PATTERN ",scale=960:540" };

/* Gives the pattern the levels of HDR video, with white at 1000 cd/m^2. */
#define TO_HDR ",format=yuv420p10,lut=c0=64+(val-64)*0.75:c1=512+(val-512)/4:c2=512+(val-512)/4"

/* Returns the number of frames read, or an AVERROR. */
static int read_frames(const Clip *clip, int side, const char *file, int wanted, ClipKind kind)
{
    AVFilterGraph *graph = avfilter_graph_alloc();
    char formats[64] = "yuv420p|yuv420p10|yuv420p12|yuv420p16", bars[128] = "", description[512];
    int count = 0;

    if (clip->is_rgb)
        snprintf(formats, sizeof(formats), "%s",
                 !clip->depth ? "rgb24|rgb48" : (clip->depth == 8 ? "rgb24" : "rgb48"));
    else if (clip->depth)
        snprintf(formats, sizeof(formats), clip->depth == 8 ? "yuv420p" : "yuv420p%d", clip->depth);
    if (kind == CLIP_LETTERBOX)
        snprintf(bars, sizeof(bars), "crop=iw:ih*804/1080,pad=%d:%d:0:-1,", clip->size.width,
                 clip->size.height);
    snprintf(description, sizeof(description), "%s%s,scale=%d:%d,%sformat=%s,buffersink@sink",
             file ? "movie" : generators[side], kind == CLIP_HDR && !file ? TO_HDR : "",
             clip->size.width, clip->size.height, bars, formats);

    int ret = graph ? filter_graph_build(graph, description, file) : AVERROR(ENOMEM);
    while (ret >= 0 && count < wanted) {
        ret = av_buffersink_get_frame(avfilter_graph_get_filter(graph, "buffersink@sink"),
                                      clip->frames[side][count]);
        count += ret >= 0;
    }
    avfilter_graph_free(&graph);
    return ret >= 0 || (ret == AVERROR_EOF && count) ? count : ret;
}

/*
 * Renders one view of the synthetic room into a frame's luma. Its disparities span three quarters
 * of the search range.
 */
static int draw_view(AVFrame *frame, int depth, int side, int disparities)
{
    const SceneCamera camera = { frame->width, frame->height,
                                 .position = { side *
                                               scene_baseline(frame->width, 0.75 * disparities) } };
    const int ret = av_frame_make_writable(frame);

    for (int y = 0; y < frame->height && ret >= 0; y++) {
        uint8_t *row = frame->data[0] + (ptrdiff_t)y * frame->linesize[0];

        for (int x = 0; x < frame->width; x++) {
            const uint8_t gray = scene_point(&camera, x, y).gray;

            if (depth > 8)
                ((uint16_t *)row)[x] = (uint16_t)(gray << (depth - 8));
            else
                row[x] = gray;
        }
    }
    return ret;
}

static int allocate_frames(Clip *clip)
{
    for (int side = 0; side < SIDES; side++) {
        clip->frames[side] = calloc(clip->count, sizeof(AVFrame *));
        if (!clip->frames[side])
            return 0;
        for (int i = 0; i < clip->count; i++)
            if (!(clip->frames[side][i] = av_frame_alloc()))
                return 0;
    }
    return 1;
}

int clip_allocate(Clip *clip, enum AVPixelFormat format)
{
    if (!allocate_frames(clip))
        return 0;
    for (int i = 0; i < SIDES * clip->count; i++) {
        AVFrame *frame = clip->frames[i % SIDES][i / SIDES];

        frame->width = clip->size.width;
        frame->height = clip->size.height;
        frame->format = format;
        if (av_frame_get_buffer(frame, 0) < 0)
            return 0;
    }
    return 1;
}

/* A decoder gives each repeat its own memory, so this does too. */
static int hold_pictures(AVFrame **frames, int count)
{
    for (int i = count - 1; i > 0; i--)
        if (av_frame_replace(frames[i], frames[i / BENCH_HELD_FRAMES]) < 0 ||
            av_frame_make_writable(frames[i]) < 0)
            return 0;
    return 1;
}

int clip_load(Clip *clip, const BenchOptions *options, Size size, ClipKind kind)
{
    /* Rendering is slow, so one stereo pair is repeated. */
    const int is_rendered = kind == CLIP_STEREO && !options->files[0];
    int period = is_rendered ? 1 : options->frames;

    av_log_set_level(AV_LOG_FATAL);
    *clip = (Clip){
        .size = size, .is_rgb = kind == CLIP_RGB, .depth = options->depth, .count = options->frames
    };
    if (!allocate_frames(clip))
        return cli_fail("out of memory");
    for (int side = 0; side < SIDES; side++) {
        const char *file = options->files[side];
        const int count = read_frames(clip, side, file, period, kind);

        if (count <= 0)
            return cli_fail("cannot read video from '%s': %s", file ? file : generators[side],
                            av_err2str(count));
        period = MIN(period, count);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): frames is at least 2
        clip->depth = avfilter_fovea_depth(clip->frames[side][0]->format);
        if (is_rendered && draw_view(clip->frames[side][0], clip->depth, side,
                                     options->disparities ? options->disparities : 128) < 0)
            return cli_fail("out of memory");
    }
    for (int side = 0; side < SIDES; side++) {
        for (int i = period; i < clip->count; i++) {
            av_frame_unref(clip->frames[side][i]);
            if (av_frame_ref(clip->frames[side][i], clip->frames[side][i - period]) < 0)
                return cli_fail("out of memory");
        }
        if (kind == CLIP_HELD && !hold_pictures(clip->frames[side], clip->count))
            return cli_fail("out of memory");
    }
    return 0;
}

int clip_add_rungs(Clip *clip)
{
    for (int side = SIDES; side < COUNT_OF(clip->frames) && !clip->frames[side]; side++) {
        AVFrame **frames = clip->frames[side] = calloc(clip->count, sizeof(AVFrame *));

        for (int i = 0; i < clip->count; i++)
            if (!frames || !(frames[i] = av_frame_clone(clip->frames[SIDE_ENCODE][i])) ||
                av_frame_make_writable(frames[i]) < 0)
                return cli_fail("out of memory");
    }
    return 0;
}

/* The new size is in twelfths of the old. */
static int scale_side(AVFrame **to, AVFrame *const *from, int count, int twelfths)
{
    const FrameFormat before = { (*from)->width, (*from)->height, (*from)->format,
                                 AVCOL_SPC_UNSPECIFIED, AVCOL_RANGE_MPEG };
    FrameFormat after = before;
    Converter converter = { .graph = NULL };
    int ret = 0;

    if (twelfths < 12) {
        after.width = MAX(before.width * twelfths / 12 & ~1, 2);
        after.height = MAX(before.height * twelfths / 12 & ~1, 2);
    }
    for (int i = 0; i < count && ret >= 0; i++)
        if ((ret = avfilter_fovea_convert(&converter, from[i], &before, &after, "bilinear", 0)) >=
                0 &&
            !(to[i] = av_frame_clone(converter.output)))
            ret = AVERROR(ENOMEM);
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}

int clip_scale_rungs(Clip *copy, const Clip *clip)
{
    static const int twelfths[SIDE_ENCODE + BENCH_RUNGS] = { 12, 12, 8, 6, 4, 3 };
    int ret = 0;

    *copy = (Clip){ .size = clip->size, .depth = clip->depth, .count = clip->count };
    for (int side = 0; side < COUNT_OF(twelfths) && ret >= 0; side++)
        ret = (copy->frames[side] = calloc(clip->count, sizeof(AVFrame *)))
                  ? scale_side(copy->frames[side], clip->frames[side], clip->count, twelfths[side])
                  : AVERROR(ENOMEM);
    return ret;
}

/*
 * Opens libfovea's first device, which need not be FFmpeg's first. Several OpenCL devices can have
 * one name, and FFmpeg then wants to be told which.
 */
static int open_device(AVBufferRef **device, FoveaBackend backend, const char *name)
{
    enum {
        MAX_PLATFORMS = 8,
        MAX_DEVICES = 8
    };
    const enum AVHWDeviceType type = av_hwdevice_find_type_by_name(fovea_backend_name(backend));
    AVDictionary *options = NULL;

    if (backend != FOVEA_BACKEND_OPENCL)
        return av_hwdevice_ctx_create(device, type, backend == FOVEA_BACKEND_VULKAN ? name : NULL,
                                      NULL, 0);
    int ret = av_dict_set(&options, "device_name", name, 0);

    for (int i = 0; options && !*device && i < MAX_PLATFORMS * MAX_DEVICES; i++) {
        char index[32];

        snprintf(index, sizeof(index), "%d.%d", i / MAX_DEVICES, i % MAX_DEVICES);
        ret = av_hwdevice_ctx_create(device, type, index, options, 0);
    }
    av_dict_free(&options);
    return ret;
}

static int make_pool(AVBufferRef **pool, AVBufferRef *device, const AVFrame *example,
                     FoveaBackend backend)
{
    *pool = av_hwframe_ctx_alloc(device);
    if (!*pool)
        return AVERROR(ENOMEM);
    AVHWFramesContext *frames = (AVHWFramesContext *)(*pool)->data;

    frames->format = av_get_pix_fmt(fovea_backend_name(backend));
    frames->sw_format = example->format;
    frames->width = example->width;
    frames->height = example->height;
    return av_hwframe_ctx_init(*pool);
}

static int upload_side(Clip *copy, const Clip *clip, int side, AVBufferRef *pool)
{
    AVFrame **frames = copy->frames[side] = calloc(clip->count, sizeof(AVFrame *));
    int ret = 0;

    if (!frames)
        return AVERROR(ENOMEM);
    for (int i = 0; i < clip->count; i++) {
        if (!(frames[i] = av_frame_alloc()))
            return AVERROR(ENOMEM);
        if ((ret = av_hwframe_get_buffer(pool, frames[i], 0)) < 0 ||
            (ret = av_hwframe_transfer_data(frames[i], clip->frames[side][i], 0)) < 0)
            return ret;
    }
    return 0;
}

int clip_upload(Clip *copy, Device *device, const Clip *clip, int sides, FoveaBackend backend,
                const char *name)
{
    AVBufferRef *context = NULL;
    int ret = open_device(&context, backend, name);

    *copy = (Clip){ .size = clip->size, .depth = clip->depth, .count = clip->count };
    for (int side = 0; side < sides && ret >= 0; side++) {
        AVBufferRef *pool = NULL;

        if ((ret = make_pool(&pool, context, clip->frames[side][0], backend)) >= 0 &&
            (ret = upload_side(copy, clip, side, pool)) >= 0)
            ret = avfilter_fovea_device_adopt(device, pool);
        av_buffer_unref(&pool);
    }
    av_buffer_unref(&context);
    return ret;
}

void clip_free(Clip *clip)
{
    for (int side = 0; side < COUNT_OF(clip->frames); side++) {
        for (int i = 0; clip->frames[side] && i < clip->count; i++)
            av_frame_free(&clip->frames[side][i]);
        free(clip->frames[side]);
        clip->frames[side] = NULL;
        if (clip->files[side])
            fclose(clip->files[side]);
        clip->files[side] = NULL;
    }
}
