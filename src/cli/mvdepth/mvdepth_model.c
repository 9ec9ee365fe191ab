/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_model.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavutil/intfloat.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"
#include "cli/mvdepth/mvdepth_files.h"
#include "cli/mvdepth/mvdepth_origin.h"

enum {
    BYTE = 1,
    ID = sizeof(uint32_t),
    LONG = sizeof(uint64_t),
    PINHOLE = 1,
    GRAY = 128
};

/* stereo_fusion joins only views that share a point, so a view without any gets one. */
typedef struct Link {
    FoveaScenePoint point;
    int views[1 + FOVEA_MAX_NEIGHBOURS];
} Link;

typedef struct Model {
    const Job *job;
    int posed_views, given_points, links;
    Link *link_list;
    int *starts, *ends, *features; /* `features` lists each view's points in turn */
} Model;

static const FoveaScenePoint *point_of(const Model *model, int p)
{
    if (p < model->given_points)
        return fovea_scene_point(model->job->scene, p);
    return p < model->given_points + model->links ? &model->link_list[p - model->given_points].point
                                                  : NULL;
}

static void add_link(Model *model, int view)
{
    const FoveaViewPlan *plan = plan_of(model->job, view);
    const double in_camera[] = { 0, 0, sqrt(plan->min_depth * plan->max_depth) };
    Link *link = &model->link_list[model->links++];

    *link = (Link){ { .view_count = 1 + plan->neighbour_count, .views = link->views }, { view } };
    memcpy(link->views + 1, plan->neighbours, plan->neighbour_count * sizeof(int));
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            link->point.position[i] +=
                plan->camera.rotation[j][i] * (in_camera[j] - plan->camera.translation[j]);
}

static int index_features(Model *model)
{
    const int count = fovea_scene_view_count(model->job->scene);
    const FoveaScenePoint *point = NULL;
    int total = 0;

    model->link_list = calloc(count, sizeof(Link));
    model->starts = calloc(count, sizeof(int));
    model->ends = calloc(count, sizeof(int));
    if (!model->link_list || !model->starts || !model->ends)
        return cli_fail("out of memory");
    while (fovea_scene_point(model->job->scene, model->given_points))
        model->given_points++;
    for (int view = 0; view < count; view++) {
        model->posed_views += view_of(model->job, view)->has_pose;
        if (!view_of(model->job, view)->point_count && !plan_of(model->job, view)->fault)
            add_link(model, view);
    }
    for (int p = 0; (point = point_of(model, p)); p++)
        for (int i = 0; i < point->view_count; i++)
            model->ends[point->views[i]]++;
    for (int view = 0; view < count; view++) {
        model->starts[view] = total;
        total += model->ends[view];
        model->ends[view] = model->starts[view];
    }
    if (!(model->features = calloc(total + 1, sizeof(int))))
        return cli_fail("out of memory");
    for (int p = 0; (point = point_of(model, p)); p++)
        for (int i = 0; i < point->view_count; i++)
            model->features[model->ends[point->views[i]]++] = p;
    return 0;
}

static void put_integer(FILE *file, uint64_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        fputc((uint8_t)(value >> 8 * i), file);
}

static void put_double(FILE *file, double value)
{
    put_integer(file, av_double2int(value), LONG);
}

static void put_cameras(const Model *model, FILE *file)
{
    put_integer(file, model->posed_views, LONG);
    for (int view = 0; view_of(model->job, view); view++) {
        const FoveaCamera *c = &plan_of(model->job, view)->camera;
        const double parameters[] = { c->fx, c->fy, c->cx + 0.5, c->cy + 0.5 };

        if (!view_of(model->job, view)->has_pose)
            continue;
        put_integer(file, view + 1, ID);
        put_integer(file, PINHOLE, ID);
        put_integer(file, c->width, LONG);
        put_integer(file, c->height, LONG);
        for (int i = 0; i < COUNT_OF(parameters); i++)
            put_double(file, parameters[i]);
    }
}

/*
 * Each row of `products` is the quaternion times four times one of its components. The row of the
 * largest component is the most precise.
 */
static void put_pose(FILE *file, const FoveaCamera *c)
{
    const double(*r)[3] = c->rotation;
    const double products[4][4] = {
        { 1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0],
          r[1][0] - r[0][1] },
        { r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0],
          r[0][2] + r[2][0] },
        { r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2],
          r[1][2] + r[2][1] },
        { r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1],
          1 - r[0][0] - r[1][1] + r[2][2] },
    };
    int best = 0;

    for (int i = 1; i < 4; i++)
        best = products[i][i] > products[best][best] ? i : best;
    for (int i = 0; i < 4; i++)
        put_double(file, products[best][i] / (2 * sqrt(products[best][best])));
    for (int i = 0; i < 3; i++)
        put_double(file, c->translation[i]);
}

