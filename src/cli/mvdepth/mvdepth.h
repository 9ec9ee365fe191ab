/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of `fovea mvdepth`. Unless one says otherwise, it returns 0, or an exit status after a
 * message.
 */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_H

#include <limits.h>
#include <stdio.h>

#include <fovea/fovea.h>

#include "cli/common/output.h"
#include "cli/common/path.h"

typedef struct Job {
    const char *scene_path, *images, *out;
    FoveaMultiviewParams params;
    FoveaDevice device;
    int first, end;        /* of the views to solve */
    int segment, segments; /* or instead this share of them, from 1 */
    int is_quiet;

    FoveaScene *scene;
    FoveaMultiview *multiview;
    uint64_t *photo_sums; /* of each view's photograph; 0 until it is needed */
    int is_colmap;
    int owns_workspace; /* OUT's images and sparse are ours, and not the user's */
} Job;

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

/* ---- mvdepth_files.c: what lies where in OUT, and how a file gets there whole ---- */

/*
 * A view's files. Those before its record are written before it, and those after it once all views
 * are solved.
 */
typedef enum ViewFile {
    FILE_PICTURE,
    FILE_DEPTH,
    FILE_NORMAL,
    FILE_EXR_DEPTH,
    FILE_EXR_SIMILARITY,
    FILE_RECORD,
    FILE_CONFIRMED_DEPTH,
    FILE_CONFIRMED_NORMAL,
    VIEW_FILES
} ViewFile;

/* What COLMAP is to call it. That never leads out of a folder. */
const char *name_of(const Job *job, int view);
Path view_path(const Job *job, int view, ViewFile file);
Path photo_path(const Job *job, int view);

/* Whether it is there, and no run of this command has written it. */
int is_foreign(const Job *job, Path path);

/* Refuses an OUT where a foreign file would be replaced. */
int workspace_open(Job *job);

/* Marks it as ours, and makes its folders. */
int workspace_output(Output *output, const Job *job, Path path);

/* A solved view. */
typedef struct Record {
    FoveaDepthMap map;
    uint8_t *rgb;
} Record;

int record_new(Record *record, const Job *job, int view);
void record_free(Record *record);
int record_write(const Record *record, const Job *job, int view);
int record_read(Record *record, const Job *job, int view);

/* Whether its record is whole and of this job, and its other files are as they were written. */
int view_is_solved(const Job *job, int view);

/* ---- mvdepth_colmap.c ---- */

int colmap_write_maps(const Job *job, int view, const FoveaDepthMap *map, int is_confirmed);
int colmap_has_confirmed_maps(const Job *job, int view); /* whether it has */

/* ---- mvdepth_model.c ---- */

int colmap_write_model(const Job *job);

/* ---- mvdepth_exr.c ---- */

int exr_write_maps(const Job *job, int view, const FoveaDepthMap *map);

/* ---- mvdepth_confirm.c ---- */

/* The check between views, and the cloud of what passes it. All views must be solved. */
int confirm_views(const Job *job);

#endif
