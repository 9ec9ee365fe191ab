/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"

#include "quality.h"
#include "upscaler.h"

enum {
    PERIOD = 16, /* of the impulses: more than the taps of any filter that libfovea takes */
    /* The 16-bit level of the background, and of an impulse above it. Overshoot is not clipped. */
    LEVEL = 16384,
};

/* The measurement of one axis. Each of the first PERIOD lines along it has impulses of one phase.
 */
typedef struct Probe {
    int is_vertical;
    FoveaScalerAxis axes[2]; /* luma and chroma */
    int *positions[2];
    int16_t *weights[2];
} Probe;

static uint16_t *sample_at(const Probe *probe, const AVFrame *frame, int plane, int line, int index)
{
    const ptrdiff_t y = probe->is_vertical ? index : line;

    return (uint16_t *)(frame->data[plane] + y * frame->linesize[plane]) +
           (probe->is_vertical ? line : index);
}

static int length_of(const AVFrame *frame, int plane, int is_vertical)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(frame->format);

    return is_vertical ? AV_CEIL_RSHIFT(frame->height, plane ? desc->log2_chroma_h : 0)
                       : AV_CEIL_RSHIFT(frame->width, plane ? desc->log2_chroma_w : 0);
}

static void draw_impulses(const Probe *probe, const AVFrame *frame)
{
    for (int plane = 0; plane < 3; plane++) {
        const int lines = length_of(frame, plane, !probe->is_vertical);
        const int length = length_of(frame, plane, probe->is_vertical);

        for (int line = 0; line < lines; line++)
            for (int i = 0; i < length; i++)
                *sample_at(probe, frame, plane, line, i) = i % PERIOD == line ? 2 * LEVEL : LEVEL;
    }
}

static int read_weights(Probe *probe, const AVFrame *in, const AVFrame *out, int plane)
{
    const int one = probe->is_vertical ? FOVEA_SCALER_VERTICAL_ONE : FOVEA_SCALER_HORIZONTAL_ONE;
    const int input_size = length_of(in, plane, probe->is_vertical);
    const int size = length_of(out, plane, probe->is_vertical);
    int *positions = probe->positions[plane] = av_calloc(size, sizeof(*positions));
    int16_t *weights = probe->weights[plane] = av_calloc(size, PERIOD * sizeof(*weights));

    if (!positions || !weights)
        return AVERROR(ENOMEM);
    probe->axes[plane] = (FoveaScalerAxis){ input_size, size, PERIOD, positions, weights };
    for (int i = 0; i < size; i++) {
        positions[i] = i * input_size / size - PERIOD / 2 + 1;
        for (int tap = 0; tap < PERIOD; tap++) {
            const int phase = (positions[i] + tap + PERIOD) % PERIOD;

            *weights++ = (int16_t)((*sample_at(probe, out, plane, phase, i) - LEVEL) * one / LEVEL);
        }
    }
    return 0;
}

/* A 16-bit picture that has the size of `format` along the probe's axis only. */
static FrameFormat probe_format(const Probe *probe, const FrameFormat *format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format->format);
    FrameFormat narrow = *format;

    narrow.format = ff_quality_yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, 16);
    if (probe->is_vertical)
        narrow.width = PERIOD << desc->log2_chroma_w;
    else
        narrow.height = PERIOD << desc->log2_chroma_h;
    return narrow;
}

static int run_probe(Probe *probe, const Upscaler *u, const char *method)
{
    const FrameFormat from = probe_format(probe, &u->from), to = probe_format(probe, &u->to);
    Converter converter = { .graph = NULL };
    AVFrame *frame = av_frame_alloc();
    int ret;

    if (!frame)
        return AVERROR(ENOMEM);
    frame->format = from.format;
    frame->width = from.width;
    frame->height = from.height;
    frame->chroma_location = u->chroma_location;
    if ((ret = av_frame_get_buffer(frame, 0)) < 0)
        goto end;
    draw_impulses(probe, frame);
    if ((ret = avfilter_fovea_convert(&converter, frame, &from, &to, method, 1)) < 0 ||
        (ret = read_weights(probe, frame, converter.output, 0)) < 0)
        goto end;
    ret = read_weights(probe, frame, converter.output, 1);

end:
    avfilter_fovea_converter_uninit(&converter);
    av_frame_free(&frame);
    return ret;
}

