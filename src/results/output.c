/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writes a result to a hidden temporary file in the same folder, then renames it into place. The
 * temporary file's name is derived from the result's, and the file is locked, which excludes a
 * second writer.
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
#include "base/text.h"

enum {
    HEAD_SIZE = 3 * PATH_MAX, /* an HTML report's title contains a path */
    MAX_LINKS = 40,
    MAX_PATTERNS = 7,
};

/*
 * The fnmatch() patterns that identify each type of result. They are matched, without white space,
 * against the first line, or against the first HEAD_SIZE bytes of JSON, markup or PLY.
 */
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
    [FOVEA_OUTPUT_CLOUD] = { "point cloud", { "plyformat*commentWrittenbyFovea*" } },
    [FOVEA_OUTPUT_SPHERES] = { "sphere file",
                               { "{}", "{\"*\"type\":\"matte\"*",
                                 "{\"shapes\":*\"SphereDetection\"*" } },
};

struct FoveaOutput {
    Log log;
    FoveaOutputType type;
    char name[PATH_MAX];      /* as it was given */
    char path[PATH_MAX];      /* with symbolic links resolved */
    char temp_path[PATH_MAX]; /* empty if there is no temporary file */
    int lock;                 /* the temporary file's descriptor, or -1 */
    int is_in_place, replaces;
    FILE *file;
};

static int fail(const FoveaOutput *out, const char *cause)
{
    return FAIL(&out->log, FOVEA_ERROR_IO, "Cannot write the %s '%s': %s", types[out->type].name,
                out->name, cause);
}

/* ---- The existing file ---- */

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
    const int spans_lines = type == FOVEA_OUTPUT_CLOUD || (size && (*head == '{' || *head == '<'));

    for (size_t i = 0; i < size && (spans_lines || head[i] != '\n'); i++)
        if (!strchr(" \t\r\n", head[i]))
            head[length++] = (char)(head[i] & 0x80 ? '?' : head[i]);
    head[length] = 0;
    for (int i = 0; i < MAX_PATTERNS && types[type].patterns[i]; i++)
        if (!fnmatch(types[type].patterns[i], head, 0))
            return 1;
    return 0;
}

