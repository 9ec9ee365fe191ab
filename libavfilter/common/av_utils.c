/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include <string.h>

#include "libavfilter/avfilter_internal.h"
#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/cpu.h"
#include "libavutil/hwcontext.h"
#include "libavutil/opt.h"

#include "av_utils.h"

void ff_fovea_log_callback(void *ctx, FoveaLogLevel level, const char *message)
{
    static const int levels[] = {
        [FOVEA_LOG_ERROR] = AV_LOG_ERROR,
        [FOVEA_LOG_WARNING] = AV_LOG_WARNING,
        [FOVEA_LOG_INFO] = AV_LOG_INFO,
    };

    av_log(ctx, levels[level], "%s\n", message);
}

int ff_fovea_error(int status)
{
    switch (status) {
    case FOVEA_ERROR_MEMORY:
        return AVERROR(ENOMEM);
    case FOVEA_ERROR_IO:
        return AVERROR(EIO);
    case FOVEA_ERROR_DEVICE:
        return AVERROR_EXTERNAL;
    default:
        return status < 0 ? AVERROR(EINVAL) : 0;
    }
}

FoveaCpuLevel ff_fovea_cpu_level(void)
{
    av_unused const int flags = av_get_cpu_flags();

#if ARCH_X86
    /* The AVX-512 levels build on AVX2, so -cpuflags -avx2 disables them too. */
    const int with_avx512 = flags & AV_CPU_FLAG_AVX2 && flags & AV_CPU_FLAG_AVX512;

    if (with_avx512 && fovea_cpu_supported(FOVEA_CPU_AVX512))
        return FOVEA_CPU_AVX512;
    if (with_avx512 && fovea_cpu_supported(FOVEA_CPU_AVX512BW))
        return FOVEA_CPU_AVX512BW;
    if (flags & AV_CPU_FLAG_AVX2 && fovea_cpu_supported(FOVEA_CPU_AVXVNNI))
        return FOVEA_CPU_AVXVNNI;
    if (flags & AV_CPU_FLAG_AVX2 && fovea_cpu_supported(FOVEA_CPU_AVX2))
        return FOVEA_CPU_AVX2;
#elif ARCH_AARCH64
    if (flags & AV_CPU_FLAG_NEON && fovea_cpu_supported(FOVEA_CPU_NEON))
        return FOVEA_CPU_NEON;
#endif
    return FOVEA_CPU_C;
}

int ff_fovea_threads(AVFilterContext *ctx)
{
    if (!fffiltergraph(ctx->graph)->fovea_auto_threads)
        return ff_filter_get_nb_threads(ctx);
    return ctx->nb_threads > 0 ? ctx->nb_threads : av_cpu_count();
}

int ff_fovea_graph_open(AVFilterGraph **graph, const char *description, int threads)
{
    AVFilterInOut *inputs = NULL, *outputs = NULL;

    *graph = avfilter_graph_alloc();
    if (!*graph)
        return AVERROR(ENOMEM);
    (*graph)->nb_threads = threads;
    const int ret = avfilter_graph_parse2(*graph, description, &inputs, &outputs);

    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    if (ret < 0)
        return ret;
    return avfilter_graph_config(*graph, NULL);
}

int ff_fovea_expand_pattern(AVBPrint *path, const char *pattern, int64_t number)
{
    int has_number = 0;

    for (const char *p = pattern; *p; p++) {
        const size_t digits = *p == '%' ? strspn(p + 1, "0123456789") : 0;

        if (*p == '%' && digits < 3 && p[1 + digits] == 'd') {
            av_bprintf(path, "%0*" PRId64, digits ? (int)strtol(p + 1, NULL, 10) : 0, number);
            p += 1 + digits;
            has_number = 1;
        } else {
            av_bprint_chars(path, *p, 1);
            p += *p == '%' && p[1] == '%';
        }
    }
    return has_number;
}

int ff_fovea_copy_hw_frames_ctx(AVFilterLink *outlink, AVFilterLink *inlink)
{
    return av_buffer_replace(&ff_filter_link(outlink)->hw_frames_ctx,
                             ff_filter_link(inlink)->hw_frames_ctx);
}

static enum AVPixelFormat software_format(const AVBufferRef *pool, enum AVPixelFormat format)
{
    return pool ? ((const AVHWFramesContext *)pool->data)->sw_format : format;
}

enum AVPixelFormat ff_fovea_frame_format(const AVFrame *frame)
{
    return software_format(frame->hw_frames_ctx, frame->format);
}

FoveaRect avfilter_fovea_visible_area(const AVFrame *frame)
{
    const size_t columns = frame->crop_left + frame->crop_right,
                 rows = frame->crop_top + frame->crop_bottom;

    if (!frame->hw_frames_ctx || columns >= (size_t)frame->width || rows >= (size_t)frame->height)
        return (FoveaRect){ 0, 0, frame->width, frame->height };
    return (FoveaRect){ (int)frame->crop_left, (int)frame->crop_top, frame->width - (int)columns,
                        frame->height - (int)rows };
}

FoveaRect avfilter_fovea_rescale_area(const AVFrame *frame, FoveaRect area, FoveaRect picture)
{
    const FoveaRect visible = avfilter_fovea_visible_area(frame);
    const int left = (int)av_rescale(area.x, visible.width, picture.width);
    const int top = (int)av_rescale(area.y, visible.height, picture.height);
    const int right = (int)av_rescale(area.x + area.width, visible.width, picture.width);
    const int bottom = (int)av_rescale(area.y + area.height, visible.height, picture.height);

    if (right <= left || bottom <= top)
        return (FoveaRect){ 0, 0, visible.width, visible.height };
    return (FoveaRect){ left, top, right - left, bottom - top };
}

