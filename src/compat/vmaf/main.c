/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vmaf program: reads two videos, and passes their frames to the drop-in in order. */
#include <sys/stat.h>
#include <unistd.h>

#include "compat/logs.h"
#include "compat/vmaf/input.h"
#include "compat/vmaf/requests.h"
#include "image/bit_depth.h"

/* Those of libvmaf's program. */
enum {
    EXIT_USAGE = 1,
    EXIT_ERROR = 255,
};

enum {
    PROGRESS_INTERVAL = 16 /* frames */
};

typedef struct Program {
    Options options;
    const Log *log;
    Input inputs[INPUTS];
    PicturePool *pools[INPUTS];
    VmafContext *context;
    LoadedModel *models;
    unsigned frames;
    int shows_progress;
} Program;

static int is_same_file(const struct stat *file, const char *path)
{
    struct stat other;

    return !stat(path, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* Fails before the work if the log cannot be written, or would replace an input. */
static int check_output(const Program *p)
{
    const Options *o = &p->options;
    FoveaOutput *output = NULL;
    struct stat entry;

    if (!o->output)
        return FOVEA_OK;
    if (!stat(o->output, &entry)) {
        int is_input = is_same_file(&entry, o->paths[0]) || is_same_file(&entry, o->paths[1]);

        for (const LoadedModel *m = p->models; m; m = m->next)
            is_input |= is_same_file(&entry, m->source);
        if (is_input && S_ISREG(entry.st_mode))
            return FAIL(p->log, FOVEA_ERROR_INVALID, "The log '%s' would replace an input",
                        o->output);
        if (S_ISFIFO(entry.st_mode))
            return FOVEA_OK; /* its reader would take the first close for the end */
    }
    const int status = compat_output_open(&output, o->output, 1, p->log);

    fovea_output_discard(&output);
    return status;
}

static int open_inputs(Program *p)
{
    const Options *o = &p->options;
    int status = FOVEA_OK;

    for (int i = 0; i < INPUTS && status == FOVEA_OK; i++)
        status = input_open(&p->inputs[i], o->paths[i], o->raw, p->log);
    for (int i = 0; i < INPUTS && status == FOVEA_OK; i++) {
        PictureFormat format = p->inputs[i].format;

        if (o->allows_two_depths)
            format.depth = MAX(p->inputs[0].format.depth, p->inputs[1].format.depth);
        if (compat_pool_open(&p->pools[i], format) < 0)
            status = FAIL_MEMORY(p->log);
    }
    return status;
}

/* The library refuses a depth that is too low. One that is too high, it finds only with its checks.
 */
static int check_depth(const Input *input, const VmafPicture *picture)
{
    const FoveaPicture view = compat_picture_view(picture->ref);

    if (!fovea_picture_has_fewer_bits(&view))
        return FOVEA_OK;
    return FAIL(input->log, FOVEA_ERROR_INVALID,
                "'%s' has samples that are too small for %u bits. Check --bitdepth", input->path,
                input->format.depth);
}

/* Reads an input's next frame that is not to be skipped. Release the picture in any case. */
static int read_picture(Program *p, int i, VmafPicture *picture)
{
    int status = FOVEA_OK;

    if (compat_pool_fetch(p->pools[i], picture) < 0)
        return FAIL_MEMORY(p->log);
    picture->ref->color = p->options.colors[i];
    do
        status = input_read(&p->inputs[i], picture);
    while (status == FOVEA_OK && p->inputs[i].frames <= p->options.skipped[i]);
    if (status == FOVEA_END && !p->frames)
        return FAIL(p->log, FOVEA_ERROR_IO, "'%s' has no frames%s", p->inputs[i].path,
                    p->inputs[i].frames ? " after those that are skipped" : "");
    if (status == FOVEA_OK && i == INPUT_REFERENCE && !p->inputs[i].is_y4m)
        return check_depth(&p->inputs[i], picture);
    return status;
}

static void clear_progress(const Program *p)
{
    if (p->shows_progress)
        fputs("\033[K", stderr);
}

static int score_frame(Program *p)
{
    VmafPicture pictures[INPUTS] = { { .ref = NULL } };
    const int reference = read_picture(p, INPUT_REFERENCE, &pictures[INPUT_REFERENCE]);
    const int distorted =
        reference < 0 ? reference : read_picture(p, INPUT_DISTORTED, &pictures[INPUT_DISTORTED]);
    int status = distorted == FOVEA_OK ? reference : distorted;

    if (status == FOVEA_END && reference != distorted)
        fovea_log(p->log, FOVEA_LOG_WARNING, "'%s' ended before '%s', so only %u frames are scored",
                  p->options.paths[distorted == FOVEA_END],
                  p->options.paths[distorted != FOVEA_END], p->frames);
    if (status == FOVEA_OK)
        status = status_of(vmaf_read_pictures(p->context, &pictures[INPUT_REFERENCE],
                                              &pictures[INPUT_DISTORTED], p->frames++),
                           p->log);
    for (int i = 0; i < INPUTS; i++)
        vmaf_picture_unref(&pictures[i]);
    return status;
}

static int score_frames(Program *p)
{
    const unsigned limit = p->options.frame_limit;
    int status = FOVEA_OK;

    while (status == FOVEA_OK && (!limit || p->frames < limit)) {
        /* The cursor returns to the start, so that any message replaces the count. */
        if (p->shows_progress && p->frames && p->frames % PROGRESS_INTERVAL == 0)
            fprintf(stderr, "%u frames\r", p->frames);
        status = score_frame(p);
    }
    clear_progress(p);
    return status < 0 ? status : status_of(vmaf_read_pictures(p->context, NULL, NULL, 0), p->log);
}

/* The lines are libvmaf's, which prints them only on a terminal, even if there is no log. */
static int predict(const Program *p)
{
    const int is_shown = p->shows_progress || !p->options.output;
    const unsigned last = p->frames - 1;
    int error = 0;

    for (const LoadedModel *m = p->models; m && !error; m = m->next) {
        double score = 0;

        error = vmaf_score_pooled(p->context, m->model, VMAF_POOL_METHOD_MEAN, &score, 0, last);
        if (!error && is_shown)
            fprintf(stderr, "%s: %f\n", m->source, score);
    }
    for (const LoadedModel *m = p->models; m && !error; m = m->next) {
        VmafModelCollectionScore score;

        if (!m->collection)
            continue;
        error = vmaf_score_pooled_model_collection(p->context, m->collection, VMAF_POOL_METHOD_MEAN,
                                                   &score, 0, last);
        if (!error && is_shown)
            fprintf(stderr, "%s: %f, ci.p95: [%f, %f], stddev: %f\n", m->source,
                    score.bootstrap.bagging_score, score.bootstrap.ci.p95.lo,
                    score.bootstrap.ci.p95.hi, score.bootstrap.stddev);
    }
    return status_of(error, p->log);
}

static int run(Program *p)
{
    Options *o = &p->options;
    int status = status_of(vmaf_init(&p->context, o->config), p->log);

    p->shows_progress = isatty(STDERR_FILENO) && !o->is_quiet;
    if (status < 0 || (status = requests_use(&p->models, p->context, o, p->log)) < 0 ||
        (status = check_output(p)) < 0 || (status = open_inputs(p)) < 0 ||
        (status = score_frames(p)) < 0 || (!o->has_no_prediction && (status = predict(p)) < 0))
        return status;
    return o->output ? status_of(vmaf_write_output(p->context, o->output, o->format), p->log)
                     : FOVEA_OK;
}

int main(int argc, char **argv)
{
    Program p = { .log = compat_log(VMAF_LOG_LEVEL_WARNING) };
    const int parsed = options_parse(&p.options, argc, argv, p.log);
    const int status = parsed == FOVEA_OK ? run(&p) : FOVEA_OK;

    vmaf_close(p.context);
    requests_destroy(p.models);
    for (int i = 0; i < INPUTS; i++) {
        compat_pool_close(&p.pools[i]);
        input_close(&p.inputs[i]);
    }
    fovea_arena_free(&p.options.arena);
    if (parsed < 0)
        return EXIT_USAGE;
    return status < 0 ? EXIT_ERROR : 0;
}
