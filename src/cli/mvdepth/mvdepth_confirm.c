/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The check between views, and the cloud of what passes it. */
#include <math.h>
#include <stdio.h>

#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"

/* A cloud to look at takes one pixel in so many each way that it comes from no more than this. */
#define MAX_PIXELS 8e6

/* The count is written again at the end, in the same width. */
#define PLY_HEAD                                                                                   \
    "ply\nformat binary_little_endian 1.0\nelement vertex %-10ld\nproperty float x\nproperty "     \
    "float y\nproperty float z\nproperty uchar red\nproperty uchar green\nproperty uchar "         \
    "blue\nend_header\n"

typedef struct Cloud {
    Output output;
    int spacing;
    long count;
} Cloud;

static void add_points(Cloud *cloud, const FoveaCamera *c, const Record *record)
{
    for (int y = 0; y < c->height; y += cloud->spacing) {
        for (int x = 0; x < c->width; x += cloud->spacing) {
            const double z = record->map.depth[y * c->width + x];
            const double seen[] = { z * (x - c->cx) / c->fx - c->translation[0],
                                    z * (y - c->cy) / c->fy - c->translation[1],
                                    z - c->translation[2] };
            float point[3];

            if (isnan(z))
                continue;
            for (int i = 0; i < 3; i++)
                point[i] = (float)(c->rotation[0][i] * seen[0] + c->rotation[1][i] * seen[1] +
                                   c->rotation[2][i] * seen[2]);
            fwrite(point, sizeof(point), 1, cloud->output.file);
            fwrite(record->rgb + 3 * (y * c->width + x), 3, 1, cloud->output.file);
            cloud->count++;
        }
    }
}

static int confirm_view(const Job *job, int view, Cloud *cloud)
{
    const FoveaViewPlan *plan = plan_of(job, view);
    Record own = { .rgb = NULL }, others[FOVEA_MAX_NEIGHBOURS] = { { .rgb = NULL } };
    const float *depths[FOVEA_MAX_NEIGHBOURS];
    int status = record_read(&own, job, view);

    for (int n = 0; n < plan->neighbour_count && !status; n++) {
        status = record_read(&others[n], job, plan->neighbours[n]);
        depths[n] = others[n].map.depth;
    }
    if (!status && fovea_multiview_confirm(job->multiview, view, &own.map, depths) < 0)
        status = EXIT_BAD_INPUT;
    if (!status && !colmap_has_confirmed_maps(job, view))
        status = colmap_write_maps(job, view, &own.map, 1);
    if (!status)
        add_points(cloud, &plan->camera, &own);
    for (int n = 0; n < plan->neighbour_count; n++)
        record_free(&others[n]);
    record_free(&own);
    return status;
}

int confirm_views(const Job *job)
{
    Cloud cloud = { .count = 0 };
    double pixels = 0;
    int status = workspace_output(&cloud.output, job, path_of(job->out, "points.ply"));

    if (status)
        return status;
    if (!job->is_quiet)
        fputs("Checking the views against each other\n", stderr);
    for (int view = 0; view_of(job, view); view++)
        pixels += view_of(job, view)->has_pose ? (double)pixels_of(job, view) : 0;
    cloud.spacing = (int)ceil(sqrt(pixels / MAX_PIXELS));
    fprintf(cloud.output.file, PLY_HEAD, cloud.count);
    for (int view = 0; view_of(job, view) && !status; view++)
        status = view_of(job, view)->has_pose ? confirm_view(job, view, &cloud) : 0;
    fseek(cloud.output.file, 0, SEEK_SET);
    fprintf(cloud.output.file, PLY_HEAD, cloud.count);
    status = output_close(&cloud.output, status);
    if (!status && !job->is_quiet)
        fprintf(stderr, "%s has %ld points\n", cloud.output.path.text, cloud.count);
    return status;
}