static void put_feature(FILE *file, const FoveaCamera *c, const double *point)
{
    double in_camera[3];

    for (int i = 0; i < 3; i++)
        in_camera[i] = c->rotation[i][0] * point[0] + c->rotation[i][1] * point[1] +
                       c->rotation[i][2] * point[2] + c->translation[i];
    const double z = MAX(in_camera[2], 1e-9);

    put_double(file, c->fx * in_camera[0] / z + c->cx + 0.5);
    put_double(file, c->fy * in_camera[1] / z + c->cy + 0.5);
}

static void put_images(const Model *model, FILE *file)
{
    put_integer(file, model->posed_views, LONG);
    for (int view = 0; view_of(model->job, view); view++) {
        const FoveaCamera *c = &plan_of(model->job, view)->camera;
        const FoveaCamera local = origin_camera(model->job, view);

        if (!view_of(model->job, view)->has_pose)
            continue;
        put_integer(file, view + 1, ID);
        put_pose(file, &local);
        put_integer(file, view + 1, ID);
        fprintf(file, "%s%c", name_of(model->job, view), 0);
        put_integer(file, model->ends[view] - model->starts[view], LONG);
        for (int i = model->starts[view]; i < model->ends[view]; i++) {
            const FoveaScenePoint *point = point_of(model, model->features[i]);

            assert(point);
            put_feature(file, c, point->position);
            put_integer(file, model->features[i] + 1, LONG);
        }
    }
}

/*
 * A view's features are in the order of their points, so each observation is the view's next
 * feature. This overwrites `ends`.
 */
static void put_points(const Model *model, FILE *file)
{
    const FoveaScenePoint *point = NULL;

    memset(model->ends, 0, fovea_scene_view_count(model->job->scene) * sizeof(int));
    put_integer(file, model->given_points + model->links, LONG);
    for (int p = 0; (point = point_of(model, p)); p++) {
        int observations = 0;

        put_integer(file, p + 1, LONG);
        for (int i = 0; i < 3; i++)
            put_double(file, point->position[i] - model->job->origin[i]);
        for (int i = 0; i < 3; i++)
            put_integer(file, GRAY, BYTE);
        put_double(file, 0); /* reprojection error */
        for (int i = 0; i < point->view_count; i++)
            observations += view_of(model->job, point->views[i])->has_pose;
        put_integer(file, observations, LONG);
        for (int i = 0; i < point->view_count; i++) {
            if (!view_of(model->job, point->views[i])->has_pose)
                continue;
            put_integer(file, point->views[i] + 1, ID);
            put_integer(file, model->ends[point->views[i]]++, ID);
        }
    }
}

static void put_names(const Model *model, FILE *file)
{
    for (int view = 0; view_of(model->job, view); view++)
        if (view_of(model->job, view)->has_pose)
            fprintf(file, "%s\n", name_of(model->job, view));
}

/* COLMAP's fusion computes in single precision, so its model is moved to a nearby origin. */
static int write_origin(const Job *job)
{
    const Path path = path_of(job->out, "%sorigin.txt", job->workspace);
    Output output;

    if (!job->needs_doubles) {
        if (!is_foreign(job, path))
            unlink(path.text);
        return 0;
    }
    if (workspace_output(&output, job, path))
        return EXIT_BAD_INPUT;
    fprintf(output.file, "%.15g %.15g %.15g\n", job->origin[0], job->origin[1], job->origin[2]);
    if (!job->is_quiet)
        fprintf(stderr,
                "COLMAP's workspace '%s/%s' is in local coordinates. Add those in '%s' to its "
                "results\n",
                job->out, job->workspace, path.text);
    return output_close(&output, 0);
}

int colmap_write_model(const Job *job)
{
    static const struct {
        const char *name;
        void (*put)(const Model *, FILE *);
    } files[] = {
        { "stereo/fusion.cfg", put_names },
        { "sparse/cameras.bin", put_cameras },
        { "sparse/images.bin", put_images },
        { "sparse/points3D.bin", put_points },
    };
    Model model = { .job = job };
    int status = index_features(&model);

    for (int i = 0; i < (job->owns_workspace ? COUNT_OF(files) : 1) && !status; i++) {
        const Path path = path_of(job->out, "%s%s", i ? job->workspace : "", files[i].name);
        Output output;

        if (is_foreign(job, path) || (status = workspace_output(&output, job, path)))
            continue;
        files[i].put(&model, output.file);
        status = output_close(&output, 0);
    }
    free(model.link_list);
    free(model.starts);
    free(model.ends);
    free(model.features);
    return status || !job->owns_workspace ? status : write_origin(job);
}
