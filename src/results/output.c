/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A result is written to a hidden file beside its place, and then renamed. That file's name follows
 * from the result's, and it is locked, so it also keeps a second writer out.
 */
#include <fovea/output.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/abi.h"
#include "base/log.h"

enum {
    HEAD_SIZE = 3 * PATH_MAX, /* a report's title has a path */
    MAX_LINKS = 40,
    MAX_PATTERNS = 7,
};

/* Patterns for a file's first line, or for the head of JSON or markup without its white space. */
static const struct {
    const char *name;
    const char *patterns[MAX_PATTERNS];
} types[] = {
    [FOVEA_OUTPUT_LOG] = { "log",
                           { "{\"version\":\"*\"frames\":\\[{\"frameNum\":*",
                             "{\"version\":\"*\"frames\":\\[]*", "{\"frameNum\":*",
                             "<VMAFversion=*", "<?xml*?><VMAFversion=*", "Frame,*,",
                             "{[0-9]*}{[0-9]*}frame:*" } },
    [FOVEA_OUTPUT_POSE] = { "pose", { "{\"schema\":*\"status\":*\"camera_from_lidar\":*" } },
    [FOVEA_OUTPUT_SEGMENT] = { "segment", { "{\"fovea_segment\":*" } },
    [FOVEA_OUTPUT_LADDER] = { "ladder", { "{\"fovea_ladder\":*" } },
    [FOVEA_OUTPUT_BDRATE] = { "BD-rate", { "{\"series\":*\"bd_rate_percent\":*" } },
    [FOVEA_OUTPUT_BENCHMARK] = { "benchmark", { "{\"schema\":*\"commit\":*\"cells\":*" } },
    [FOVEA_OUTPUT_REPORT] = { "report", { "<!DOCTYPEhtml>*-Fovea</title>*" } },
    [FOVEA_OUTPUT_JUNIT] = { "JUnit file", { "<?xml*?><testsuitesname=\"fovea\"*" } },
    [FOVEA_OUTPUT_SUMMARY] = { "summary",
                               { "{\"fovea_summary\":*",
                                 "*source,encode,verdict,defects,error,*" } },
    [FOVEA_OUTPUT_OWNED] = { "file", { "*" } },
};

struct FoveaOutput {
    Log log;
    FoveaOutputType type;
    char name[PATH_MAX];    /* as it was given */
    char path[PATH_MAX];    /* with its links followed */
    char partial[PATH_MAX]; /* the hidden file; empty if there is none */
    int lock;               /* a descriptor of that, or -1 */
    int is_in_place, replaces;
    FILE *file;
};

static int fail(const FoveaOutput *o, const char *cause)
{
    return FAIL(&o->log, FOVEA_ERROR_IO, "Cannot write the %s '%s': %s", types[o->type].name,
                o->name, cause);
}

/* ---- What is there ---- */

static int is_stream(const char *path)
{
    struct stat entry;

    return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
           !fnmatch("/dev/fd/*", path, 0) || !fnmatch("/proc/*/fd/*", path, 0) ||
           (!stat(path, &entry) && !S_ISREG(entry.st_mode));
}

static int has_type(const char *path, FoveaOutputType type)
{
    char head[HEAD_SIZE + 1];
    FILE *file = fopen(path, "rbe");
    const size_t size = file ? fread(head, 1, HEAD_SIZE, file) : 0;
    size_t length = 0;

    if (file)
        fclose(file);
    const int is_markup = size && (*head == '{' || *head == '<');

    for (size_t i = 0; i < size && (is_markup || head[i] != '\n'); i++)
        if (!strchr(" \t\r\n", head[i]))
            head[length++] = (char)(head[i] & 0x80 ? '?' : head[i]);
    head[length] = 0;
    for (int i = 0; i < MAX_PATTERNS && types[type].patterns[i]; i++)
        if (!fnmatch(types[type].patterns[i], head, 0))
            return 1;
    return 0;
}

