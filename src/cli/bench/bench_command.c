/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the CPU time of whole commands on H.264 files: fovea compare, and FFmpeg with libvmaf.
 */
#include <math.h>
#include <stdio.h>

#include "cli/bench/bench_fovea.h"
#include "cli/bench/bench_program.h"
#include "cli/bench/cell.h"
#include "cli/bench/peers.h"
#include "cli/common/text.h"

/* Runs a command that prints its score after `label`, and adds its time. */
static void time_command(const Command *command, const char *label, const Cell *cell,
                         Timing *timing)
{
    const ProgramResult result = program_run_for(command, label);

    if (result.status || isnan(result.value))
        snprintf(timing->reason, REASON_SIZE, "%s failed: %s", command->argv[0], result.first_line);
    if (timing->ms == 0)
        timing->score = result.value;
    timing->ms += result.cpu_ms / cell->clip->count;
}

void time_compare(const Cell *cell, Timing *timing)
{
    Command command = { .argv = { "/proc/self/exe" } };

    ADD_ARGUMENT(&command, "compare");
    ADD_ARGUMENT(&command, "--threads=%d", cell->threads);
    ADD_ARGUMENT(&command, "--csv=-");
    for (int i = 0; i < SIDE_ENCODE + renditions_of(cell); i++)
        ADD_ARGUMENT(&command, "/dev/fd/%d", fileno(cell->clip->files[i]));
    /* A row ends with the number of frames and the score. */
    time_command(&command, text_format(",%d,", cell->clip->count).text, cell, timing);
}

void time_ffmpeg_libvmaf(const char *program, const Cell *cell, Timing *timing)
{
    const Clip *clip = cell->clip;

    for (int r = 0; r < renditions_of(cell) && !timing->reason[0]; r++) {
        const int inputs[] = { SIDE_ENCODE + r, SIDE_SOURCE };
        Command command = { .argv = { (char *)program } };

        ADD_ARGUMENT(&command, "-nostdin");
        ADD_ARGUMENT(&command, "-hide_banner");
        ADD_ARGUMENT(&command, "-filter_complex_threads");
        ADD_ARGUMENT(&command, "1");
        for (int i = 0; i < SIDES; i++) {
            ADD_ARGUMENT(&command, "-threads");
            ADD_ARGUMENT(&command, "1");
            ADD_ARGUMENT(&command, "-i");
            ADD_ARGUMENT(&command, "/dev/fd/%d", fileno(clip->files[inputs[i]]));
        }
        ADD_ARGUMENT(&command, "-lavfi");
        ADD_ARGUMENT(&command, "[0]scale=%d:%d:flags=bicubic[a];[a][1]libvmaf", clip->size.width,
                     clip->size.height);
        ADD_ARGUMENT(&command, "-f");
        ADD_ARGUMENT(&command, "null");
        ADD_ARGUMENT(&command, "-");
        time_command(&command, "VMAF score:", cell, timing);
    }
}
