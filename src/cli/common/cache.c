/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <libavutil/avstring.h>
#include <libavutil/avutil.h>
#include <libavutil/md5.h>

#include "base/file.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"

#define PREFIX "fovea-"

enum {
    MAX_AGE = 30 * 24 * 3600 /* seconds */
};

static Path path_of_entry(const Cache *cache, CacheKey key)
{
    return path_of(cache->folder.text, PREFIX "%s.json", key.text);
}

static int is_entry(const char *name)
{
    const char *key = NULL;

    return av_strstart(name, PREFIX, &key) && strspn(key, "0123456789abcdef") == 32 &&
           !strcmp(key + 32, ".json");
}

static void delete_old_entries(const Cache *cache)
{
    DIR *folder = opendir(cache->folder.text);
    struct stat file;

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (is_entry(entry->d_name) && !fstatat(dirfd(folder), entry->d_name, &file, 0) &&
            file.st_mtime < time(NULL) - MAX_AGE)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
}

int cache_open(Cache *cache, const char *folder)
{
    if (folder)
        cache->folder = path_of(folder, ".");
    else
        fovea_cache_path(cache->folder.text, sizeof(cache->folder.text), "ladder");
    if (*cache->folder.text)
        fovea_make_parent_folders(path_of(cache->folder.text, ".").text);
    if (!access(cache->folder.text, W_OK | X_OK)) {
        delete_old_entries(cache);
        return 0;
    }
    if (folder)
        return cli_fail("cannot keep trials in '%s': %s", folder, strerror(errno));
    fputs("fovea: warning: there is no writable cache folder, so this run cannot be resumed. Name "
          "one with --cache\n",
          stderr);
    *cache->folder.text = 0;
    return 0;
}

CacheKey cache_key(json_t *what)
{
    json_t *all = json_pack("[osss]", what, fovea_version(), fovea_commit, av_version_info());
    char *text = json_dumps(all, JSON_COMPACT);
    CacheKey key = { "" };
    uint8_t sum[16];

    if (text) {
        av_md5_sum(sum, (const uint8_t *)text, strlen(text));
        text_hex(key.text, sum, COUNT_OF(sum));
    }
    free(text);
    json_decref(all);
    return key;
}

json_t *cache_load(const Cache *cache, CacheKey key)
{
    const Path path = path_of_entry(cache, key);

    if (!*cache->folder.text || !*key.text)
        return NULL;
    utimensat(AT_FDCWD, path.text, NULL, 0);
    return json_load_file(path.text, 0, NULL);
}

int cache_save(const Cache *cache, CacheKey key, const json_t *value)
{
    Output output;

    if (!*cache->folder.text || !*key.text)
        return 0;
    if (output_open(&output, path_of_entry(cache, key).text, FOVEA_OUTPUT_OWNED))
        return EXIT_BAD_INPUT;
    return output_json(&output, value, JSON_COMPACT | JSON_REAL_PRECISION(CACHE_DIGITS));
}
