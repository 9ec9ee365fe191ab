/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The state of `fovea mvdepth`, which all its steps share. Unless stated otherwise, functions in
 * this folder return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_H

#include <fovea/fovea.h>

typedef struct Job {
    const char *scene_path, *images, *out;
    const char *masks;       /* NULL, or their folder */
    const char *matte_model; /* NULL, or the learned model that makes the masks */
    FoveaMultiviewParams params;
    FoveaDevice device;
    int first, end;        /* the range of views to solve */
    int segment, segments; /* the K and N of --segment, which then choose that range */
    int is_quiet;

    FoveaScene *scene;
    FoveaMultiview *multiview;
    FoveaInfer *matte;
    uint64_t matte_checksum;
    uint64_t *photo_checksums; /* one for each view; 0 until it is needed */
    int is_resized;            /* a photograph has another size than the scene file gives */
    int needs_doubles;         /* the scene is too far from its origin for floats */
    double origin[3];          /* of the model that COLMAP gets, in the scene's coordinates */
    const char *workspace;     /* COLMAP's folder within OUT: "" or "local/" */
    int owns_workspace;        /* its images and sparse are Fovea's, and not the user's */
} Job;

/* Returns as options_parse() does. */
int mvdepth_parse_options(Job *job, int argc, char **argv);

static inline const FoveaSceneView *view_of(const Job *job, int view)
{
    return fovea_scene_view(job->scene, view);
}

static inline const FoveaViewPlan *plan_of(const Job *job, int view)
{
    return fovea_multiview_plan(job->multiview, view);
}

static inline size_t pixels_of(const Job *job, int view)
{
    return (size_t)plan_of(job, view)->camera.width * plan_of(job, view)->camera.height;
}

#endif