static void free_scaler(void *opaque, uint8_t *data)
{
    FoveaScaler *scaler = (FoveaScaler *)data;

    fovea_scaler_close(&scaler);
}

static int open_scaler(Upscaler *u, const char *method)
{
    Probe probes[2] = { { .is_vertical = 0 }, { .is_vertical = 1 } };
    FoveaScalerParams params = { FOVEA_SCALER_PARAMS_INIT };
    FoveaScaler *scaler = NULL;
    int ret;

    if ((ret = run_probe(&probes[0], u, method)) < 0 ||
        (ret = run_probe(&probes[1], u, method)) < 0)
        goto end;
    memcpy(params.horizontal, probes[0].axes, sizeof(params.horizontal));
    memcpy(params.vertical, probes[1].axes, sizeof(params.vertical));
    const int status = fovea_scaler_open(&scaler, &params);

    /* Any other failure means that the filter is too long, as sinc's is. */
    if (status == FOVEA_ERROR_MEMORY ||
        (scaler && !(u->scaler = av_buffer_create((uint8_t *)scaler, 0, free_scaler, NULL, 0)))) {
        fovea_scaler_close(&scaler);
        ret = AVERROR(ENOMEM);
    }

end:
    for (int i = 0; i < 4; i++) {
        av_free(probes[i / 2].positions[i % 2]);
        av_free(probes[i / 2].weights[i % 2]);
    }
    return ret;
}

/* Whether a conversion only enlarges YUV, and perhaps raises its bit depth. */
static int is_plain_upscale(const FrameFormat *from, const FrameFormat *to)
{
    const AVPixFmtDescriptor *in = av_pix_fmt_desc_get(from->format);
    const AVPixFmtDescriptor *out = av_pix_fmt_desc_get(to->format);

    if (!avfilter_fovea_is_yuv(from->format) || !ff_fovea_supports_format(from->format) ||
        from->matrix != to->matrix || from->range != to->range)
        return 0;
    /* Only these subsamplings have a 16-bit format for the probes. */
    if (in->log2_chroma_w != out->log2_chroma_w || in->log2_chroma_h != out->log2_chroma_h ||
        in->log2_chroma_w > 1 || in->log2_chroma_h > in->log2_chroma_w)
        return 0;
    return in->comp[0].depth <= out->comp[0].depth &&
           out->comp[0].depth <= FOVEA_MAX_SCALER_DEPTH && from->width <= to->width &&
           from->height <= to->height && (from->width < to->width || from->height < to->height);
}

int ff_fovea_upscaler_update(void *log_ctx, Upscaler *u, const AVFrame *frame,
                             const FrameFormat *from, const FrameFormat *to, const char *method)
{
    if (!memcmp(&u->from, from, sizeof(*from)) && !memcmp(&u->to, to, sizeof(*to)) &&
        u->chroma_location == frame->chroma_location)
        return 0;
    ff_fovea_upscaler_uninit(u);
    *u = (Upscaler){ *from, *to, frame->chroma_location, NULL };
    const int ret = is_plain_upscale(from, to) ? open_scaler(u, method) : 0;

    if (u->scaler)
        av_log(log_ctx, AV_LOG_VERBOSE, "Scaling with libfovea from %dx%d to %dx%d\n", from->width,
               from->height, to->width, to->height);
    return ret;
}

void ff_fovea_upscaler_uninit(Upscaler *u)
{
    av_buffer_unref(&u->scaler);
}
