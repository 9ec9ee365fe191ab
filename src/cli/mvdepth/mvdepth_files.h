/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The paths in the workspace OUT, and which of its files Fovea may overwrite. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_FILES_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_FILES_H

#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"

/*
 * A view's files, in the order of writing. Those after the record wait until all views are solved.
 */
typedef enum ViewFile {
    FILE_PICTURE,
    FILE_DEPTH,
    FILE_NORMAL,
    FILE_EXR_DEPTH,
    FILE_EXR_SIMILARITY,
    FILE_RECORD,
    FILE_CONFIRMED_DEPTH,
    FILE_CONFIRMED_NORMAL,
    VIEW_FILES
} ViewFile;

/* Returns the view's name for COLMAP: a relative path that never leaves its folder. */
const char *name_of(const Job *job, int view);
Path view_path(const Job *job, int view, ViewFile file);
Path photo_path(const Job *job, int view);

/* Whether a file exists, but was not written by this command. */
int is_foreign(const Job *job, Path path);

/* Sets `workspace`. Call it after origin_choose(), and before any view's files are looked for. */
void workspace_choose(Job *job);

/* Fails if the run would overwrite a foreign file. Sets `owns_workspace`. */
int workspace_open(Job *job);

/* Creates the folders for `path`, marks the file as Fovea's, and opens it. */
int workspace_output(Output *output, const Job *job, Path path);

/* Returns 0 if the file cannot be read. */
uint64_t hash_file(Path path);

#endif
