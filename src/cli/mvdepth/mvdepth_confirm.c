/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_confirm.h"

#include <math.h>
#include <stdio.h>

#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"
#include "cli/mvdepth/mvdepth_colmap.h"
#include "cli/mvdepth/mvdepth_files.h"
#include "cli/mvdepth/mvdepth_record.h"

/*
 * points.ply is a preview. The maps are subsampled in x and y so that it comes from at most this
 * many pixels.
 */
#define MAX_PIXELS 8e6

/* The vertex count has a fixed width, so that it can be rewritten at the end. */
#define PLY_HEADER                                                                                 \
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
            const double relative[] = { z * (x - c->cx) / c->fx - c->translation[0],
                                        z * (y - c->cy) / c->fy - c->translation[1],
                                        z - c->translation[2] };
            float point[3];

            if (isnan(z))
                continue;
            for (int i = 0; i < 3; i++)
                point[i] =
                    (float)(c->rotation[0][i] * relative[0] + c->rotation[1][i] * relative[1] +
                            c->rotation[2][i] * relative[2]);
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
    int status = EXIT_BAD_INPUT;

    if (record_read(&own, job, view))
        goto end;
    for (int n = 0; n < plan->neighbour_count; n++) {
        if (record_read(&others[n], job, plan->neighbours[n]))
            goto end;
        depths[n] = others[n].map.depth;
    }
    if (fovea_multiview_confirm(job->multiview, view, &own.map, depths) < 0)
        goto end;
    if (!colmap_has_confirmed_maps(job, view) && colmap_write_maps(job, view, &own.map, 1))
        goto end;
    add_points(cloud, &plan->camera, &own);
    status = 0;
end:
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
    fprintf(cloud.output.file, PLY_HEADER, cloud.count);
    for (int view = 0; view_of(job, view) && !status; view++)
        status = view_of(job, view)->has_pose ? confirm_view(job, view, &cloud) : 0;
    fseek(cloud.output.file, 0, SEEK_SET);
    fprintf(cloud.output.file, PLY_HEADER, cloud.count);
    status = output_close(&cloud.output, status);
    if (!status && !job->is_quiet)
        fprintf(stderr, "%s has %ld points\n", cloud.output.path.text, cloud.count);
    return status;
}
