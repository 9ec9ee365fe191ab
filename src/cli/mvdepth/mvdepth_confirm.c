/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_confirm.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"
#include "cli/mvdepth/mvdepth_colmap.h"
#include "cli/mvdepth/mvdepth_files.h"
#include "cli/mvdepth/mvdepth_record.h"

static int confirm_map(const Job *job, int view, const FoveaDepthMap *map,
                       const float *const *others, Confirmation *result)
{
    double matched = 0, confirmed = 0;
    FoveaRange range;

    if (fovea_multiview_measure(job->multiview, view, map, &matched, &range) < 0 ||
        fovea_multiview_confirm(job->multiview, view, map, others) < 0 ||
        fovea_multiview_measure(job->multiview, view, map, &confirmed, &range) < 0)
        return EXIT_BAD_INPUT;
    if (matched > 0)
        result->best_share = fmax(result->best_share, confirmed / matched);
    return 0;
}

static int confirm_view(const Job *job, int view, FoveaFusion *fusion, Confirmation *result)
{
    const FoveaViewPlan *plan = plan_of(job, view);
    Record own = { .rgb = NULL }, others[FOVEA_MAX_NEIGHBOURS] = { { .rgb = NULL } };
    const float *depths[FOVEA_MAX_NEIGHBOURS];
    int status = EXIT_BAD_INPUT, added = 0;

    if (record_read(&own, job, view))
        goto end;
    for (int n = 0; n < plan->neighbour_count; n++) {
        if (record_read(&others[n], job, plan->neighbours[n]))
            goto end;
        depths[n] = others[n].map.depth;
    }
    if (confirm_map(job, view, &own.map, depths, result))
        goto end;
    if (!colmap_has_confirmed_maps(job, view) && colmap_write_maps(job, view, &own.map, 1))
        goto end;
    added = fovea_fusion_add(fusion, view, &own.map, own.rgb, depths);
    if (added < 0)
        goto end;
    result->points += added;
    status = 0;
end:
    for (int n = 0; n < plan->neighbour_count; n++)
        record_free(&others[n]);
    record_free(&own);
    return status;
}

/* The file has no name. It is in OUT, since the system's temporary folder may be held in memory. */
static FILE *open_scratch(const Job *job)
{
    Path path = path_of(job->out, "fovea/scratch.XXXXXX");
    const int descriptor = mkstemp(path.text);

    if (descriptor < 0)
        return NULL;
    unlink(path.text);
    FILE *file = fdopen(descriptor, "w+b");

    if (!file)
        close(descriptor);
    return file;
}

static int write_cloud(const Job *job, FILE *file, Confirmation *result)
{
    const FoveaFusionParams params = { FOVEA_FUSION_PARAMS_INIT, job->multiview, file,
                                       FOVEA_PLY_NORMALS |
                                           (job->needs_doubles ? FOVEA_PLY_DOUBLE : 0),
                                       .scratch = open_scratch(job) };
    FoveaFusion *fusion = NULL;

    if (!params.scratch)
        return cli_fail("cannot write in '%s': %s", job->out, strerror(errno));
    int status = fovea_fusion_open(&fusion, &params) < 0 ? EXIT_BAD_INPUT : 0;

    fovea_ply_write_header(file, params.ply_flags, 0);
    for (int view = 0; view_of(job, view) && !status; view++)
        status = view_of(job, view)->has_pose ? confirm_view(job, view, fusion, result) : 0;
    if (!status && fseek(file, 0, SEEK_SET))
        status = cli_fail("cannot write the point cloud in '%s': %s", job->out, strerror(errno));
    fovea_ply_write_header(file, params.ply_flags, result->points);
    fovea_fusion_close(&fusion);
    fclose(params.scratch);
    return status;
}

int confirm_views(const Job *job, Confirmation *result)
{
    Output output;

    *result = (Confirmation){ .best_share = NAN };
    if (workspace_output(&output, job, path_of(job->out, "points.ply")))
        return EXIT_BAD_INPUT;
    if (!job->is_quiet)
        fputs("Checking the views against each other, and fusing them\n", stderr);
    const int status = output_close(&output, write_cloud(job, output.file, result));

    if (!status && !job->is_quiet)
        fprintf(stderr, "%s has %" PRIu64 " points\n", output.path.text, result->points);
    return status;
}

int confirmation_check(const Confirmation *result)
{
    if (isnan(result->best_share))
        return cli_fail("no view has a measured depth. The photographs may be blank, or their "
                        "masks all black");
    if (result->best_share < FOVEA_MIN_CONFIRMED_SHARE)
        return cli_fail(
            "the views do not agree: at most %.1f%% of any view's depths are confirmed. "
            "Check the depth range, the poses and their axes, and that these are the "
            "calibrated photographs. If the subject is very small, mask the rest",
            100 * result->best_share);
    return 0;
}