enum AVPixelFormat avfilter_fovea_link_format(const AVFilterLink *link)
{
    return software_format(ff_filter_link((AVFilterLink *)link)->hw_frames_ctx, link->format);
}

const char *ff_fovea_frame_path(const AVFrame *frame)
{
    const AVDictionaryEntry *name =
        av_dict_get(frame->metadata, "lavf.image2dec.source_path", NULL, 0);

    if (!name)
        name = av_dict_get(frame->metadata, "lavf.image2dec.source_basename", NULL, 0);
    return name ? name->value : NULL;
}

/* ffmpeg names the filters that it inserts for autorotation after their type alone. */
int ff_fovea_is_autorotated(const AVFilterContext *ctx)
{
    for (; ctx->nb_inputs; ctx = ctx->inputs[0]->src)
        if (av_match_name(ctx->name, "hflip,vflip,rotate,transpose"))
            return 1;
    return 0;
}

static int is_hardware(const AVFilterLink *link)
{
    return !!ff_filter_link((AVFilterLink *)link)->hw_frames_ctx;
}

FoveaRect ff_fovea_visible_size(const AVFilterLink *link)
{
    int64_t width = link->w, height = link->h;

    for (const AVFilterLink *at = link;
         is_hardware(at) && at->w == link->w && at->h == link->h && at->src->nb_inputs;
         at = at->src->inputs[0]) {
        if (!strcmp(at->src->filter->name, "crop")) {
            av_opt_get_int(at->src->priv, "cropped_w", 0, &width);
            av_opt_get_int(at->src->priv, "cropped_h", 0, &height);
            break;
        }
    }
    return (FoveaRect){ 0, 0, (int)width, (int)height };
}

FoveaReportInput ff_fovea_describe_link(const AVFilterLink *link, const char *role)
{
    const FoveaRect size = ff_fovea_visible_size(link);

    return (FoveaReportInput){ FOVEA_REPORT_INPUT_INIT, .role = role,
                               .pixel_format =
                                   av_get_pix_fmt_name(avfilter_fovea_link_format(link)),
                               .width = size.width, .height = size.height };
}

int avfilter_fovea_is_rgb(enum AVPixelFormat format)
{
    return !!(av_pix_fmt_desc_get(format)->flags &
              (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_XYZ));
}

int avfilter_fovea_is_gray(enum AVPixelFormat format)
{
    return av_pix_fmt_desc_get(format)->nb_components < 3 && !avfilter_fovea_is_rgb(format);
}

int avfilter_fovea_depth(enum AVPixelFormat format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);
    /* A Bayer format's descriptor divides the bits of one sample among the components. */
    const int depth =
        desc->flags & AV_PIX_FMT_FLAG_BAYER ? 8 * desc->comp[0].step : desc->comp[0].depth;

    return av_clip(depth, FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH);
}

int ff_fovea_supports_format(enum AVPixelFormat format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);
    const uint64_t unsupported = AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                                 AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER |
                                 AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_XYZ;
    const int depth = desc->comp[0].depth;

    if (desc->flags & unsupported || depth < FOVEA_MIN_DEPTH || depth > FOVEA_MAX_DEPTH)
        return 0;
    if (depth > 8 && !!(desc->flags & AV_PIX_FMT_FLAG_BE) != HAVE_BIGENDIAN)
        return 0;
    /* RGB components must not share bytes. */
    if (desc->flags & AV_PIX_FMT_FLAG_RGB)
        return desc->comp[0].shift == desc->comp[2].shift;
    /* Gray, or YUV with a separate luma plane and U before V. */
    return desc->nb_components == 1 ||
           (desc->flags & AV_PIX_FMT_FLAG_PLANAR && !desc->comp[1].offset);
}

FoveaPicture avfilter_fovea_picture(const AVFrame *frame)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(ff_fovea_frame_format(frame));
    const int is_rgb = !!(desc->flags & AV_PIX_FMT_FLAG_RGB), is_gray = desc->nb_components == 1;
    FoveaPicture picture = {
        FOVEA_PICTURE_INIT,
        .width = frame->width,
        .height = frame->height,
        .depth = desc->comp[0].depth,
        .shift = desc->comp[0].shift,
        .layout = is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_GRAY,
        .log2_chroma_width = desc->log2_chroma_w,
        .log2_chroma_height = desc->log2_chroma_h,
        .step = is_rgb ? desc->comp[0].step : 0,
        .color = {
            .matrix = is_rgb || is_gray ? 0 : avfilter_fovea_tag(frame->colorspace),
            .transfer = avfilter_fovea_tag(frame->color_trc),
            .primaries = avfilter_fovea_tag(frame->color_primaries),
            .full_range = is_gray ? frame->color_range != AVCOL_RANGE_MPEG
                                  : frame->color_range == AVCOL_RANGE_JPEG,
        },
    };

    if (!is_rgb && !is_gray)
        picture.layout = desc->comp[2].plane == 2 ? FOVEA_LAYOUT_PLANAR : FOVEA_LAYOUT_SEMIPLANAR;
    /* A Vulkan frame has only data[0]. */
    for (int i = 0; i < FFMIN(desc->nb_components, 3) && frame->data[desc->comp[i].plane]; i++) {
        picture.data[i] = frame->data[desc->comp[i].plane] + desc->comp[i].offset;
        picture.stride[i] = frame->linesize[desc->comp[i].plane];
    }
    return picture;
}
