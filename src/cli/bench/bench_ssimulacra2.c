/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the SSIMULACRA 2 reference tool on the benchmark's frames, one pair of files per run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/intreadwrite.h>

#include "base/cpu.h"
#include "cli/bench/bench_clip.h"
#include "cli/bench/bench_program.h"
#include "cli/bench/cell.h"
#include "cli/bench/peers.h"
#include "cli/bench/workload.h"
#include "cli/common/errors.h"

int ssimulacra2_version(const char *program, char *version, size_t size)
{
    const ProgramResult result = program_run(&(Command){ .argv = { (char *)program } });

    snprintf(version, size, "%s", result.first_line);
    if (result.status < 0)
        return cli_fail("cannot run '%s': %s", program, result.first_line);
    return strstr(version, "SSIMULACRA") ? 0
                                         : cli_fail("'%s' is not the ssimulacra2 tool", program);
}

/* Writes the first `height` rows to a temporary PPM file. Returns NULL on failure. */
static FILE *write_picture(const AVFrame *frame, int depth, int height)
{
    FILE *file = tmpfile();

    if (!file)
        return NULL;
    fprintf(file, "P6\n%d %d\n%d\n", frame->width, height, (1 << depth) - 1);
    for (ptrdiff_t y = 0; y < height; y++) {
        const uint8_t *row = frame->data[0] + y * frame->linesize[0];

        if (depth == 8)
            fwrite(row, 3, frame->width, file);
        for (int i = 0; depth > 8 && i < 3 * frame->width; i++) {
            putc(AV_RN16(row + 2 * i) >> 8, file);
            putc(AV_RN16(row + 2 * i) & 255, file);
        }
    }
    if (!fflush(file) && !ferror(file))
        return file;
    fclose(file);
    return NULL;
}

static ProgramResult run_on(const char *program, const Clip *clip, int index, int missing_rows)
{
    Command command = { .argv = { (char *)program } };
    ProgramResult result = { .status = -1, .first_line = "cannot write a temporary file" };
    FILE *files[SIDES];

    for (int side = 0; side < SIDES; side++) {
        files[side] = write_picture(clip->frames[side][index], clip->depth,
                                    clip->size.height - (side == SIDE_ENCODE ? missing_rows : 0));
        ADD_ARGUMENT(&command, "/dev/fd/%d", files[side] ? fileno(files[side]) : -1);
    }
    if (files[SIDE_SOURCE] && files[SIDE_ENCODE])
        result = program_run(&command);
    for (int side = 0; side < SIDES; side++)
        if (files[side])
            fclose(files[side]);
    return result;
}

/* Given pictures of two sizes, the tool reads both and stops. That run is subtracted. */
void time_ssimulacra2(const char *program, const Cell *cell, Timing *timing)
{
    const Clip *clip = cell->clip;

    if (cell->place.level != fovea_cpu_best())
        snprintf(timing->reason, REASON_SIZE, "the tool runs only at the best CPU level");
    for (int i = 0; i < clip->count && !timing->reason[0]; i++) {
        const ProgramResult scoring = run_on(program, clip, i, 0),
                            reading = run_on(program, clip, i, 1);
        char *end = NULL;

        timing->score += strtod(scoring.first_line, &end) / clip->count;
        timing->ms += (scoring.ms - reading.ms) / clip->count;
        if (scoring.status || end == scoring.first_line)
            snprintf(timing->reason, REASON_SIZE, "the tool failed: %s", scoring.first_line);
        else if (!strstr(reading.first_line, "size mismatch"))
            snprintf(timing->reason, REASON_SIZE, "cannot time the tool's reading: %s",
                     reading.first_line);
    }
}
