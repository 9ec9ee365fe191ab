/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times libvmaf's vmaf program on the benchmark's frames. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/common.h>

#include "cli/bench/bench_clip.h"
#include "cli/bench/bench_program.h"
#include "cli/bench/cell.h"
#include "cli/bench/peers.h"
#include "cli/bench/workload.h"
#include "cli/common/errors.h"

int libvmaf_version(const char *program, char *version, size_t size)
{
    const ProgramResult result =
        program_run(&(Command){ .argv = { (char *)program, "--version" } });

    snprintf(version, size, "%s", result.first_line);
    if (result.status < 0)
        return cli_fail("cannot run '%s': %s", program, result.first_line);
    return result.status ? cli_fail("'%s --version' failed; is it libvmaf's vmaf program?", program)
                         : 0;
}

static void write_frame(FILE *file, const AVFrame *frame, int depth)
{
    for (int plane = 0; plane < 3; plane++) {
        const int shift = plane > 0;
        for (ptrdiff_t y = 0; y < AV_CEIL_RSHIFT(frame->height, shift); y++)
            fwrite(frame->data[plane] + y * frame->linesize[plane], depth > 8 ? 2 : 1,
                   AV_CEIL_RSHIFT(frame->width, shift), file);
    }
}

/* The program, and the clip as temporary raw files. */
typedef struct Peer {
    const char *program;
    FILE *raw[SIDES];
} Peer;

static int write_clip(Peer *peer, const Clip *clip)
{
    for (int side = 0; side < SIDES; side++) {
        FILE *file = peer->raw[side] = tmpfile();

        for (int i = 0; file && i < clip->count; i++)
            write_frame(file, clip->frames[side][i], clip->depth);
        if (!file || fflush(file) || ferror(file))
            return 0;
    }
    return 1;
}

static void add_work(Command *command, const Cell *cell, int only_read)
{
    const Workload *workload = cell->workload;

    if (!only_read && workload->clip == CLIP_HDR) {
        ADD_ARGUMENT(command, "--model=path=%s:name=vmaf", cell->hdr_model);
        return;
    }
    if (only_read || !workload->models[0])
        ADD_ARGUMENT(command, "--no_prediction");
    if (!only_read && !workload->models[0])
        ADD_ARGUMENT(command, "--feature=%s", workload->feature);
    for (int m = 0; !only_read && workload->models[m]; m++)
        ADD_ARGUMENT(command, "--model=version=%s:name=%s", workload->models[m],
                     m ? workload->models[m] : "vmaf");
}

static void build_command(Command *command, const Peer *peer, const Cell *cell, FILE *log,
                          int frames)
{
    /* Masks of the instruction sets that libvmaf must not use. */
    static const int masks[] = {
        [FOVEA_CPU_C] = 63,   [FOVEA_CPU_AVX2] = 48,    [FOVEA_CPU_AVX512] = 0,
        [FOVEA_CPU_NEON] = 0, [FOVEA_CPU_AVX512BW] = 0, [FOVEA_CPU_AVXVNNI] = 48,
    };

    command->argv[0] = (char *)peer->program;
    ADD_ARGUMENT(command, "--reference=/dev/fd/%d", fileno(peer->raw[SIDE_SOURCE]));
    ADD_ARGUMENT(command, "--distorted=/dev/fd/%d", fileno(peer->raw[SIDE_ENCODE]));
    ADD_ARGUMENT(command, "--output=/dev/fd/%d", fileno(log));
    ADD_ARGUMENT(command, "--width=%d", cell->clip->size.width);
    ADD_ARGUMENT(command, "--height=%d", cell->clip->size.height);
    ADD_ARGUMENT(command, "--bitdepth=%d", cell->clip->depth);
    ADD_ARGUMENT(command, "--pixel_format=420");
    ADD_ARGUMENT(command, "--cpumask=%d", masks[cell->place.level]);
    if (cell->place.backend == FOVEA_BACKEND_CUDA)
        ADD_ARGUMENT(command, "--gpumask=0");
    ADD_ARGUMENT(command, "--frame_cnt=%d", frames);
    ADD_ARGUMENT(command, "--json");
    ADD_ARGUMENT(command, "--quiet");
}

static void read_score(FILE *log, const char *series, Timing *timing)
{
    json_t *root = json_loadf(log, 0, NULL);

    if (json_unpack(root, "{s{s{sF}}}", "pooled_metrics", series, "mean", &timing->score))
        snprintf(timing->reason, REASON_SIZE, "libvmaf's log has no %s", series);
    json_decref(root);
}

/*
 * Returns the milliseconds of one run of the program. Unless `only_read` is set, stores its score
 * in `timing`.
 */
static double time_run(const Peer *peer, const Cell *cell, int frames, int only_read,
                       Timing *timing)
{
    FILE *log = tmpfile();
    Command command = { .count = 0 };

    if (!log) {
        snprintf(timing->reason, REASON_SIZE, "no temporary file: %s", strerror(errno));
        return 0;
    }
    build_command(&command, peer, cell, log, frames);
    add_work(&command, cell, only_read);
    const ProgramResult result = program_run(&command);
    if (result.status || strstr(result.first_line, "using CPU"))
        snprintf(timing->reason, REASON_SIZE, "libvmaf failed: %s", result.first_line);
    else if (!only_read)
        read_score(log, cell->workload->series, timing);
    fclose(log);
    return result.ms;
}

/*
 * The program cannot take frames from memory. So a run of one frame is subtracted for its start-up,
 * and runs that compute nothing are subtracted for its reading.
 */
void time_libvmaf(const char *program, const Cell *cell, Timing *timing)
{
    const Clip *clip = cell->clip;
    Peer peer = { .program = program };
    double ms[2] = { 0 };

    if (clip->size.width % 2 || clip->size.height % 2) {
        snprintf(timing->reason, REASON_SIZE, "libvmaf's program misreads 4:2:0 of odd size");
        return;
    }
    if (!write_clip(&peer, clip))
        snprintf(timing->reason, REASON_SIZE, "cannot write a temporary file: %s", strerror(errno));
    for (int only_read = 0; only_read < 2 && !timing->reason[0]; only_read++) {
        const double first = time_run(&peer, cell, 1, only_read, timing);
        ms[only_read] = time_run(&peer, cell, clip->count, only_read, timing) - first;
    }
    timing->ms = (ms[0] - ms[1]) / (clip->count - 1);
    for (int side = 0; side < SIDES; side++)
        if (peer.raw[side])
            fclose(peer.raw[side]);
}
