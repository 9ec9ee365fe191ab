/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/report/scene_frames.h"

#include <string.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/fovea/api/converter.h>
#include <libswscale/swscale.h>

#include "base/util.h"
#include "cli/compare/scoring.h"
#include "cli/media/input.h"
#include "cli/media/pictures.h"

/* ---- Scoring one frame again ---- */

/* The arrays are indexed by the graph's outputs, which come in the order of SceneFrames. */
typedef struct Replay {
    Comparison comparison;
    AVFrame *frames[SCENE_FRAMES];
    int is_scored; /* the encode's picture is the frame that was scored */
    int64_t counts[SCENE_FRAMES], first_pts[SCENE_FRAMES];
} Replay;

/*
 * Where the encode has no frame, the previous one is shown: the last that was scored, or else the
 * last whose time has come.
 */
static int on_frame(void *opaque, int output, AVFrame *frame)
{
    Replay *replay = opaque;
    const Comparison *c = &replay->comparison;
    const int is_scored =
        av_dict_get(frame->metadata, "lavfi.quality.", NULL, AV_DICT_IGNORE_SUFFIX) != NULL;

    /* Times count from an output's first frame, after any filter. Only scored frames have maps. */
    if (!replay->counts[output]++)
        replay->first_pts[output] = frame->pts;
    const double time = ((double)frame->pts - (double)replay->first_pts[output]) *
                        av_q2d(av_buffersink_get_time_base(c->runner.sinks[output]));
    const int is_due = output == FRAME_MAP || time < c->end;

    if (output == FRAME_ENCODE ? !is_scored && (replay->is_scored || !is_due) : !is_due)
        return 0;
    replay->is_scored |= output == FRAME_ENCODE && is_scored;
    av_frame_free(&replay->frames[output]);
    replay->frames[output] = av_frame_clone(frame);
    return 0;
}

/* A pipe cannot be read again. */
static int can_read_again(const Video *video)
{
    return !video->is_gone && input_can_reopen(video->path);
}

static void free_replay(Replay *replay)
{
    for (int i = 0; i < SCENE_FRAMES; i++)
        av_frame_free(&replay->frames[i]);
    comparison_free(&replay->comparison);
}

const char *scene_map_metric(const EncodeResult *encode)
{
    const char *lead = encode_info(encode)->series[encode_info(encode)->lead_series];

    return !strcmp(lead, "cambi") || !strcmp(lead, "ssimulacra2") ? lead : "vif";
}

/* Scores from `start` to `time`. Returns whether that gave the source's picture and the map. */
static int run_replay(Replay *replay, const Comparison *c, const EncodeResult *encode, double start,
                      double time)
{
    const char *map = scene_map_metric(encode);

    *replay = (Replay){ { { [SETTING_METRICS] = map,
                            [SETTING_MAP] = map,
                            [SETTING_SCALER] = c->settings[SETTING_SCALER],
                            [SETTING_SYNC] = c->settings[SETTING_SYNC],
                            [SETTING_HOLD] = "1",
                            [SETTING_ALIGN] =
                                encode->alignment.needs_start ? c->settings[SETTING_ALIGN] : "0" },
                          .start = MAX(start - 1e-6, 0),
                          .end = time + 1e-6,
                          .source = c->source,
                          .encodes[0] = { encode->video, .alignment = encode->alignment },
                          .count = 1,
                          .runner = { c->runner.threads, .on_frame = on_frame, .opaque = replay,
                                      .last_output = 1 + FRAME_MAP } },
                        .is_scored = 0 };
    memcpy(replay->comparison.encodes->alignment.hints.areas, encode->alignment.areas,
           sizeof(encode->alignment.areas));
    return can_read_again(&c->source) && can_read_again(&encode->video) &&
           !comparison_run(&replay->comparison) && replay->frames[FRAME_SOURCE] &&
           replay->frames[FRAME_MAP];
}

static int find_frames(Replay *replay, const Comparison *c, const EncodeResult *encode, double time)
{
    const double max_held = 10; /* seconds */
    int is_found = run_replay(replay, c, encode, time, time);

    /*
     * Time stamps show which picture is held only if they are what pairs the frames. Otherwise read
     * from earlier.
     */
    if (is_found && !replay->is_scored && !comparison_can_seek(&replay->comparison)) {
        free_replay(replay);
        is_found = run_replay(replay, c, encode, time - max_held, time) && replay->is_scored;
    }
    return is_found && replay->frames[FRAME_ENCODE];
}

/* ---- Converting the frames as the filter did ---- */

AVFrame *scene_crop(const AVFrame *frame, FoveaRect part)
{
    AVFrame *cropped = av_frame_clone(frame);

    if (!cropped)
        return NULL;
    cropped->crop_left = part.x;
    cropped->crop_top = part.y;
    cropped->crop_right = frame->width - part.x - part.width;
    cropped->crop_bottom = frame->height - part.y - part.height;
    if (av_frame_apply_cropping(cropped, AV_FRAME_CROP_UNALIGNED) < 0)
        av_frame_free(&cropped);
    return cropped;
}

