/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * `fovea mvdepth`: solves the views that are not yet solved. Once all are, it checks them against
 * each other and fuses them.
 */
#include "cli/mvdepth/mvdepth.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavfilter/fovea/api/frames.h>

#include "base/profile.h"
#include "base/util.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/media/pictures.h"
#include "cli/mvdepth/mvdepth_colmap.h"
#include "cli/mvdepth/mvdepth_confirm.h"
#include "cli/mvdepth/mvdepth_exr.h"
#include "cli/mvdepth/mvdepth_files.h"
#include "cli/mvdepth/mvdepth_masks.h"
#include "cli/mvdepth/mvdepth_model.h"
#include "cli/mvdepth/mvdepth_origin.h"
#include "cli/mvdepth/mvdepth_record.h"

/* A photograph stays loaded if one of the next LOOK_AHEAD views needs it. */
enum {
    LOOK_AHEAD = 4
};

typedef struct Queue {
    int *views, count;
} Queue;

/* ---- Photographs ---- */

/* A photograph that is missing or has another shape is reported when a view needs it. */
static int fit_cameras_to_photos(Job *job)
{
    for (int view = 0; view_of(job, view); view++) {
        const FoveaCamera calibrated = view_of(job, view)->camera;
        const Path path = photo_path(job, view);
        int width = 0, height = 0;

        if (!view_of(job, view)->has_pose || access(path.text, R_OK))
            continue;
        if (picture_read_size(path.text, &width, &height))
            return EXIT_BAD_INPUT;
        if ((width == calibrated.width && height == calibrated.height) ||
            fovea_scene_resize_view(job->scene, view, width, height) < 0)
            continue;
        if (!job->is_resized && !job->is_quiet)
            fprintf(stderr,
                    "Scaling the cameras to the photographs: '%s' is %dx%d, and was calibrated at "
                    "%dx%d\n",
                    name_of(job, view), width, height, calibrated.width, calibrated.height);
        job->is_resized = 1;
    }
    return 0;
}

static int load(const Job *job, int view)
{
    if (fovea_multiview_picture(job->multiview, view))
        return 0;
    const Path path = photo_path(job, view);
    AVFrame *frame = av_frame_alloc();
    if (!frame)
        return cli_fail("out of memory");
    int status = picture_read(frame, path.text);

    if (!status) {
        const FoveaPicture photo = avfilter_fovea_picture(frame);

        status = fovea_multiview_load(job->multiview, view, &photo) < 0 ? EXIT_BAD_INPUT : 0;
    }
    av_frame_free(&frame);
    return status;
}

/* Calls `function` for the view and each of its neighbours, until one call fails. */
static int for_each_needed(const Job *job, int view, int (*function)(const Job *, int))
{
    int status = function(job, view);

    for (int n = 0; n < plan_of(job, view)->neighbour_count && !status; n++)
        status = function(job, plan_of(job, view)->neighbours[n]);
    return status;
}

static int check_photo(const Job *job, int view)
{
    const Path path = photo_path(job, view);

    if (access(path.text, R_OK))
        return cli_fail("cannot read the photograph '%s': %s", path.text, strerror(errno));
    return 0;
}

static void unload_unneeded(const Job *job, const Queue *queue, int next)
{
    for (int view = 0; plan_of(job, view); view++) {
        int is_needed = 0;

        for (int i = next; i < MIN(next + LOOK_AHEAD, queue->count) &&
                           fovea_multiview_picture(job->multiview, view);
             i++) {
            const FoveaViewPlan *plan = plan_of(job, queue->views[i]);

            is_needed |= queue->views[i] == view;
            for (int n = 0; n < plan->neighbour_count; n++)
                is_needed |= plan->neighbours[n] == view;
        }
        if (!is_needed)
            fovea_multiview_unload(job->multiview, view);
    }
}

/* ---- Views ---- */

static int write_picture(const Job *job, int view, const uint8_t *rgb)
{
    const FoveaCamera *c = &plan_of(job, view)->camera;
    Output output;

    if (workspace_output(&output, job, view_path(job, view, FILE_PICTURE)))
        return EXIT_BAD_INPUT;
    const int ret = picture_write(output.file, name_of(job, view), rgb, c->width, c->height);

    return output_close(
        &output,
        ret < 0 ? cli_fail("cannot write '%s': %s", output.path.text, av_err2str(ret)) : 0);
}

/* The record is deleted first and written last, so that it never describes another run's files. */
static int write_view(const Job *job, int view, const Record *record)
{
    for (ViewFile file = FILE_RECORD; file < VIEW_FILES; file++)
        unlink(view_path(job, view, file).text);
    if (job->owns_workspace && write_picture(job, view, record->rgb))
        return EXIT_BAD_INPUT;
    if (colmap_write_maps(job, view, &record->map, 0) || exr_write_maps(job, view, &record->map))
        return EXIT_BAD_INPUT;
    return record_write(record, job, view);
}