/* Gives the earlier file's status, with a mode of 0 if there is none. */
static int check_earlier(FoveaOutput *o, struct stat *earlier)
{
    if (stat(o->path, earlier)) {
        earlier->st_mode = 0;
        return errno == ENOENT ? FOVEA_OK : fail(o, strerror(errno));
    }
    o->replaces = earlier->st_size > 0;
    if (o->replaces && !has_type(o->path, o->type))
        return FAIL(&o->log, FOVEA_ERROR_IO,
                    "Cannot write the %s '%s': that file exists, and is not an earlier %s. Choose "
                    "another name, or delete it",
                    types[o->type].name, o->name, types[o->type].name);
    if (!(earlier->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(o->path, W_OK))
        return fail(o, "it is read-only");
    return FOVEA_OK;
}

static char *base_name(char *path)
{
    char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* A link stays one, even if what it leads to does not exist yet. */
static int follow_links(FoveaOutput *o)
{
    char target[PATH_MAX];
    ssize_t length = 0;

    for (int links = 0; (length = readlink(o->path, target, sizeof(target) - 1)) > 0; links++) {
        char *start = *target == '/' ? o->path : base_name(o->path);

        if (links == MAX_LINKS || start + length >= o->path + sizeof(o->path))
            return fail(o, strerror(ELOOP));
        *(char *)mempcpy(start, target, length) = 0;
    }
    return FOVEA_OK;
}

/* ---- Claiming it ---- */

/* A file system without locks keeps no one out. */
static int lock(const FoveaOutput *o, int descriptor)
{
    if (flock(descriptor, LOCK_EX | (o->type == FOVEA_OUTPUT_OWNED ? 0 : LOCK_NB)) &&
        errno == EWOULDBLOCK)
        return fail(o, "another run, or another output of this run, is writing it");
    return FOVEA_OK;
}

static int name_partial(FoveaOutput *o)
{
    const char *name = base_name(o->path);
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

    for (const char *c = name; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 0x100000001b3;
    const int length = snprintf(o->partial, sizeof(o->partial), "%.*s.fovea-%016" PRIx64 ".part",
                                (int)(name - o->path), o->path, hash);

    return length < (int)sizeof(o->partial) ? FOVEA_OK : fail(o, strerror(ENAMETOOLONG));
}

/* Takes over what a run that was killed has left. In a folder that takes no new file, `lock` stays
 * -1. */
static int claim_partial(FoveaOutput *o)
{
    while (o->lock < 0) {
        const int descriptor = open(o->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        struct stat opened, named;

        if (descriptor < 0)
            return errno == EACCES || errno == EROFS ? FOVEA_OK : fail(o, strerror(errno));
        const int status = lock(o, descriptor);

        /* The writer before may have just renamed it. */
        if (status == FOVEA_OK && !fstat(descriptor, &opened) && !stat(o->partial, &named) &&
            opened.st_ino == named.st_ino)
            o->lock = descriptor;
        else
            close(descriptor);
        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

static int open_regular_file(FoveaOutput *o, int is_streamed)
{
    struct stat earlier;
    int status = follow_links(o);

    if (status < 0 || (status = name_partial(o)) < 0 || (status = claim_partial(o)) < 0 ||
        (status = check_earlier(o, &earlier)) < 0)
        return status;
    o->is_in_place = is_streamed || o->lock < 0;
    const int descriptor = o->is_in_place ? open(o->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                                          : fcntl(o->lock, F_DUPFD_CLOEXEC, 0);

    if (descriptor < 0)
        return fail(o, strerror(errno));
    if (!(o->file = fdopen(descriptor, "w"))) {
        close(descriptor);
        return FAIL_MEMORY(&o->log);
    }
    if ((status = lock(o, descriptor)) < 0)
        return status;
    if (!o->is_in_place && earlier.st_mode)
        fchmod(descriptor, earlier.st_mode & ACCESSPERMS);
    return ftruncate(descriptor, 0) ? fail(o, strerror(errno)) : FOVEA_OK;
}

static int open_file(FoveaOutput *o, const FoveaOutputParams *params)
{
    const int length = snprintf(o->name, sizeof(o->name), "%s", params->path);

    if (!length || length >= (int)sizeof(o->name))
        return fail(o, strerror(length ? ENAMETOOLONG : ENOENT));
    memcpy(o->path, o->name, sizeof(o->path));
    if (strcmp(o->path, "-") != 0 && !is_stream(o->path))
        return open_regular_file(o, params->is_streamed);
    o->is_in_place = 1;
    o->file = strcmp(o->path, "-") != 0 ? fopen(o->path, "ae") : stdout;
    return o->file ? FOVEA_OK : fail(o, strerror(errno));
}

int fovea_output_open(FoveaOutput **output, const FoveaOutputParams *given)
{
    FoveaOutputParams params;

    *output = NULL;
    if (!IMPORT_STRUCT(FoveaOutputParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID;
    const Log log = { params.log, params.log_opaque };

    if (!params.path || (unsigned)params.type >= (unsigned)COUNT_OF(types))
        return FAIL(&log, FOVEA_ERROR_INVALID, "An output needs a path and a known type");
    FoveaOutput *o = *output = calloc(1, sizeof(*o));

    if (!o)
        return FAIL_MEMORY(&log);
    o->log = log;
    o->type = params.type;
    o->lock = -1;
    const int status = open_file(o, &params);

    if (status < 0)
        fovea_output_discard(output);
    return status;
}

FILE *fovea_output_file(const FoveaOutput *o)
{
    return o->file;
}

int fovea_output_replaces(const FoveaOutput *o)
{
    return o->replaces;
}

/* ---- Closing it ---- */

/* A file that is mounted into a container cannot be renamed over. */
static int copy_into_place(const FoveaOutput *o)
{
    const int descriptor = open(o->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    ssize_t copied = descriptor < 0 ? -1 : 1;

    for (off_t offset = 0; copied > 0;)
        copied = sendfile(descriptor, o->lock, &offset, INT_MAX);
    return (descriptor >= 0 && close(descriptor)) || copied < 0 ? fail(o, strerror(errno))
                                                                : FOVEA_OK;
}

/* Something else may have come to lie there during the run. */
static int put_in_place(FoveaOutput *o)
{
    struct stat earlier;
    const int status =
        fsync(o->lock) && errno != EINVAL ? fail(o, strerror(errno)) : check_earlier(o, &earlier);

    if (status < 0)
        return status;
    if (rename(o->partial, o->path))
        return errno == EBUSY ? copy_into_place(o) : fail(o, strerror(errno));
    *o->partial = 0;
    return FOVEA_OK;
}

int fovea_output_commit(FoveaOutput **output)
{
    FoveaOutput *o = *output;
    int status =
        fflush(o->file) || ferror(o->file) ? fail(o, strerror(errno ? errno : EIO)) : FOVEA_OK;

    if (o->file != stdout && fclose(o->file) && status == FOVEA_OK)
        status = fail(o, strerror(errno));
    o->file = NULL;
    if (status == FOVEA_OK && !o->is_in_place)
        status = put_in_place(o);
    fovea_output_discard(output);
    return status;
}

void fovea_output_discard(FoveaOutput **output)
{
    FoveaOutput *o = *output;

    if (!o)
        return;
    if (o->file && o->file != stdout)
        fclose(o->file);
    if (o->lock >= 0 && *o->partial)
        unlink(o->partial);
    if (o->lock >= 0)
        close(o->lock);
    free(o);
    *output = NULL;
}
