/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Depth maps and their scans, on their way into lidarcalib's slots. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/intfloat.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "lidarcalib.h"

#define MUCH_BETTER 1.25 /* of one score to another */

/* ---- Depths ---- */

static int is_depth(enum AVPixelFormat format)
{
    return format == AV_PIX_FMT_GRAYF32LE || format == AV_PIX_FMT_GRAYF32BE ||
           format == AV_PIX_FMT_GRAY16LE || format == AV_PIX_FMT_GRAY16BE;
}

static int refuse_format(AVFilterContext *ctx, enum AVPixelFormat format)
{
    av_log(ctx, AV_LOG_ERROR,
           "The input is %s, which is no depth map. It must be grayf32 in metres, or gray16 of "
           "metres times depth_scale, as from stereodepth=output=depth\n",
           av_get_pix_fmt_name(format));
    return AVERROR(EINVAL);
}

/* A map of disparities would pass for one of depths. */
static int check_stereodepth(AVFilterContext *ctx, AVFilterContext *source)
{
    const LidarCalibContext *s = ctx->priv;
    uint8_t *output = NULL;
    double scale = 0;
    int ret = av_opt_get(source->priv, "output", 0, &output);

    if (ret >= 0 && (ret = av_opt_get_double(source->priv, "scale", 0, &scale)) >= 0 &&
        (av_strcasecmp((const char *)output, "depth") || (scale > 0 && scale != s->depth_scale))) {
        av_log(ctx, AV_LOG_ERROR,
               "stereodepth does not give metres here. It needs output=depth, and a scale of 0 or "
               "of depth_scale, which is %g\n",
               s->depth_scale);
        ret = AVERROR(EINVAL);
    }
    av_free(output);
    return ret;
}

int ff_lidarcalib_check_input(AVFilterContext *ctx)
{
    const LidarCalibContext *s = ctx->priv;
    AVFilterLink *link = ctx->inputs[0];

    if (!is_depth(avfilter_fovea_link_format(link)))
        return refuse_format(ctx, avfilter_fovea_link_format(link));
    while (
        av_match_name(link->src->filter->name, "null,copy,trim,select,setpts,split,crop,hwupload"))
        link = link->src->inputs[0];
    return s->params.objective == FOVEA_OBJECTIVE_METRIC &&
                   !strcmp(link->src->filter->name, "stereodepth")
               ? check_stereodepth(ctx, link->src)
               : 0;
}

static void read_row(float *out, const uint8_t *in, int width, uint64_t flags, double scale)
{
    const int is_big = !!(flags & AV_PIX_FMT_FLAG_BE);

    if (flags & AV_PIX_FMT_FLAG_FLOAT) {
        for (int x = 0; x < width; x++)
            out[x] = av_int2float(is_big ? AV_RB32(in + 4 * x) : AV_RL32(in + 4 * x));
    } else {
        for (int x = 0; x < width; x++)
            out[x] = (float)((is_big ? AV_RB16(in + 2 * x) : AV_RL16(in + 2 * x)) / scale);
    }
}

static int read_depths(LidarCalibContext *s, const AVFrame *frame)
{
    const int width = s->calibration.width, height = s->calibration.height;
    const int ret = ff_fovea_mapper_download(&s->mapper, 0, &frame);

    if (ret < 0)
        return ret;
    if (!is_depth(frame->format))
        return refuse_format(s->results.diag.ctx, frame->format);
    if (frame->width != width || frame->height != height) {
        ff_fovea_log(&s->results.diag, 0, AV_LOG_ERROR,
                     "The depth maps have changed from %dx%d to %dx%d, and one calibration cannot "
                     "be of both",
                     width, height, frame->width, frame->height);
        return AVERROR(EINVAL);
    }
    for (int y = 0; y < height; y++)
        read_row(s->depths + (size_t)y * width, frame->data[0] + (ptrdiff_t)y * frame->linesize[0],
                 width, av_pix_fmt_desc_get(frame->format)->flags, s->depth_scale);
    return 0;
}

/* ---- Scans ---- */

/* As image2 does: one %d, perhaps with a width, and %% for a percent sign. Returns whether it has a
 * number. */
