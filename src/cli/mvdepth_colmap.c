/* What colmap stereo_fusion reads. */
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/mvdepth.h"

/* ---- Maps: a head, and then planes of floats with 0 for unknown ---- */

#define MAP_HEAD "%d&%d&%d&"

static int write_map(const Job *job, int view, const FoveaDepthMap *map, ViewFile file,
                     int channels)
{
    const FoveaCamera *c = &plan_of(job, view)->camera;
    const size_t pixels = pixels_of(job, view);
    float *planes = calloc(pixels * channels, sizeof(float));
    FoveaMultiviewDrawing drawing = { FOVEA_MULTIVIEW_DRAWING_INIT,
                                      .output = channels > 1 ? FOVEA_MULTIVIEW_CAMERA_NORMAL
                                                             : FOVEA_MULTIVIEW_DEPTH };
    Output output;

    if (!planes)
        return cli_fail("out of memory");
    for (int i = 0; i < channels; i++) {
        drawing.data[i] = planes + i * pixels;
        drawing.stride[i] = c->width * (ptrdiff_t)sizeof(float);
    }
    int status = fovea_multiview_draw(job->multiview, view, map, &drawing) < 0
                     ? EXIT_BAD_INPUT
                     : output_open(&output, job, view_path(job, view, file));

    if (!status) {
        for (size_t i = 0; i < pixels * channels; i++)
            planes[i] = isnan(planes[i]) ? 0 : planes[i];
        fprintf(output.file, MAP_HEAD, c->width, c->height, channels);
        fwrite(planes, sizeof(float), pixels * channels, output.file);
        status = output_close(&output, 0);
    }
    free(planes);
    return status;
}

int colmap_write_maps(const Job *job, int view, const FoveaDepthMap *map, int is_confirmed)
{
    const int status =
        write_map(job, view, map, is_confirmed ? FILE_CONFIRMED_NORMAL : FILE_NORMAL, 3);

    return status ? status
                  : write_map(job, view, map, is_confirmed ? FILE_CONFIRMED_DEPTH : FILE_DEPTH, 1);
}

/* They must be whole, and no older than the neighbours' records. */
int colmap_has_confirmed_maps(const Job *job, int view)
{
    const FoveaViewPlan *plan = plan_of(job, view);
    struct stat files[VIEW_FILES], record;

    for (ViewFile file = FILE_DEPTH; file < VIEW_FILES; file++)
        if (stat(view_path(job, view, file).text, &files[file]))
            files[file] = (struct stat){ .st_size = -1 };
    const struct timespec made = files[FILE_CONFIRMED_DEPTH].st_mtim;

    for (int n = 0; n < plan->neighbour_count; n++)
        if (stat(view_path(job, plan->neighbours[n], FILE_RECORD).text, &record) ||
            record.st_mtim.tv_sec > made.tv_sec ||
            (record.st_mtim.tv_sec == made.tv_sec && record.st_mtim.tv_nsec > made.tv_nsec))
            return 0;
    return files[FILE_CONFIRMED_DEPTH].st_size == files[FILE_DEPTH].st_size &&
           files[FILE_CONFIRMED_NORMAL].st_size == files[FILE_NORMAL].st_size;
}

/* ---- The model, with the maps' cameras. Views and points are numbered from 1 in their order. ----
 */

static int print_cameras(const Job *job, FILE *file)
{
    for (int view = 0; view_of(job, view); view++) {
        const FoveaCamera *c = &plan_of(job, view)->camera;

        if (view_of(job, view)->has_pose)
            fprintf(file, "%d PINHOLE %d %d %.17g %.17g %.17g %.17g\n", view + 1, c->width,
                    c->height, c->fx, c->fy, c->cx + 0.5, c->cy + 0.5);
    }
    return 0;
}

/* Each row of `products` is the quaternion times four of one of its parts. The largest is the most
 * exact. */
static void print_pose(FILE *file, const FoveaCamera *c)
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
        fprintf(file, " %.17g", products[best][i] / (2 * sqrt(products[best][best])));
    for (int i = 0; i < 3; i++)
        fprintf(file, " %.17g", c->translation[i]);
}

static void print_feature(FILE *file, const FoveaCamera *c, const double *point)
{
    double seen[3];

    for (int i = 0; i < 3; i++)
        seen[i] = c->rotation[i][0] * point[0] + c->rotation[i][1] * point[1] +
                  c->rotation[i][2] * point[2] + c->translation[i];
    const double z = MAX(seen[2], 1e-9);

    fprintf(file, "%.2f %.2f", c->fx * seen[0] / z + c->cx + 0.5,
            c->fy * seen[1] / z + c->cy + 0.5);
}

static int print_images(const Job *job, FILE *file)
{
    for (int view = 0; view_of(job, view); view++) {
        const FoveaSceneView *given = view_of(job, view);

        if (!given->has_pose)
            continue;
        fprintf(file, "%d", view + 1);
        print_pose(file, &given->camera);
        fprintf(file, " %d %s\n", view + 1, name_of(job, view));
        for (int i = 0; i < given->point_count; i++) {
            print_feature(file, &plan_of(job, view)->camera,
                          fovea_scene_point(job->scene, given->points[i])->position);
            fprintf(file, " %d%s", given->points[i] + 1, i + 1 < given->point_count ? " " : "");
        }
        fputs("\n", file);
    }
    return 0;
}

/* A view's points are in their order, so each sighting is its next feature. */
static int print_points(const Job *job, FILE *file)
{
    int *features = calloc(fovea_scene_view_count(job->scene), sizeof(*features));
    const FoveaScenePoint *point = NULL;

    if (!features)
        return cli_fail("out of memory");
    for (int p = 0; (point = fovea_scene_point(job->scene, p)); p++) {
        fprintf(file, "%d %.17g %.17g %.17g 128 128 128 0", p + 1, point->position[0],
                point->position[1], point->position[2]);
        for (int i = 0; i < point->view_count; i++)
            if (view_of(job, point->views[i])->has_pose)
                fprintf(file, " %d %d", point->views[i] + 1, features[point->views[i]]++);
        fputs("\n", file);
    }
    free(features);
    return 0;
}

static int print_names(const Job *job, FILE *file)
{
    for (int view = 0; view_of(job, view); view++)
        if (view_of(job, view)->has_pose)
            fprintf(file, "%s\n", name_of(job, view));
    return 0;
}

int colmap_write_model(const Job *job)
{
    static const struct {
        const char *name;
        int (*print)(const Job *, FILE *);
    } files[] = {
        { "stereo/fusion.cfg", print_names },
        { "sparse/cameras.txt", print_cameras },
        { "sparse/images.txt", print_images },
        { "sparse/points3D.txt", print_points },
    };
    int status = 0;

    for (int i = 0; i < (job->owns_workspace ? COUNT_OF(files) : 1) && !status; i++) {
        Output output;

        status = output_open(&output, job, path_of(job->out, "%s", files[i].name));
        status = status ? status : output_close(&output, files[i].print(job, output.file));
    }
    return status;
}