/* Checks that the existing file may be replaced. Sets st_mode to 0 if there is none. */
static int check_existing(FoveaOutput *out, struct stat *existing)
{
    if (stat(out->path, existing)) {
        existing->st_mode = 0;
        return errno == ENOENT ? FOVEA_OK : fail(out, strerror(errno));
    }
    out->replaces = existing->st_size > 0;
    if (out->replaces && !has_type(out->path, out->type))
        return FAIL(&out->log, FOVEA_ERROR_IO,
                    "Cannot write the %s '%s': that file exists, and is not an earlier %s. Choose "
                    "another name, or delete it",
                    types[out->type].name, out->name, types[out->type].name);
    if (!(existing->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(out->path, W_OK))
        return fail(out, "it is read-only");
    return FOVEA_OK;
}

static char *base_name(char *path)
{
    char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* Resolves symbolic links, even dangling ones, so that the rename does not replace the link. */
static int follow_links(FoveaOutput *out)
{
    char target[PATH_MAX];
    ssize_t length = 0;

    for (int links = 0; (length = readlink(out->path, target, sizeof(target) - 1)) > 0; links++) {
        char *start = *target == '/' ? out->path : base_name(out->path);

        if (links == MAX_LINKS || start + length >= out->path + sizeof(out->path))
            return fail(out, strerror(ELOOP));
        *(char *)mempcpy(start, target, length) = 0;
    }
    return FOVEA_OK;
}

/* ---- Opening ---- */

/* Succeeds without locking on a file system that has no locks. */
static int lock(const FoveaOutput *out, int descriptor)
{
    if (flock(descriptor, LOCK_EX | (out->type == FOVEA_OUTPUT_OWNED ? 0 : LOCK_NB)) &&
        errno == EWOULDBLOCK)
        return fail(out, "another run, or another output of this run, is writing it");
    return FOVEA_OK;
}

static int name_temp_file(FoveaOutput *out)
{
    const char *name = base_name(out->path);
    const int length =
        snprintf(out->temp_path, sizeof(out->temp_path), "%.*s.fovea-%016" PRIx64 ".part",
                 (int)(name - out->path), out->path, fovea_hash_text(name));

    if (length >= (int)sizeof(out->temp_path))
        return fail(out, strerror(ENAMETOOLONG));
    return FOVEA_OK;
}

/*
 * Creates and locks the temporary file, or reuses one that a killed run left behind. Leaves `lock`
 * at -1 if the folder is not writable.
 */
static int claim_temp_file(FoveaOutput *out)
{
    while (out->lock < 0) {
        const int descriptor =
            open(out->temp_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        struct stat opened, named;

        if (descriptor < 0)
            return errno == EACCES || errno == EROFS ? FOVEA_OK : fail(out, strerror(errno));
        const int status = lock(out, descriptor);

        /* The previous writer may have renamed the file since we opened it. */
        if (status == FOVEA_OK && !fstat(descriptor, &opened) && !stat(out->temp_path, &named) &&
            opened.st_ino == named.st_ino)
            out->lock = descriptor;
        else
            close(descriptor);
        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

static int open_regular_file(FoveaOutput *out, int is_streamed)
{
    struct stat existing;
    int status = follow_links(out);

    if (status < 0 || (status = name_temp_file(out)) < 0 || (status = claim_temp_file(out)) < 0 ||
        (status = check_existing(out, &existing)) < 0)
        return status;
    out->is_in_place = is_streamed || out->lock < 0;
    const int descriptor = out->is_in_place ? open(out->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                                            : fcntl(out->lock, F_DUPFD_CLOEXEC, 0);

    if (descriptor < 0)
        return fail(out, strerror(errno));
    if (!(out->file = fdopen(descriptor, "w"))) {
        close(descriptor);
        return FAIL_MEMORY(&out->log);
    }
    if ((status = lock(out, descriptor)) < 0)
        return status;
    if (!out->is_in_place && existing.st_mode)
        fchmod(descriptor, existing.st_mode & ACCESSPERMS);
    return ftruncate(descriptor, 0) ? fail(out, strerror(errno)) : FOVEA_OK;
}

static int open_file(FoveaOutput *out, const FoveaOutputParams *params)
{
    const int length = snprintf(out->name, sizeof(out->name), "%s", params->path);

    if (!length || length >= (int)sizeof(out->name))
        return fail(out, strerror(length ? ENAMETOOLONG : ENOENT));
    memcpy(out->path, out->name, sizeof(out->path));
    if (strcmp(out->path, "-") != 0 && !is_stream(out->path))
        return open_regular_file(out, params->is_streamed);
    out->is_in_place = 1;
    out->file = strcmp(out->path, "-") != 0 ? fopen(out->path, "ae") : stdout;
    return out->file ? FOVEA_OK : fail(out, strerror(errno));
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
    FoveaOutput *out = *output = calloc(1, sizeof(*out));

    if (!out)
        return FAIL_MEMORY(&log);
    out->log = log;
    out->type = params.type;
    out->lock = -1;
    const int status = open_file(out, &params);

    if (status < 0)
        fovea_output_discard(output);
    return status;
}

FILE *fovea_output_file(const FoveaOutput *out)
{
    return out->file;
}

int fovea_output_replaces(const FoveaOutput *out)
{
    return out->replaces;
}

/* ---- Closing ---- */

/* The fallback for a file that is bind-mounted into a container, which rename() cannot replace. */
static int copy_into_place(const FoveaOutput *out)
{
    const int descriptor = open(out->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    ssize_t copied = 1;

    if (descriptor < 0)
        return fail(out, strerror(errno));
    for (off_t offset = 0; copied > 0;)
        copied = sendfile(descriptor, out->lock, &offset, INT_MAX);
    if (close(descriptor) || copied < 0)
        return fail(out, strerror(errno));
    return FOVEA_OK;
}

/* Checks the destination again, since another file may have appeared there during the run. */
static int move_into_place(FoveaOutput *out)
{
    struct stat existing;
    if (fsync(out->lock) && errno != EINVAL)
        return fail(out, strerror(errno));
    const int status = check_existing(out, &existing);

    if (status < 0)
        return status;
    if (rename(out->temp_path, out->path))
        return errno == EBUSY ? copy_into_place(out) : fail(out, strerror(errno));
    *out->temp_path = 0;
    return FOVEA_OK;
}

int fovea_output_commit(FoveaOutput **output)
{
    FoveaOutput *out = *output;
    int status = FOVEA_OK;

    if (fflush(out->file) || ferror(out->file))
        status = fail(out, strerror(errno ? errno : EIO));

    if (out->file != stdout && fclose(out->file) && status == FOVEA_OK)
        status = fail(out, strerror(errno));
    out->file = NULL;
    if (status == FOVEA_OK && !out->is_in_place)
        status = move_into_place(out);
    fovea_output_discard(output);
    return status;
}

void fovea_output_discard(FoveaOutput **output)
{
    FoveaOutput *out = *output;

    if (!out)
        return;
    if (out->file && out->file != stdout)
        fclose(out->file);
    if (out->lock >= 0 && *out->temp_path)
        unlink(out->temp_path);
    if (out->lock >= 0)
        close(out->lock);
    free(out);
    *output = NULL;
}
