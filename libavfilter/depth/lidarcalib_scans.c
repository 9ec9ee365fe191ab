/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the scan of each of lidarcalib's frames, by a numbered pattern, a folder or a glob. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for strverscmp() */
#endif
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "lidarcalib.h"

#define WILDCARDS         "*?[{"
#define DIGITS            "0123456789"
#define NANOSECOND_DIGITS 9

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(av_basename(path), '.');

    return dot ? dot + 1 : "";
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Returns the first digit of the next decimal fraction at or after `p`, or NULL. */
static const char *next_fraction(const char *p)
{
    for (; *p; p++)
        if (av_isdigit(p[0]) && p[1] == '.' && av_isdigit(p[2]))
            return p + 2;
    return NULL;
}

/* Paths that first differ within a fraction are ordered by its value, so 1.25 precedes 1.3. */
static int compare_decimal_paths(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;

    for (const char *p = a; (p = next_fraction(p));) {
        const size_t start = p - a;

        if (strncmp(a, b, start) != 0)
            break;
        const size_t lengths[] = { strspn(p, DIGITS), strspn(b + start, DIGITS) };
        const int order = strncmp(p, b + start, FFMIN(lengths[0], lengths[1]));

        if (order || lengths[0] != lengths[1])
            return order ? order : FFDIFFSIGN(lengths[0], lengths[1]);
    }
    return strverscmp(a, b);
}

/*
 * Whether the file names have numbers as a float is printed, without trailing zeros. Otherwise what
 * follows a dot has a fixed width, or is a count, as in 1.10 or ROS's seconds.nanoseconds.
 */
static int has_decimal_names(const LidarCalibContext *s)
{
    int has_fraction = 0;

    for (int i = 0; i < s->nb_scans; i++) {
        for (const char *p = av_basename(s->scan_paths[i]); (p = next_fraction(p));) {
            const size_t length = strspn(p, DIGITS);

            if (length == NANOSECOND_DIGITS || (length > 1 && p[length - 1] == '0'))
                return 0;
            has_fraction = 1;
        }
    }
    return has_fraction;
}

/* A folder may also hold time stamps and the like. GLOB_MARK has put a slash after subfolders. */
static int add_matches(LidarCalibContext *s, const char *pattern, int is_folder)
{
    glob_t matches = { 0 };
    int ret = glob(pattern, GLOB_BRACE | GLOB_MARK | GLOB_NOSORT, NULL, &matches) == GLOB_NOSPACE
                  ? AVERROR(ENOMEM)
                  : 0;

    for (size_t i = 0; i < matches.gl_pathc && ret >= 0; i++) {
        const char *path = matches.gl_pathv[i];

        if (path[strlen(path) - 1] == '/' ||
            (is_folder && !av_match_name(extension_of(path), "bin,pcd,ply")))
            continue;
        char *copy = av_strdup(path);

        ret = copy ? av_dynarray_add_nofree(&s->scan_paths, &s->nb_scans, copy) : AVERROR(ENOMEM);
        if (ret < 0)
            av_free(copy);
    }
    globfree(&matches);
    return ret;
}

static int check_list(AVFilterContext *ctx)
{
    const LidarCalibContext *s = ctx->priv;
    char *const *paths = s->scan_paths;
    int unlike_alphabet = 0;

    for (int i = 1; i < s->nb_scans; i++) {
        if (av_strcasecmp(extension_of(paths[i]), extension_of(paths[0])))
            return REJECT(ctx,
                          "scans has files of several kinds, such as '%s' and '%s'. Choose one "
                          "with a glob, such as *.%s\n",
                          paths[0], paths[i], extension_of(paths[0]));
        if (!unlike_alphabet && strcmp(paths[i - 1], paths[i]) > 0)
            unlike_alphabet = i;
    }
    ff_fovea_log(&s->base.diag, 0, AV_LOG_INFO, "Found %d scans, from '%s' to '%s'", s->nb_scans,
                 paths[0], paths[s->nb_scans - 1]);
    if (unlike_alphabet)
        ff_fovea_log(
            &s->base.diag, 0, AV_LOG_WARNING,
            "The scans are in numeric order, with '%s' before '%s'. FFmpeg's own globs are in "
            "alphabetical order, so read depth maps with such names by a %%d pattern",
            paths[unlike_alphabet - 1], paths[unlike_alphabet]);
    return 0;
}

int ff_lidarcalib_list_scans(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    struct stat entry;
    const int exists = !stat(s->scans, &entry), is_folder = exists && S_ISDIR(entry.st_mode);
    AVBPrint pattern;

    av_bprint_init(&pattern, 0, AV_BPRINT_SIZE_COUNT_ONLY);
    if (!is_folder &&
        (exists || ff_fovea_expand_pattern(&pattern, s->scans, 0) || !strpbrk(s->scans, WILDCARDS)))
        return 0;
    av_bprint_init(&pattern, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (const char *p = s->scans; *p; p++)
        av_bprintf(&pattern, "%s%c", is_folder && strchr(WILDCARDS "\\", *p) ? "\\" : "", *p);
    if (is_folder)
        av_bprintf(&pattern, "%s*", s->scans[strlen(s->scans) - 1] == '/' ? "" : "/");
    const int ret =
        av_bprint_is_complete(&pattern) ? add_matches(s, pattern.str, is_folder) : AVERROR(ENOMEM);

    av_bprint_finalize(&pattern, NULL);
    if (ret < 0)
        return ret;
    if (!s->nb_scans)
        return REJECT(ctx,
                      is_folder ? "The folder '%s' has no readable .bin, .pcd or .ply files\n"
                                : "No scan matches '%s'\n",
                      s->scans);
    qsort(s->scan_paths, s->nb_scans, sizeof(*s->scan_paths),
          has_decimal_names(s) ? compare_decimal_paths : compare_paths);
    return check_list(ctx);
}

void ff_lidarcalib_free_scans(LidarCalibContext *s)
{
    while (s->nb_scans)
        av_free(s->scan_paths[--s->nb_scans]);
    av_freep(&s->scan_paths);
}

int ff_lidarcalib_read_scan(LidarCalibContext *s, FoveaCloud *scan)
{
    AVFilterContext *ctx = s->base.diag.ctx;
    const int64_t frame = s->results.nb_frames, number = s->start_number + frame;
    AVBPrint path;
    int ret;

    if (s->scan_paths && number >= s->nb_scans)
        return REJECT(ctx,
                      "Frame %" PRId64 " has no scan: '%s' has %d, and start_number skips %d\n",
                      frame, s->scans, s->nb_scans, s->start_number);
    if (s->scan_paths)
        return ff_fovea_error(
            fovea_cloud_read(scan, s->scan_paths[number], ff_fovea_log_callback, ctx));
    av_bprint_init(&path, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (!ff_fovea_expand_pattern(&path, s->scans, number) && frame)
        ret = REJECT(ctx, "There is a second frame, but scans names only one file. Give a pattern, "
                          "such as velodyne/%%06d.bin, or a folder\n");
    else if (!av_bprint_is_complete(&path))
        ret = AVERROR(ENOMEM);
    else
        ret = ff_fovea_error(fovea_cloud_read(scan, path.str, ff_fovea_log_callback, ctx));
    av_bprint_finalize(&path, NULL);
    return ret;
}
