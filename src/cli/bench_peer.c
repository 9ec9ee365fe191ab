/* Times libvmaf's vmaf program on the benchmark's frames. */
#include <errno.h>
#include <jansson.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <libavutil/common.h>

#include "cli/bench.h"

typedef struct Command {
    char text[24][64];
    char *argv[26]; /* the program, the words above, and NULL */
    int count;
} Command;

#define ADD_WORD(command, ...)                                                                     \
    do {                                                                                           \
        char *word = (command)->text[(command)->count++];                                          \
        snprintf(word, sizeof((command)->text[0]), __VA_ARGS__);                                   \
        (command)->argv[(command)->count] = word;                                                  \
    } while (0)

/* Runs it with all its output going to `output`. Returns its wait status, or -1 with errno set. */
static int run(const Command *command, FILE *output)
{
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = -1;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
    const int error =
        posix_spawnp(&child, command->argv[0], &actions, NULL, command->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        errno = error;
    else
        waitpid(child, &status, 0);
    return status;
}

static void read_first_line(FILE *file, char *line, size_t size)
{
    rewind(file);
    if (!fgets(line, (int)size, file))
        line[0] = '\0';
    line[strcspn(line, "\r\n")] = '\0';
}

int peer_version(const char *program, char *version, size_t size)
{
    const Command command = { .argv = { (char *)program, "--version" } };
    FILE *output = tmpfile();
    const int status = output ? run(&command, output) : -1;
    const int error = errno;

    if (output) {
        read_first_line(output, version, size);
        fclose(output);
    }
    if (status < 0)
        return cli_fail("cannot run '%s': %s", program, strerror(error));
    return status ? cli_fail("'%s --version' failed; is it libvmaf's vmaf program?", program) : 0;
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

int peer_open(Peer *peer, const char *program, const Clip *clip)
{
    peer->program = program;
    for (int side = 0; side < SIDES; side++) {
        FILE *file = peer->raw[side] = tmpfile();

        for (int i = 0; file && i < clip->count; i++)
            write_frame(file, clip->frames[side][i], clip->depth);
        if (!file || fflush(file) || ferror(file))
            return cli_fail("cannot write a temporary file for libvmaf: %s", strerror(errno));
    }
    return 0;
}

void peer_close(Peer *peer)
{
    for (int side = 0; side < SIDES; side++) {
        if (peer->raw[side])
            fclose(peer->raw[side]);
        peer->raw[side] = NULL;
    }
}

static void add_work(Command *command, const Workload *workload, int only_read)
{
    if (only_read || !workload->models[0])
        ADD_WORD(command, "--no_prediction");
    if (!only_read && !workload->models[0])
        ADD_WORD(command, "--feature=%s", workload->metrics);
    for (int m = 0; !only_read && workload->models[m]; m++)
        ADD_WORD(command, "--model=version=%s:name=%s", workload->models[m],
                 m ? workload->models[m] : "vmaf");
}

static void build_command(Command *command, const Peer *peer, const Cell *cell, FILE *log,
                          int frames)
{
    /* The instruction sets that libvmaf must leave alone. */
    static const int masks[] = {
        [FOVEA_CPU_C] = 63, [FOVEA_CPU_AVX2] = 48, [FOVEA_CPU_AVX512] = 0, [FOVEA_CPU_NEON] = 0
    };

    command->argv[0] = (char *)peer->program;
    ADD_WORD(command, "--reference=/dev/fd/%d", fileno(peer->raw[SIDE_SOURCE]));
    ADD_WORD(command, "--distorted=/dev/fd/%d", fileno(peer->raw[SIDE_ENCODE]));
    ADD_WORD(command, "--output=/dev/fd/%d", fileno(log));
    ADD_WORD(command, "--width=%d", cell->clip->size.width);
    ADD_WORD(command, "--height=%d", cell->clip->size.height);
    ADD_WORD(command, "--bitdepth=%d", cell->clip->depth);
    ADD_WORD(command, "--pixel_format=420");
    ADD_WORD(command, "--cpumask=%d", masks[cell->level]);
    ADD_WORD(command, "--frame_cnt=%d", frames);
    ADD_WORD(command, "--json");
    ADD_WORD(command, "--quiet");
}

static void read_score(FILE *log, const char *series, Timing *timing)
{
    json_t *root = json_loadf(log, 0, NULL);

    if (json_unpack(root, "{s{s{sF}}}", "pooled_metrics", series, "mean", &timing->score))
        snprintf(timing->reason, REASON_SIZE, "libvmaf's log has no %s", series);
    json_decref(root);
}

/* The whole run's milliseconds. A run that scores leaves its score in `timing`. */
static double time_run(const Peer *peer, const Cell *cell, int frames, int only_read,
                       Timing *timing)
{
    FILE *log = tmpfile(), *output = tmpfile();
    Command command = { .count = 0 };
    char message[REASON_SIZE / 2] = "no temporary file";
    double ms = 0;
    int status = -1;

    if (log && output) {
        build_command(&command, peer, cell, log, frames);
        add_work(&command, cell->workload, only_read);
        const double start = bench_now_ms();
        status = run(&command, output);
        ms = bench_now_ms() - start;
        read_first_line(output, message, sizeof(message));
    }
    if (status)
        snprintf(timing->reason, REASON_SIZE, "libvmaf failed: %s",
                 message[0] ? message : "no message");
    else if (!only_read)
        read_score(log, cell->workload->series, timing);
    if (log)
        fclose(log);
    if (output)
        fclose(output);
    return ms;
}

/*
 * The program cannot be given frames in memory. So a run of one frame takes out its start-up, and
 * runs that compute nothing take out its reading.
 */
void peer_time(const Peer *peer, const Cell *cell, Timing *timing)
{
    const Clip *clip = cell->clip;
    double ms[2] = { 0 };

    if (cell->threads > 1) {
        snprintf(timing->reason, REASON_SIZE, "libvmaf is timed on one thread only");
        return;
    }
    if (clip->size.width % 2 || clip->size.height % 2) {
        snprintf(timing->reason, REASON_SIZE, "libvmaf's program misreads 4:2:0 of odd size");
        return;
    }
    for (int only_read = 0; only_read < 2 && !timing->reason[0]; only_read++) {
        const double first = time_run(peer, cell, 1, only_read, timing);
        ms[only_read] = time_run(peer, cell, clip->count, only_read, timing) - first;
    }
    timing->ms = (ms[0] - ms[1]) / (clip->count - 1);
}