static int solve_view(const Job *job, int view, double *valid)
{
    Record record = { .rgb = NULL };
    FoveaRange range;
    int status = EXIT_BAD_INPUT;

    if (for_each_needed(job, view, load) || record_new(&record, job, view))
        return EXIT_BAD_INPUT;
    if (fovea_multiview_solve(job->multiview, view, &record.map) < 0 ||
        mask_apply(job, view, &record.map) ||
        fovea_multiview_measure(job->multiview, view, &record.map, valid, &range) < 0)
        goto end;
    memcpy(record.rgb, fovea_multiview_picture(job->multiview, view), 3 * pixels_of(job, view));
    status = write_view(job, view, &record);
end:
    record_free(&record);
    return status;
}

static int solve_queue(const Job *job, const Queue *queue)
{
    const int64_t start = fovea_clock_ns();
    for (int i = 0; i < queue->count; i++) {
        const FoveaViewPlan *plan = plan_of(job, queue->views[i]);
        double valid = 0;

        if (solve_view(job, queue->views[i], &valid))
            return EXIT_BAD_INPUT;
        unload_unneeded(job, queue, i + 1);
        if (!job->is_quiet)
            fprintf(stderr, "[%d/%d] %s: %d neighbours, %d planes, %.0f%% matched; %.0f s to go\n",
                    i + 1, queue->count, name_of(job, queue->views[i]), plan->neighbour_count,
                    plan->planes, 100 * valid,
                    (double)(fovea_clock_ns() - start) * 1e-9 * (queue->count - 1 - i) / (i + 1));
    }
    return 0;
}

/* Also checks that the photographs exist, before any work is done. */
static int fill_queue(const Job *job, Queue *queue)
{
    int solved = 0;

    for (int view = job->first; view < job->end; view++) {
        const int has_pose = view_of(job, view)->has_pose;

        if (plan_of(job, view)->fault)
            fprintf(stderr, "fovea: warning: '%s' gets %s map, since it %s\n",
                    view_of(job, view)->name, has_pose ? "an empty" : "no",
                    plan_of(job, view)->fault);
        if (has_pose && view_is_solved(job, view)) {
            solved++;
        } else if (has_pose) {
            queue->views[queue->count++] = view;
            if (for_each_needed(job, view, check_photo))
                return EXIT_BAD_INPUT;
        }
    }
    if (solved && !job->is_quiet)
        fprintf(stderr, "%d views are done already\n", solved);
    return 0;
}

static int finish(const Job *job)
{
    int unsolved = 0;

    for (int view = 0; view_of(job, view); view++)
        unsolved += view_of(job, view)->has_pose && !view_is_solved(job, view);
    if (unsolved && !job->is_quiet)
        fprintf(stderr,
                "%d views are not done yet. The run that completes them will check the views "
                "against each other\n",
                unsolved);
    if (unsolved)
        return 0;
    Confirmation confirmation;

    if (confirm_views(job, &confirmation) || colmap_write_model(job))
        return EXIT_BAD_INPUT;
    return confirmation_check(&confirmation);
}

static int run(Job *job)
{
    const int count = fovea_scene_view_count(job->scene);

    job->end = job->end ? MIN(job->end, count) : count;
    if (job->first >= count)
        return cli_fail("--views starts at %d, and the scene's views are 0 to %d", job->first,
                        count - 1);
    if (job->segments) {
        job->first = (int)((int64_t)count * (job->segment - 1) / job->segments);
        job->end = (int)((int64_t)count * job->segment / job->segments);
    }
    origin_choose(job);
    workspace_choose(job);
    Queue queue = { calloc(count, sizeof(int)), 0 };

    job->photo_checksums = calloc(count, sizeof(*job->photo_checksums));
    int status = EXIT_BAD_INPUT;

    if (!queue.views || !job->photo_checksums)
        cli_fail("out of memory");
    else if (!masks_check(job) && !fill_queue(job, &queue) && !workspace_open(job) &&
             !solve_queue(job, &queue))
        status = finish(job);
    free(queue.views);
    free(job->photo_checksums);
    fovea_multiview_log_profile(job->multiview);
    return status;
}

int mvdepth_main(int argc, char **argv)
{
    Job job;
    int status = mvdepth_parse_options(&job, argc, argv);

    if (status)
        return status;
    av_log_set_level(AV_LOG_FATAL);
    if (fovea_scene_open(&job.scene, job.scene_path, cli_log, NULL) < 0)
        return EXIT_BAD_INPUT;
    job.params.scene = job.scene;
    job.params.device = &job.device;
    job.params.log = cli_log;
    if (masks_open_model(&job) || fit_cameras_to_photos(&job) ||
        fovea_multiview_open(&job.multiview, &job.params) < 0)
        status = EXIT_BAD_INPUT;
    else
        status = run(&job);
    fovea_infer_close(&job.matte);
    fovea_multiview_close(&job.multiview);
    fovea_scene_close(&job.scene);
    return status;
}
