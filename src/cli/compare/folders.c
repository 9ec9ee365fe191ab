/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/folders.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"
#include "cli/compare/encode.h"
#include "cli/compare/failures.h"
#include "cli/compare/package.h"
#include "cli/compare/results.h"
#include "cli/compare/summary.h"

enum {
    NO_SOURCE = -1,
    SEVERAL_SOURCES = -2,
};

typedef struct Folder {
    const char *path;
    struct dirent **entries;
    int count;
} Folder;

/*
 * Decides by the extension. Audio formats also have a video codec, for cover art, and are left out.
 */
static int is_video(const struct dirent *entry)
{
    const AVOutputFormat *format = av_guess_format(NULL, entry->d_name, NULL);

    if (*entry->d_name == '.' || entry->d_type == DT_DIR ||
        av_match_ext(entry->d_name, "m4a,m4b,m4s,wma,mka"))
        return 0;
    if (av_match_ext(entry->d_name, "yuv,rgb,mts,m2ts,qt,ogv,webm"))
        return 1;
    return format && format->video_codec != AV_CODEC_ID_NONE &&
           format->video_codec != AV_CODEC_ID_PNG && format->video_codec != AV_CODEC_ID_MJPEG;
}

static int open_folder(Folder *folder, const char *path)
{
    folder->path = path;
    folder->count = scandir(path, &folder->entries, is_video, versionsort);
    if (folder->count < 0)
        return cli_fail("cannot read the folder '%s': %s", path, strerror(errno));
    return folder->count ? 0 : cli_fail("the folder '%s' has no video", path);
}

static void close_folder(Folder *folder)
{
    for (int i = 0; i < folder->count; i++)
        free(folder->entries[i]);
    free((void *)folder->entries);
}

static Path path_in(const Folder *folder, int index)
{
    const size_t length = strlen(folder->path);
    Path path;

    snprintf(path.text, sizeof(path.text), "%s%s%s", folder->path,
             folder->path[length - 1] == '/' ? "" : "/", folder->entries[index]->d_name);
    return path;
}

/*
 * Rates how well an encode's name matches a source's. The same name is best, then the longest
 * source stem that starts it. 0 means no match.
 */
static size_t match_strength(const char *encode, const char *source)
{
    const char *dot = strrchr(source, '.');
    const size_t stem = dot ? (size_t)(dot - source) : strlen(source);

    if (!strcmp(encode, source))
        return SIZE_MAX;
    return !strncmp(encode, source, stem) && strchr("._- ", encode[stem]) ? stem : 0;
}

static int source_of(const Folder *sources, const char *encode)
{
    int found = NO_SOURCE;
    size_t best = 0;

    for (int i = 0; i < sources->count; i++) {
        const size_t fit = match_strength(encode, sources->entries[i]->d_name);

        if (fit && fit >= best)
            found = fit > best ? i : SEVERAL_SOURCES;
        best = MAX(best, fit);
    }
    return found;
}

static int add_error(json_t *rows, const char *source, const char *encode, const char *error)
{
    cli_fail("%s: %s", *encode ? encode : source, error);
    return summary_add_error(rows, source, encode, error);
}

/* Scores the encodes that `matches` assigns to this source. A bad option ends the whole run. */
static int compare_title(const Comparison *base, const Folder *folders, const int *matches,
                         int source, const Destinations *to, json_t *rows)
{
    Comparison *c = malloc(sizeof(*c));
    const Path path = path_in(&folders[0], source);
    Video encode = base->encodes->video;
    int status = EXIT_BAD_INPUT;

    if (!c)
        return cli_fail("out of memory");
    *c = *base;
    c->source.path = path.text;
    for (int i = 0; i < folders[1].count; i++) {
        if (matches[i] != source)
            continue;
        encode.path = comparison_copy_text(c, path_in(&folders[1], i).text);
        if (!encode.path || comparison_add_package(c, &encode))
            goto end;
    }
    if (!c->count && !c->failure_count)
        status = add_error(rows, path.text, "", "no encode matches its name");
    else if (!comparison_run_each(c) && !comparison_print(c, to))
        status = summary_add(rows, c);
end:
    comparison_free(c);
    free(c);
    return status;
}

static int compare_titles(const Comparison *base, const Folder *folders, const Destinations *to,
                          json_t *rows)
{
    int *matches = calloc(folders[1].count, sizeof(*matches)), status = 0;

    if (!matches)
        return cli_fail("out of memory");
    for (int i = 0; i < folders[1].count; i++)
        matches[i] = source_of(&folders[0], folders[1].entries[i]->d_name);
    for (int i = 0; i < folders[0].count && !status; i++)
        status = compare_title(base, folders, matches, i, to, rows);
    for (int i = 0; i < folders[1].count && !status; i++)
        if (matches[i] < 0)
            status = add_error(rows, "", path_in(&folders[1], i).text,
                               matches[i] == NO_SOURCE ? "no source matches its name"
                                                       : "several sources match its name");
    free(matches);
    return status;
}

int compare_folders(const Comparison *base, char *const *paths, Destinations *to)
{
    Folder folders[2] = { { NULL, NULL, 0 }, { NULL, NULL, 0 } };
    Output json = { .file = NULL };
    json_t *rows = json_array();
    int status = EXIT_BAD_INPUT;

    if (to->report) {
        cli_fail("--report covers one source, so it cannot be used with folders");
        goto end;
    }
    if (open_folder(&folders[0], paths[0]) || open_folder(&folders[1], paths[1]))
        goto end;
    if (is_same_file(paths[0], paths[1])) {
        cli_fail("the two folders are the same");
        goto end;
    }
    if (output_open(&json, to->json, FOVEA_OUTPUT_SUMMARY) ||
        destinations_open(to, 0, FOVEA_OUTPUT_SUMMARY, NULL, 0) ||
        compare_titles(base, folders, to, rows))
        goto end;
    if (summary_write_json(&json, rows) || summary_write_csv(&to->csv_file, rows) ||
        summary_write_junit(&to->junit_file, rows))
        goto end;
    status = summary_status(rows);
end:
    output_discard(&json);
    close_folder(&folders[0]);
    close_folder(&folders[1]);
    json_decref(rows);
    return status;
}
