/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits and reports the pose at the end of lidarcalib's mode=solve. */
#include "../common/exit_status.h"
#include "lidarcalib.h"

#define MIN_SCENES 3

void ff_lidarcalib_print_pose(AVBPrint *line, const FoveaPose *pose)
{
    for (int i = 0; i < 3; i++)
        av_bprintf(line, "%s%.6f|%.6f|%.6f|%.6f", i ? "|" : "", pose->rotation[i][0],
                   pose->rotation[i][1], pose->rotation[i][2], pose->translation[i]);
}

static void log_pose(const Diagnostics *diag, const char *name, FoveaPose pose)
{
    AVBPrint text;

    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    ff_lidarcalib_print_pose(&text, &pose);
    ff_fovea_log(diag, 0, AV_LOG_INFO, "%s: %s", name, text.str);
}

/* `scores` holds the scores before and after the fit. */
static void log_scores(const Diagnostics *diag, const char *name, const FoveaLidarScore *scores)
{
    if (scores[1].frames)
        ff_fovea_log(diag, 0, AV_LOG_INFO, "%s frames: %d, mi from %.4f to %.4f", name,
                     scores[1].frames, scores[0].mi, scores[1].mi);
}

static void log_success(const Diagnostics *diag, const FoveaLidarFit *fit, FoveaObjective objective)
{
    const double *errors = fit->uncertainty;

    ff_fovea_log(diag, 0, AV_LOG_INFO,
                 "Status: %s. The best pose is %.3f degrees and %.3f m from the start",
                 fovea_fit_status_name(fit->status), fit->turn, fit->shift);
    log_pose(diag, "camera_from_lidar", fit->pose);
    log_pose(diag, "lidar_from_camera", fovea_pose_inverse(&fit->pose));
    ff_fovea_log(diag, 0, AV_LOG_INFO,
                 "Uncertainty about the camera's x, y and z: %.3f %.3f %.3f degrees; along "
                 "them: %.3f %.3f %.3f m",
                 errors[0], errors[1], errors[2], errors[3], errors[4], errors[5]);
    if (fit->touched_bounds)
        ff_fovea_log(diag, 0, AV_LOG_WARNING,
                     "The search has reached its bounds. Run it again from this result");
    if (fit->scenes < MIN_SCENES)
        ff_fovea_log(diag, 0, AV_LOG_WARNING,
                     "The frames show only %d scene%s, which constrains the pose poorly. Record "
                     "them while the rig moves",
                     fit->scenes, fit->scenes > 1 ? "s" : "");
    if (objective == FOVEA_OBJECTIVE_METRIC && 2 * fit->fitted[1].agreeing < fit->fitted[1].pairs)
        ff_fovea_log(
            diag, 0, AV_LOG_WARNING,
            "Only %.0f%% of the points agree with the depth map, so the pose can be less accurate "
            "than stated. The depths may be noisy, or not in metres (depth_scale)",
            100.0 * (double)fit->fitted[1].agreeing / (double)fit->fitted[1].pairs);
    if (!fit->held_out[1].frames)
        ff_fovea_log(diag, 0, AV_LOG_WARNING, "No frame was held out, so the fit is not validated");
}

static const char *const failures[] = {
    [FOVEA_FIT_LOST] = "the pose projects most of the points outside the picture",
    [FOVEA_FIT_CONTRADICTED] = "the held-out frames favour a different pose",
    [FOVEA_FIT_INCONSISTENT] =
        "the frames are too few, too featureless or too unlike their scans to determine one pose",
    [FOVEA_FIT_DISTORTED] = "the depth maps have lens distortion, and the calibration has none",
};

#define CHECK_INPUTS                                                                               \
    "Check that each frame has the right scan (start_number), and check the initial pose with "    \
    "overlay=1"

static const char *advice_for(const LidarCalibContext *s, const FoveaLidarFit *fit)
{
    if (fit->status == FOVEA_FIT_DISTORTED)
        return "Add the camera's distortion coefficients, or undistort its pictures";
    if (s->params.objective == FOVEA_OBJECTIVE_RELATIVE)
        return "Relative depth needs sharp outlines, and at least five distinct scenes to "
               "fit. " CHECK_INPUTS;
    return CHECK_INPUTS;
}

int ff_lidarcalib_fit(LidarCalibContext *s)
{
    const Diagnostics *diag = &s->base.diag;
    const int held_out = s->holdout ? s->nb_kept / s->holdout : 0;
    const FoveaLidarFit *fit = NULL;
    int slots[FOVEA_LIDAR_SLOTS];

    for (int i = 0, fitted = 0, held = s->nb_kept - held_out; i < s->nb_kept; i++)
        slots[held_out && (i + 1) % s->holdout == 0 ? held++ : fitted++] = s->slots[i];
    int status = fovea_lidar_solve(s->lidar, slots, s->nb_kept, held_out, &fit);

    if (status < 0)
        return ff_fovea_error(status);
    log_scores(diag, "Fitted", fit->fitted);
    log_scores(diag, "Held-out", fit->held_out);
    if (failures[fit->status])
        ff_fovea_log(diag, 0, AV_LOG_ERROR, "The fit FAILED, with the status %s: %s. %s",
                     fovea_fit_status_name(fit->status), failures[fit->status], advice_for(s, fit));
    else
        log_success(diag, fit, s->params.objective);
    if (s->result && (status = fovea_lidar_commit_fit(s->lidar, fit, &s->result)) < 0)
        return ff_fovea_error(status);
    return failures[fit->status] ? ff_fovea_fail_at_exit(AVERROR_EXTERNAL) : 0;
}
