/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * `fovea bench`: times each cell, and gathers the results as JSON, from which the table is printed.
 */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/stats.h"
#include "cli/bench/bench_clip.h"
#include "cli/bench/bench_fovea.h"
#include "cli/bench/bench_options.h"
#include "cli/bench/bench_results.h"
#include "cli/bench/cell.h"
#include "cli/bench/drive.h"
#include "cli/bench/peers.h"
#include "cli/bench/workload.h"
#include "cli/common/commands.h"
#include "cli/common/json.h"
#include "cli/common/size.h"

enum {
    MAX_SAMPLES_IN_C = 640 * 360 /* for the slow metrics, unless plain C is asked for */
};

static json_t *summarise(const Timing *runs)
{
    double sorted[BENCH_RUNS];

    for (int i = 0; i < BENCH_RUNS; i++) {
        if (runs[i].reason[0])
            return json_pack("{s:o}", "skipped", json_text(runs[i].reason));
        sorted[i] = runs[i].ms;
    }
    fovea_sort(sorted, BENCH_RUNS);
    if (sorted[BENCH_RUNS / 2] <= 0)
        return json_pack("{s:s}", "skipped",
                         "too quick to tell from its reading; use more --frames");
    return json_pack("{s:f, s:[fff], s:f}", "ms_per_frame", sorted[BENCH_RUNS / 2], "runs",
                     runs[0].ms, runs[1].ms, runs[2].ms, "score", runs[0].score);
}

static const struct {
    const char *name;
    void (*time)(const char *program, const Cell *cell, Timing *timing);
} peers[PEER_KINDS] = {
    [PEER_LIBVMAF] = { "libvmaf", time_libvmaf },
    [PEER_FFMPEG] = { "ffmpeg", time_psnr_filter },
    [PEER_SSIMULACRA2] = { "ssimulacra2", time_ssimulacra2 },
    [PEER_LIBVMAF_CUDA] = { "libvmaf_cuda", time_libvmaf },
};

/* The two take turns, so that a busy spell of the machine falls on both. */
static json_t *measure(const Cell *cell, const BenchOptions *o)
{
    const PeerKind peer = peer_of(cell->workload, &cell->place);
    const int has_peer = peer_is_at_hand(o, peer);
    const Size size = cell->clip->size;
    Timing ours[BENCH_RUNS] = { { .ms = 0 } }, theirs[BENCH_RUNS] = { { .ms = 0 } };

    if (cell->place.level == FOVEA_CPU_C && !o->levels_are_given && cell->workload->is_slow_in_c &&
        size.width * size.height > MAX_SAMPLES_IN_C)
        snprintf(ours->reason, REASON_SIZE, "it would take minutes; ask for it with --cpu c");
    if (has_peer && cell->place.backend == FOVEA_BACKEND_CPU && cell->threads > 1)
        snprintf(theirs->reason, REASON_SIZE, "%s is timed on one thread only", peers[peer].name);
    for (int i = 0; i < BENCH_RUNS && !ours[0].reason[0]; i++) {
        time_fovea(cell, &ours[i]);
        for (int r = 0; r < renditions_of(cell) && has_peer; r++) {
            const double earlier = theirs[i].ms;

            if (ours[0].reason[0] || theirs[0].reason[0] || theirs[i].reason[0])
                break;
            peers[peer].time(o->programs[peer], cell, &theirs[i]);
            theirs[i].ms += earlier;
        }
    }

    json_t *result = json_pack("{s:i, s:i, s:i, s:s, s:s, s:i}", "width", size.width, "height",
                               size.height, "depth", cell->clip->depth, "cpu", cell->place.name,
                               "metric", cell->workload->name, "threads", cell->threads);
    json_object_update_new(result, summarise(ours));
    if (cell->workload->is_stereo)
        json_object_set_new(result, "disparities", json_integer(cell->disparities));
    if (*ours->device)
        json_object_set_new(result, "device", json_text(ours->device));
    if (has_peer && !ours[0].reason[0]) {
        json_t *other = summarise(theirs);
        const double ratio = bench_ms(other) / bench_ms(result);

        json_object_set_new(result, "peer", json_string(peers[peer].name));
        json_object_set_new(result, peers[peer].name, other);
        if (isfinite(ratio))
            json_object_set_new(result, "ratio", json_real(ratio));
    }
    return result;
}

/* SSIMULACRA 2's reference tool takes only RGB, so on the CPU that metric has a clip of its own. */
static ClipKind clip_kind(const Workload *workload, const Place *place)
{
    if (workload->is_stereo)
        return CLIP_STEREO;
    return peer_of(workload, place) == PEER_SSIMULACRA2 ? CLIP_RGB : CLIP_YUV;
}

/*
 * What the cells of one size are timed on. With a drive they are the LiDAR's, and otherwise all
 * others.
 */
typedef struct Material {
    Size size;
    Clip clips[CLIP_KINDS];
    const Drive *drive;
} Material;

static int run_place(const BenchOptions *o, Material *m, Place place, BenchResults *results)
{
    int status = 0;

    for (int w = 0; w < o->workload_count && !status; w++) {
        const ClipKind kind = clip_kind(o->workloads[w], &place);
        Clip *clip = &m->clips[kind];

        if (o->workloads[w]->is_lidar != (m->drive != NULL))
            continue;
        if (m->drive)
            *clip = (Clip){ m->size, .depth = 32 };
        else if (!clip->count)
            status = clip_load(clip, o, m->size, kind);
        if (!status && o->workloads[w]->is_ladder)
            status = clip_add_rungs(clip);
        for (int t = 0; t < o->thread_count && !status; t++) {
            const Cell cell = { clip,          o->workloads[w], place,
                                o->threads[t], o->disparities,  m->drive };
            status = bench_results_add(results, measure(&cell, o));
        }
    }
    return status;
}

static int run_places(const BenchOptions *o, Material m, BenchResults *results)
{
    int status = 0;

    for (const Place *b = o->backends; b < o->backends + o->backend_count && !status; b++) {
        if (b->backend != FOVEA_BACKEND_CPU)
            status = run_place(o, &m, *b, results);
        for (int l = 0; b->backend == FOVEA_BACKEND_CPU && l < o->level_count && !status; l++)
            status = run_place(
                o, &m, (Place){ .level = o->levels[l], .name = fovea_cpu_name(o->levels[l]) },
                results);
    }
    for (int kind = 0; kind < CLIP_KINDS; kind++)
        clip_free(&m.clips[kind]);
    return status;
}

int bench_main(int argc, char **argv)
{
    BenchOptions options;
    BenchResults results = { .root = NULL };
    Drive drive = { .count = 0 };
    int status = bench_parse_options(&options, argc, argv);

    if (status)
        return status;
    status = bench_results_open(&results, &options);
    for (int w = 0; w < options.workload_count && !status && !drive.count; w++)
        status = options.workloads[w]->is_lidar ? drive_load(&drive, options.drive) : 0;
    for (int s = 0; s < options.size_count && !status; s++)
        status = run_places(&options, (Material){ .size = options.sizes[s] }, &results);
    if (!status && drive.count)
        status = run_places(
            &options,
            (Material){ { drive.calibration.width, drive.calibration.height }, .drive = &drive },
            &results);
    drive_free(&drive);
    return bench_results_close(&results, status);
}