/* An area refers to the video's first frame, and the size may have changed since. */
static FoveaRect area_in(const AVFrame *frame, const FoveaRegistration *found, FoveaSide side)
{
    return avfilter_fovea_rescale_area(frame, found->areas[side], found->pictures[side]);
}

static void apply_inferred_tags(AVFrame *frame, FoveaTags inferred)
{
    if (!avfilter_fovea_tag(frame->colorspace) && inferred.matrix)
        frame->colorspace = inferred.matrix;
    if (!frame->color_range && inferred.range)
        frame->color_range =
            inferred.range == FOVEA_RANGE_FULL ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
}

/* Gives both pictures the same tags where one has none, so that the wipe shows no false shift. */
static void complete_tags(AVFrame *source, AVFrame *encode, enum AVColorSpace default_matrix)
{
    if (avfilter_fovea_is_yuv(source->format) && !avfilter_fovea_tag(source->colorspace))
        source->colorspace =
            avfilter_fovea_is_yuv(encode->format) && avfilter_fovea_tag(encode->colorspace)
                ? encode->colorspace
                : default_matrix;
    if (avfilter_fovea_is_yuv(encode->format) && !avfilter_fovea_tag(encode->colorspace))
        encode->colorspace =
            avfilter_fovea_is_yuv(source->format) ? source->colorspace : default_matrix;
    if (avfilter_fovea_is_yuv(source->format) && avfilter_fovea_is_yuv(encode->format) &&
        !encode->color_range)
        encode->color_range = source->color_range;
}

static FrameFormat format_of(const AVFrame *frame)
{
    return (FrameFormat){ frame->width, frame->height, frame->format, frame->colorspace,
                          frame->color_range };
}

static int convert(AVFrame *frame, const FrameFormat *to, const char *scaler)
{
    const FrameFormat from = format_of(frame);
    Converter converter = { .graph = NULL };
    int ret = avfilter_fovea_convert(&converter, frame, &from, to, scaler, 1);

    if (ret >= 0) {
        av_frame_unref(frame);
        ret = av_frame_ref(frame, converter.output);
    }
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}

/* Scales in the frame's own format first, as for scoring. */
static int scale_to_rgb(AVFrame *frame, FoveaRect size, const char *scaler, int transfer)
{
    const FrameFormat rgb = { size.width, size.height, AV_PIX_FMT_GBRP, AVCOL_SPC_RGB,
                              AVCOL_RANGE_JPEG };
    FrameFormat scaled = format_of(frame);
    int ret = 0;

    scaled.width = size.width;
    scaled.height = size.height;
    if ((frame->width != size.width || frame->height != size.height) &&
        sws_isSupportedOutput(frame->format) && (ret = convert(frame, &scaled, scaler)) < 0)
        return ret;
    if (avfilter_fovea_is_hdr(transfer))
        return picture_tone_map(frame, transfer, size.width, size.height);
    return convert(frame, &rgb, "bicubic");
}

static const char *conform_frames(SceneFrames *out, const Replay *replay)
{
    const Comparison *c = &replay->comparison;
    const FoveaRegistration *found = avfilter_fovea_registration(c->filter, 0);
    const char *scaler = c->settings[SETTING_SCALER] ? c->settings[SETTING_SCALER] : "bicubic";
    const int transfer = c->encodes->result.transfer;

    out->area = area_in(replay->frames[FRAME_MAP], found, FOVEA_REFERENCE);
    out->sample_aspect_ratio = replay->frames[FRAME_SOURCE]->sample_aspect_ratio;
    out->is_tone_mapped = avfilter_fovea_is_hdr(transfer);
    for (int i = 0; i < SCENE_FRAMES; i++) {
        const FoveaSide side = i == FRAME_ENCODE ? FOVEA_DISTORTED : FOVEA_REFERENCE;
        const AVFrame *whole = replay->frames[i];

        if (!(out->frames[i] = scene_crop(whole, area_in(whole, found, side))))
            return "The pictures could not be cropped.";
        apply_inferred_tags(out->frames[i], found->tags[side]);
    }
    complete_tags(out->frames[FRAME_SOURCE], out->frames[FRAME_ENCODE],
                  out->is_tone_mapped ? AVCOL_SPC_BT2020_NCL : AVCOL_SPC_BT709);
    if (scale_to_rgb(out->frames[FRAME_SOURCE], out->area, scaler, transfer) < 0 ||
        scale_to_rgb(out->frames[FRAME_ENCODE], out->area, scaler, transfer) < 0)
        return out->is_tone_mapped ? "The HDR pictures could not be tone-mapped by zscale."
                                   : "The pictures could not be converted to RGB.";
    return NULL;
}

const char *scene_frames_read(SceneFrames *out, const Comparison *c, const EncodeResult *encode,
                              double time)
{
    Replay replay;

    *out = (SceneFrames){ .frames = { NULL } };
    const char *error = find_frames(&replay, c, encode, time)
                            ? conform_frames(out, &replay)
                            : "The videos could not be read again for the pictures.";

    free_replay(&replay);
    return error;
}

void scene_frames_free(SceneFrames *frames)
{
    for (int i = 0; i < SCENE_FRAMES; i++)
        av_frame_free(&frames->frames[i]);
}
