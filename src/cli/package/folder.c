/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/package/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavformat/avformat.h>
#include <libavutil/avstring.h>

#include "base/file.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/compare/fingerprint.h"

#define LIST_NAME ".fovea-package" /* tells which files are ours */
#define LOCK_NAME "fovea.lock"

static int fail(const PackageFolder *folder, const char *cause)
{
    return cli_fail("cannot write the package '%s': %s", folder->name, cause);
}

static const char *next_name(DIR *directory)
{
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

static int count_files(const char *path)
{
    DIR *directory = opendir(path);
    int count = 0;

    while (next_name(directory))
        count++;
    if (directory)
        closedir(directory);
    return count;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* ---- Whose files they are ---- */

/* Segments are many and nobody edits them, so their size is enough. NULL if it is not a file. */
static json_t *describe_file(const char *folder, const char *name)
{
    const Path path = path_of(folder, "%s", name);
    struct stat file;

    if (lstat(path.text, &file) || !S_ISREG(file.st_mode))
        return NULL;
    return av_match_ext(name, "m4s") ? json_integer(file.st_size) : fingerprint_of(path.text);
}

static int check_contents(const PackageFolder *folder)
{
    DIR *directory = opendir(folder->path.text);

    if (!directory)
        return errno == ENOENT ? 0 : fail(folder, strerror(errno));
    json_t *list = json_load_file(path_of(folder->path.text, LIST_NAME).text, 0, NULL);
    int status = 0;

    for (const char *name; !status && (name = next_name(directory));) {
        json_t *now = describe_file(folder->path.text, name), *then = json_object_get(list, name);

        if (!json_equal(now, then) && !(list && !strcmp(name, LIST_NAME)))
            status =
                fail(folder, text_format("it holds '%s', which %s. Move that away, or name "
                                         "another folder",
                                         name, then ? "has been changed" : "Fovea did not write")
                                 .text);
        json_decref(now);
    }
    json_decref(list);
    closedir(directory);
    return status;
}

static int write_list(const char *folder)
{
    DIR *directory = opendir(folder);
    json_t *list = json_object();
    Output output;
    int failed = !directory;

    for (const char *name; (name = next_name(directory));)
        failed |= json_object_set_new(list, name, describe_file(folder, name));
    if (directory)
        closedir(directory);
    const int status = output_open(&output, path_of(folder, LIST_NAME).text, FOVEA_OUTPUT_OWNED)
                           ? EXIT_BAD_INPUT
                           : output_json(&output, failed ? NULL : list, JSON_COMPACT);

    json_decref(list);
    return status;
}

/* ---- Opening ---- */

/* As realpath(), but the last parts of the path need not exist. Empty after an error. */
static Path resolve(const char *path)
{
    Path head, resolved = { "" };
    size_t length = av_strlcpy(head.text, path, sizeof(head.text));

    if (length >= sizeof(head.text))
        return resolved;
    while (!realpath(length ? head.text : ".", resolved.text)) {
        if (errno != ENOENT || !length)
            return (Path){ "" };
        for (length--; length && head.text[length - 1] != '/';)
            length--;
        head.text[length] = 0;
    }
    if (path[length])
        resolved =
            path_of(strcmp(resolved.text, "/") != 0 ? resolved.text : "", "%s", path + length);
    for (char *end = strchr(resolved.text, 0); end > resolved.text + 1 && end[-1] == '/';)
        *--end = 0;
    return resolved;
}

int package_folder_holds(const PackageFolder *folder, const char *path)
{
    const Path resolved = resolve(path);
    const char *rest = NULL;

    return av_strstart(resolved.text, folder->path.text, &rest) && (!*rest || *rest == '/');
}

static int lock_work_folder(PackageFolder *folder, const Path *work, int is_shared)
{
    const Path lock = path_of(work->text, LOCK_NAME);

    if (count_files(work->text) && access(lock.text, F_OK))
        return fail(folder, text_format("'%s' is in the way", work->text).text);
    fovea_make_parent_folders(lock.text);
    if ((folder->lock = open(lock.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return fail(folder,
                    errno == ENOENT ? "its parent folder is not writable" : strerror(errno));
    if (flock(folder->lock, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) && errno == EWOULDBLOCK) {
        close(folder->lock);
        return fail(folder, "another run is writing it");
    }
    folder->work = *work;
    folder->staging = path_of(work->text, "staging");
    return 0;
}

int package_folder_open(PackageFolder *folder, const char *name, int is_shared)
{
    struct stat own, above;

    *folder = (PackageFolder){ name, resolve(name), .is_shared = is_shared };
    if (!*folder->path.text)
        return fail(folder, strerror(errno));
    Path parent = folder->path;
    char *slash = strrchr(parent.text, '/');

    *slash = 0;
    const Path work = path_of(parent.text, ".%s.fovea", slash + 1);

    if (is_same_file(name, ".") ||
        (!stat(folder->path.text, &own) && !stat(path_of(parent.text, ".").text, &above) &&
         own.st_dev != above.st_dev))
        return fail(folder, "the working folder or a mount point cannot be replaced. Name a folder "
                            "inside it");
    return check_contents(folder) ? EXIT_BAD_INPUT : lock_work_folder(folder, &work, is_shared);
}

/* ---- Publishing ---- */

int package_folder_stage(const PackageFolder *folder)
{
    remove_tree(folder->staging.text);
    return mkdir(folder->staging.text, 0777) ? fail(folder, strerror(errno)) : 0;
}

int package_folder_publish(PackageFolder *folder)
{
    const Path earlier = path_of(folder->work.text, "earlier");

    if (write_list(folder->staging.text) || check_contents(folder))
        return EXIT_BAD_INPUT;
    remove_tree(earlier.text);
    if (syncfs(folder->lock) || (rename(folder->path.text, earlier.text) && errno != ENOENT))
        return fail(folder, strerror(errno));
    if (rename(folder->staging.text, folder->path.text)) {
        const int error = errno;

        rename(earlier.text, folder->path.text);
        return fail(folder, strerror(error));
    }
    remove_tree(folder->work.text);
    return 0;
}

void package_folder_close(PackageFolder *folder)
{
    if (!*folder->work.text)
        return;
    if (!folder->is_shared)
        remove_tree(folder->staging.text);
    if (!folder->is_shared && count_files(folder->work.text) == 1)
        remove_tree(folder->work.text);
    close(folder->lock);
    *folder->work.text = 0;
}