static int name_scan(AVBPrint *path, const char *pattern, int64_t number)
{
    int has_number = 0;

    for (const char *at = pattern; *at; at++) {
        const size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0;

        if (*at == '%' && digits < 3 && at[1 + digits] == 'd') {
            av_bprintf(path, "%0*" PRId64, digits ? (int)strtol(at + 1, NULL, 10) : 0, number);
            at += 1 + digits;
            has_number = 1;
        } else {
            av_bprint_chars(path, *at, 1);
            at += *at == '%' && at[1] == '%';
        }
    }
    return has_number;
}

static int read_scan(LidarCalibContext *s, FoveaCloud *scan)
{
    AVBPrint path;
    int ret = 0;

    av_bprint_init(&path, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (!name_scan(&path, s->scans, s->start_number + s->results.rows) && s->results.rows) {
        ff_fovea_log(&s->results.diag, 0, AV_LOG_ERROR,
                     "There is a second frame, and scans names one file. Give a pattern, such as "
                     "velodyne/%%06d.bin");
        ret = AVERROR(EINVAL);
    } else {
        ret = av_bprint_is_complete(&path)
                  ? ff_fovea_error(fovea_cloud_read(scan, path.str, ff_fovea_log_callback,
                                                    s->results.diag.ctx))
                  : AVERROR(ENOMEM);
    }
    av_bprint_finalize(&path, NULL);
    return ret;
}

#define NOTHING_SEEN                                                                               \
    "No point of the scan is in the picture. The pose must lead from the LiDAR to the camera, "    \
    "whose x is right, y down and z ahead. "

/* Half of all tools give the pose from the camera to the LiDAR. */
static int check_pose(LidarCalibContext *s, const FoveaLidarScore *own)
{
    const FoveaPose inverse = fovea_pose_inverse(&s->calibration.pose);
    const FoveaLidarScore *other = NULL;
    const int status = fovea_lidar_score(s->lidar, s->slots + s->kept, 1, &inverse, &other);
    AVBPrint words;

    if (status < 0)
        return ff_fovea_error(status);
    av_bprint_init(&words, 0, AV_BPRINT_SIZE_AUTOMATIC);
    ff_lidarcalib_print_pose(&words, &inverse);
    if (!own->projected && !other->projected)
        ff_fovea_log(&s->results.diag, 0, AV_LOG_ERROR,
                     NOTHING_SEEN "Its inverse has none there either");
    else if (!own->projected)
        ff_fovea_log(&s->results.diag, 0, AV_LOG_ERROR,
                     NOTHING_SEEN "Its inverse has %" PRId64 " points there: pose='%s'",
                     other->projected, words.str);
    else if (other->binned > own->binned / 2 && other->frames &&
             !(other->nmi < MUCH_BETTER * own->nmi))
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_POSE_INVERTED, 0, FOVEA_WHOLE_VIDEO, words.str);
    return own->projected ? 0 : AVERROR(EINVAL);
}

int ff_lidarcalib_take(LidarCalibContext *s, const AVFrame *frame, FoveaLidarScore *score)
{
    const int *slot = s->slots + s->kept;
    const FoveaLidarScore *found = NULL;
    FoveaCloud scan = { NULL, 0 };
    int ret = read_depths(s, frame);

    if (ret >= 0 && (ret = read_scan(s, &scan)) >= 0 &&
        (ret = ff_fovea_error(fovea_lidar_set_frame(s->lidar, *slot, s->depths,
                                                    s->calibration.width * (ptrdiff_t)sizeof(float),
                                                    &scan))) >= 0)
        ret = ff_fovea_error(fovea_lidar_score(s->lidar, slot, 1, NULL, &found));
    if (found)
        *score = *found;
    if (found && scan.count && !s->is_pose_checked) {
        s->is_pose_checked = 1;
        ret = check_pose(s, score);
    }
    fovea_cloud_free(&scan);
    return ret;
}

/* ---- Which frames are kept ---- */

static void drop(LidarCalibContext *s, int index)
{
    for (s->kept--; index < s->kept; index++)
        FFSWAP(int, s->slots[index], s->slots[index + 1]);
}

/* Whenever the fit has too many, every second one goes: so they stay evenly spread. */
void ff_lidarcalib_keep(LidarCalibContext *s)
{
    s->kept += s->mode != MODE_SCORE && s->results.rows % s->spacing == 0;
    if (s->mode == MODE_MONITOR && s->kept > s->window)
        drop(s, 0);
    if (s->mode == MODE_SOLVE && s->kept > s->max_frames) {
        for (int index = 1; index < s->kept; index++)
            drop(s, index);
        s->spacing *= 2;
    }
}
