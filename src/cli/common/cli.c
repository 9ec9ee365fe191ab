/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/cli.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavfilter/avfilter.h>
#include <libavutil/avstring.h>

#include "base/file.h"
#include "base/profile.h"
#include "cli/media/decoder.h"

enum {
    MAX_SEGMENTS = 100000,
    BAR_WIDTH = 30
};

Path printable(const char *text)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + strnlen(text, PATH_MAX - 1);
    Path shown;

    for (char *out = shown.text; (*out = 0, at < end);) {
        const uint8_t *start = at;
        int32_t code = 0;

        if (av_utf8_decode(&code, &at, end, 0) < 0 || code < ' ' || (code >= 0x7f && code < 0xa0))
            *out++ = '?';
        else
            out = mempcpy(out, start, at - start);
    }
    return shown;
}

static Path last_error;
static int holds_error;

int cli_fail(const char *format, ...)
{
    Path line;
    va_list args;

    va_start(args, format);
    vsnprintf(line.text, sizeof(line.text), format, args);
    va_end(args);
    last_error = printable(line.text);
    cli_progress(NULL, 0);
    if (!holds_error)
        fprintf(stderr, "fovea: %s\n", last_error.text);
    return EXIT_BAD_INPUT;
}

void cli_hold_error(int is_held)
{
    holds_error = is_held;
}

Path cli_last_error(void)
{
    return last_error;
}

json_t *cli_read_result(const char *path)
{
    const FileKind kind = { "result", LARGE_FILE_MIB, .is_text = 1, FOVEA_ERROR_INVALID };
    Arena arena = { .blocks = NULL };
    FileData file;
    json_error_t error;
    json_t *root = NULL;

    if (fovea_file_read(&file, path, kind, &arena, &(Log){ cli_log, NULL }) == FOVEA_OK &&
        !(root = json_loadb(file.bytes, file.size, 0, &error)))
        cli_fail("'%s' is no sound result: line %d: %s", path, error.line, error.text);
    fovea_arena_free(&arena);
    return root;
}

int cli_lower_is_better(const char *series)
{
    return av_strstart(series, "cambi", NULL) || av_strstart(series, "speed_chroma", NULL) ||
           av_strstart(series, "mse_", NULL);
}

int cli_parse_segment(int *number, int *count, const char *text)
{
    char *end = NULL;
    const long own = strtol(text, &end, 10), all = *end == '/' ? strtol(end + 1, &end, 10) : 0;

    if (*end || own < 1 || own > all || all > MAX_SEGMENTS)
        return cli_fail("--segment takes K/N, with K from 1 to N and N up to %d, not '%s'",
                        MAX_SEGMENTS, text);
    *number = (int)own;
    *count = (int)all;
    return 0;
}

int cli_parse_number(int *number, const char *option, const char *text, int minimum, int maximum)
{
    char *end = NULL;
    const long value = strtol(text, &end, 10);

    if (end == text || *end || value < minimum || value > maximum)
        return cli_fail("--%s takes a whole number from %d to %d, not '%s'", option, minimum,
                        maximum, text);
    *number = (int)value;
    return 0;
}

void cli_log(void *unused, FoveaLogLevel level, const char *message)
{
    (void)unused;
    fprintf(stderr, "%s%s\n", level == FOVEA_LOG_INFO ? "" : "fovea: ", message);
}

Path path_of(const char *folder, const char *format, ...)
{
    Path path;
    const size_t used = snprintf(path.text, sizeof(path.text), "%s/", folder);
    va_list args;

    va_start(args, format);
    if (used >= sizeof(path.text) ||
        used + vsnprintf(path.text + used, sizeof(path.text) - used, format, args) >=
            sizeof(path.text))
        *path.text = 0;
    va_end(args);
    return path;
}
/* ---- FFmpeg's messages ---- */

static pthread_mutex_t cause_lock = PTHREAD_MUTEX_INITIALIZER;
static Path cause;

static void listen(void *context, int level, const char *format, va_list args)
{
    if ((level & UINT8_MAX) > AV_LOG_ERROR || decoder_count_logged_error(context))
        return;
    pthread_mutex_lock(&cause_lock);
    if (!*cause.text)
        vsnprintf(cause.text, sizeof(cause.text), format, args);
    pthread_mutex_unlock(&cause_lock);
}

void cli_listen_to_ffmpeg(void)
{
    av_log_set_callback(listen);
}

Path cli_cause(int error)
{
    pthread_mutex_lock(&cause_lock);
    Path first = cause;

    *cause.text = 0;
    pthread_mutex_unlock(&cause_lock);
    first.text[strcspn(first.text, "\n")] = 0;
    if (cli_was_interrupted())
        return (Path){ "the run was interrupted" };
    if (!*first.text)
        av_strerror(error, first.text, sizeof(first.text));
    return first;
}

/* ---- Signals ---- */

static atomic_int was_interrupted;

static void interrupt(int signal)
{
    (void)signal;
    was_interrupted = 1;
}

void cli_catch_signals(void)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    const struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESETHAND };
    struct sigaction old;

    for (int i = 0; i < COUNT_OF(signals); i++)
        if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
}

int cli_was_interrupted(void)
{
    return was_interrupted;
}

/* ---- The bar ---- */

void cli_progress(const char *label, double share)
{
    const double min_interval = 0.2;
    static double start, drawn; /* in seconds; 0 without a bar */
    const double now = (double)fovea_clock_ns() * 1e-9;

    if (!label && start > 0)
        fputs("\r\033[K", stderr);
    if (!label)
        start = drawn = 0;
    if (!label || now - drawn < min_interval)
        return;
    drawn = now;
    if (!isatty(STDERR_FILENO))
        return;
    start = start > 0 ? start : now;
    fprintf(stderr, "\r%s", label);
    if (share >= 0) {
        const int done = (int)(MIN(share, 1) * BAR_WIDTH);
        const int left = (int)fmin((now - start) * MAX(1 - share, 0) / share, 1e6);

        fprintf(stderr, " [%-*.*s] %3.0f%%", BAR_WIDTH, done, "##############################",
                100 * MIN(share, 1));
        if (now > start)
            fprintf(stderr, "  %d:%02d left", left / 60, left % 60);
    }
    fputs("\033[K", stderr);
}
