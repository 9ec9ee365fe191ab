/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_origin.h"

#include <float.h>
#include <math.h>

/* Floats suffice while their spacing is under this fraction of a pixel's footprint. */
#define MAX_ROUNDING 0.05

void origin_choose(Job *job)
{
    const double depth = fovea_multiview_info(job->multiview)->min_depth;
    const double unit = pow(10, floor(log10(depth))); /* the origin is a round number of these */
    double sum[3] = { 0 };
    int count = 0;

    for (int view = 0; view_of(job, view); view++) {
        const FoveaCamera *c = &view_of(job, view)->camera;

        if (plan_of(job, view)->fault)
            continue;
        count++;
        for (int i = 0; i < 3; i++) {
            const double centre =
                -(c->rotation[0][i] * c->translation[0] + c->rotation[1][i] * c->translation[1] +
                  c->rotation[2][i] * c->translation[2]);

            sum[i] += centre;
            job->needs_doubles |= fabs(centre) * FLT_EPSILON > MAX_ROUNDING * depth / c->fx;
        }
    }
    for (int i = 0; i < 3 && job->needs_doubles; i++)
        job->origin[i] =
            round(sum[i] / count / unit) * unit + 0; /* adding 0 removes a sign of -0 */
}

FoveaCamera origin_camera(const Job *job, int view)
{
    FoveaCamera c = plan_of(job, view)->camera;

    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            c.translation[i] += c.rotation[i][j] * job->origin[j];
    return c;
}
