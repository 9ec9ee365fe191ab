/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_colmap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/mvdepth/mvdepth.h"
#include "cli/mvdepth/mvdepth_files.h"

#define MAP_HEADER "%d&%d&%d&"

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
    if (fovea_multiview_draw(job->multiview, view, map, &drawing) < 0 ||
        workspace_output(&output, job, view_path(job, view, file))) {
        free(planes);
        return EXIT_BAD_INPUT;
    }
    for (size_t i = 0; i < pixels * channels; i++)
        planes[i] = isnan(planes[i]) ? 0 : planes[i];
    fprintf(output.file, MAP_HEADER, c->width, c->height, channels);
    fwrite(planes, sizeof(float), pixels * channels, output.file);
    free(planes);
    return output_close(&output, 0);
}

int colmap_write_maps(const Job *job, int view, const FoveaDepthMap *map, int is_confirmed)
{
    if (write_map(job, view, map, is_confirmed ? FILE_CONFIRMED_NORMAL : FILE_NORMAL, 3))
        return EXIT_BAD_INPUT;
    return write_map(job, view, map, is_confirmed ? FILE_CONFIRMED_DEPTH : FILE_DEPTH, 1);
}

int colmap_has_confirmed_maps(const Job *job, int view)
{
    const FoveaViewPlan *plan = plan_of(job, view);
    struct stat files[VIEW_FILES], record;

    for (ViewFile file = FILE_DEPTH; file < VIEW_FILES; file++)
        if (stat(view_path(job, view, file).text, &files[file]))
            files[file] = (struct stat){ .st_size = -1 };
    const struct timespec written = files[FILE_CONFIRMED_DEPTH].st_mtim;

    for (int n = 0; n < plan->neighbour_count; n++)
        if (stat(view_path(job, plan->neighbours[n], FILE_RECORD).text, &record) ||
            record.st_mtim.tv_sec > written.tv_sec ||
            (record.st_mtim.tv_sec == written.tv_sec && record.st_mtim.tv_nsec > written.tv_nsec))
            return 0;
    return files[FILE_CONFIRMED_DEPTH].st_size == files[FILE_DEPTH].st_size &&
           files[FILE_CONFIRMED_NORMAL].st_size == files[FILE_NORMAL].st_size;
}
