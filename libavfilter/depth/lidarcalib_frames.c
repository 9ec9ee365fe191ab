/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads lidarcalib's depth maps and scans into libfovea's slots, and chooses which to keep. */
#include <inttypes.h>

#include "libavutil/intfloat.h"
#include "libavutil/intreadwrite.h"

#include "lidarcalib.h"

/* A pose is reported as inverted if the inverse's NMI is higher by this factor. */
#define INVERSE_NMI_RATIO 1.25

/* ---- Depths ---- */

static void read_row(float *out, const uint8_t *in, int width, uint64_t flags, double scale)
{
    const int is_be = !!(flags & AV_PIX_FMT_FLAG_BE);

    if (flags & AV_PIX_FMT_FLAG_FLOAT) {
        for (int x = 0; x < width; x++)
            out[x] = av_int2float(is_be ? AV_RB32(in + 4 * x) : AV_RL32(in + 4 * x));
    } else {
        for (int x = 0; x < width; x++)
            out[x] = (float)((is_be ? AV_RB16(in + 2 * x) : AV_RL16(in + 2 * x)) / scale);
    }
}

static int read_depths(LidarCalibContext *s, const AVFrame *frame)
{
    const int width = s->calibration.width, height = s->calibration.height;
    int ret;

    if ((ret = ff_fovea_mapper_download(&s->base.mapper, 0, &frame)) < 0 ||
        (ret = ff_lidarcalib_check_format(s->base.diag.ctx, frame->format)) < 0)
        return ret;
    if (frame->width != width || frame->height != height) {
        ff_fovea_log(&s->base.diag, 0, AV_LOG_ERROR,
                     "The depth maps have changed from %dx%d to %dx%d, and one calibration cannot "
                     "fit both",
                     width, height, frame->width, frame->height);
        return AVERROR(EINVAL);
    }
    for (int y = 0; y < height; y++)
        read_row(s->depths + (size_t)y * width, frame->data[0] + (ptrdiff_t)y * frame->linesize[0],
                 width, av_pix_fmt_desc_get(frame->format)->flags, s->depth_scale);
    return 0;
}

/* ---- Frames ---- */

/* A translation longer than this is probably in centimetres or millimetres. */
#define MAX_MOUNT_DISTANCE 20

#define NO_POINTS_MESSAGE                                                                          \
    "No point of the scan is in the picture. The pose must map from the LiDAR to the camera, "     \
    "whose x is right, y down and z ahead. "

/* Checks whether the pose is inverted: many tools write the camera-to-LiDAR transform. */
static int check_pose(LidarCalibContext *s, const FoveaLidarScore *score)
{
    const FoveaPose inverse = fovea_pose_inverse(&s->calibration.pose);
    const double *t = inverse.translation, distance = hypot(hypot(t[0], t[1]), t[2]);
    const FoveaLidarScore *inverse_score = NULL;
    const int status =
        fovea_lidar_score(s->lidar, s->slots + s->nb_kept, 1, &inverse, &inverse_score);
    AVBPrint text;

    if (status < 0)
        return ff_fovea_error(status);
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    ff_lidarcalib_print_pose(&text, &inverse);
    if (!score->projected && distance > MAX_MOUNT_DISTANCE)
        ff_fovea_log(&s->base.diag, 0, AV_LOG_ERROR,
                     "No point of the scan is in the picture. The pose's translation must be in "
                     "metres, and is %.0f long",
                     distance);
    else if (!score->projected && !inverse_score->projected)
        ff_fovea_log(&s->base.diag, 0, AV_LOG_ERROR,
                     NO_POINTS_MESSAGE "Its inverse has none there either");
    else if (!score->projected)
        ff_fovea_log(&s->base.diag, 0, AV_LOG_ERROR,
                     NO_POINTS_MESSAGE "Its inverse has %" PRId64 " points there: pose='%s'",
                     inverse_score->projected, text.str);
    else if (inverse_score->binned > score->binned / 2 && inverse_score->frames &&
             !(inverse_score->nmi < INVERSE_NMI_RATIO * score->nmi))
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_POSE_INVERTED, 0, FOVEA_WHOLE_VIDEO, text.str);
    return score->projected ? 0 : AVERROR(EINVAL);
}

int ff_lidarcalib_load(LidarCalibContext *s, const AVFrame *frame, FoveaLidarScore *score)
{
    const int *slot = s->slots + s->nb_kept;
    const ptrdiff_t stride = s->calibration.width * (ptrdiff_t)sizeof(float);
    const FoveaLidarScore *result = NULL;
    FoveaCloud scan = { NULL, 0 };
    int ret;

    if ((ret = read_depths(s, frame)) < 0 || (ret = ff_lidarcalib_read_scan(s, &scan)) < 0)
        goto end;
    if ((ret = ff_fovea_error(fovea_lidar_set_frame(s->lidar, *slot, s->depths, stride, &scan))) <
        0)
        goto end;
    if ((ret = ff_fovea_error(fovea_lidar_score(s->lidar, slot, 1, NULL, &result))) < 0)
        goto end;
    *score = *result;
    if (scan.count && !s->is_pose_checked) {
        s->is_pose_checked = 1;
        ret = check_pose(s, score);
    }

end:
    fovea_cloud_free(&scan);
    return ret;
}

/* ---- Which frames are kept ---- */

static void drop_frame(LidarCalibContext *s, int index)
{
    for (s->nb_kept--; index < s->nb_kept; index++)
        FFSWAP(int, s->slots[index], s->slots[index + 1]);
}

/* When the fit has too many frames, every second one is dropped, so they stay evenly spaced. */
void ff_lidarcalib_keep(LidarCalibContext *s)
{
    s->nb_kept += s->mode != MODE_SCORE && s->results.nb_frames % s->spacing == 0;
    if (s->mode == MODE_MONITOR && s->nb_kept > s->window)
        drop_frame(s, 0);
    if (s->mode == MODE_SOLVE && s->nb_kept > s->max_frames) {
        for (int index = 1; index < s->nb_kept; index++)
            drop_frame(s, index);
        s->spacing *= 2;
    }
}
