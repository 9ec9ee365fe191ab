/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * `fovea bench`: times each cell, and collects the results as JSON, from which the table is
 * printed.
 */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/cpu.h"
#include "cli/bench/bench_clip.h"
#include "cli/bench/bench_files.h"
#include "cli/bench/bench_fovea.h"
#include "cli/bench/bench_model.h"
#include "cli/bench/bench_options.h"
#include "cli/bench/bench_results.h"
#include "cli/bench/cell.h"
#include "cli/bench/drive.h"
#include "cli/bench/peers.h"
#include "cli/bench/workload.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/size.h"

enum {
    MAX_PIXELS_IN_C =
        640 * 360 /* slow metrics skip larger pictures in plain C, unless --cpu is given */
};

static const struct {
    const char *name;
    void (*time)(const char *program, const Cell *cell, Timing *timing);
} peers[PEER_KINDS] = {
    [PEER_LIBVMAF] = { "libvmaf", time_libvmaf },
    [PEER_FFMPEG] = { "ffmpeg", time_psnr_filter },
    [PEER_SSIMULACRA2] = { "ssimulacra2", time_ssimulacra2 },
    [PEER_LIBVMAF_CUDA] = { "libvmaf_cuda", time_libvmaf },
    [PEER_FFMPEG_LIBVMAF] = { "ffmpeg_libvmaf", time_ffmpeg_libvmaf },
    [PEER_ZIMG_LIBVMAF] = { "zimg_libvmaf", time_zimg_libvmaf },
};

static void prepare_command(const Cell *cell, Clip *clip, Timing *timing)
{
    int ret = 0;

    if (cell->place.backend != FOVEA_BACKEND_CPU || cell->place.level != fovea_cpu_best())
        snprintf(timing->reason, REASON_SIZE, "a command runs only at the best CPU level");
    else if ((ret = clip_encode_files(clip)) < 0)
        snprintf(timing->reason, REASON_SIZE, "libx264 cannot encode the clip: %s",
                 av_err2str(ret));
}

/* Fovea and the peer take turns, so that other load on the machine affects both. */
static json_t *measure(const Cell *cell, Clip *clip, const BenchOptions *options)
{
    const PeerKind peer = peer_of(cell->workload, &cell->place);
    const int has_peer = peer_is_available(options, peer);
    const int peer_runs = cell->workload->is_command ? 1 : renditions_of(cell);
    const Size size = cell->clip->size;
    Timing ours[BENCH_RUNS] = { { .ms = 0 } }, theirs[BENCH_RUNS] = { { .ms = 0 } };

    if (cell->place.level == FOVEA_CPU_C && !options->levels_are_given &&
        cell->workload->is_slow_in_c && size.width * size.height > MAX_PIXELS_IN_C)
        snprintf(ours->reason, REASON_SIZE, "it would take minutes; ask for it with --cpu c");
    if (cell->workload->is_command)
        prepare_command(cell, clip, ours);
    if (has_peer && cell->place.backend == FOVEA_BACKEND_CPU && cell->threads > 1)
        snprintf(theirs->reason, REASON_SIZE, "%s is timed on one thread only", peers[peer].name);
    for (int i = 0; i < BENCH_RUNS && !ours[0].reason[0]; i++) {
        time_fovea(cell, &ours[i]);
        for (int r = 0; r < peer_runs && has_peer; r++) {
            const double earlier = theirs[i].ms;

            if (ours[0].reason[0] || theirs[0].reason[0] || theirs[i].reason[0])
                break;
            peers[peer].time(options->programs[peer], cell, &theirs[i]);
            theirs[i].ms += earlier;
        }
    }

    json_t *result = json_pack("{s:i, s:i, s:i, s:s, s:s, s:i}", "width", size.width, "height",
                               size.height, "depth", cell->clip->depth, "cpu", cell->place.name,
                               "metric", cell->workload->name, "threads", cell->threads);
    json_object_update_new(result, bench_summarise(ours));
    if (cell->workload->is_stereo)
        json_object_set_new(result, "disparities", json_integer(cell->disparities));
    if (*ours->device)
        json_object_set_new(result, "device", json_text(ours->device));
    if (has_peer && !ours[0].reason[0]) {
        json_t *other = bench_summarise(theirs);
        const double ratio = bench_ms(other) / bench_ms(result);

        json_object_set_new(result, "peer", json_string(peers[peer].name));
        json_object_set_new(result, peers[peer].name, other);
        if (isfinite(ratio))
            json_object_set_new(result, "ratio", json_real(ratio));
    }
    return result;
}

/* SSIMULACRA 2's reference tool takes only RGB, so on the CPU that metric gets an RGB clip. */
static ClipKind clip_kind(const Workload *workload, const Place *place)
{
    if (workload->is_stereo)
        return CLIP_STEREO;
    return peer_of(workload, place) == PEER_SSIMULACRA2 ? CLIP_RGB : workload->clip;
}

/*
 * The input for the cells of one size. With a drive only the LiDAR workloads run, and without one
 * all the others.
 */
typedef struct CellInput {
    Size size;
    Clip clips[CLIP_KINDS];
    const Drive *drive;
} CellInput;

static int run_place(const BenchOptions *options, CellInput *input, Place place,
                     BenchResults *results)
{
    for (int w = 0; w < options->workload_count; w++) {
        const Workload *workload = options->workloads[w];
        const ClipKind kind = clip_kind(workload, &place);
        Clip *clip = &input->clips[kind];

        if (workload->is_lidar != (input->drive != NULL))
            continue;
        if (input->drive)
            *clip = (Clip){ input->size, .depth = 32 };
        else if (!clip->count && clip_load(clip, options, input->size, kind))
            return EXIT_BAD_INPUT;
        if (workload->is_ladder && !workload->is_command && clip_add_rungs(clip))
            return EXIT_BAD_INPUT;
        for (int t = 0; t < options->thread_count; t++) {
            const Cell cell = {
                clip,         workload,          place, options->threads[t], options->disparities,
                input->drive, options->hdr_model
            };

            if (bench_results_add(results, measure(&cell, clip, options)))
                return EXIT_BAD_INPUT;
        }
    }
    return 0;
}

static int run_places(const BenchOptions *options, CellInput input, BenchResults *results)
{
    int status = 0;

    for (const Place *b = options->backends;
         b < options->backends + options->backend_count && !status; b++) {
        if (b->backend != FOVEA_BACKEND_CPU)
            status = run_place(options, &input, *b, results);
        for (int l = 0; b->backend == FOVEA_BACKEND_CPU && l < options->level_count && !status; l++)
            status = run_place(
                options, &input,
                (Place){ .level = options->levels[l], .name = fovea_cpu_name(options->levels[l]) },
                results);
    }
    for (int kind = 0; kind < CLIP_KINDS; kind++)
        clip_free(&input.clips[kind]);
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
    if ((status = bench_results_open(&results, &options)))
        goto end;
    if (options.model) {
        status = bench_model(&options, &results);
        goto end;
    }
    for (int w = 0; w < options.workload_count && !drive.count; w++)
        if (options.workloads[w]->is_lidar && (status = drive_load(&drive, options.drive)))
            goto end;
    for (int s = 0; s < options.size_count; s++)
        if ((status = run_places(&options, (CellInput){ .size = options.sizes[s] }, &results)))
            goto end;
    if (drive.count)
        status = run_places(
            &options,
            (CellInput){ { drive.calibration.width, drive.calibration.height }, .drive = &drive },
            &results);
end:
    drive_free(&drive);
    return bench_results_close(&results, status);
}
