/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The folder of a package, which appears whole or not at all. Work is done in a hidden folder
 * beside it, which outlasts a run that is killed. Functions return 0, or an exit status after an
 * error message.
 */
#ifndef FOVEA_CLI_PACKAGE_FOLDER_H
#define FOVEA_CLI_PACKAGE_FOLDER_H

#include "cli/common/path.h"

typedef struct PackageFolder {
    const char *name; /* as the user gave it */
    Path path, work, staging;
    int is_shared;
    int lock; /* a file descriptor; valid if `work` is set */
} PackageFolder;

/*
 * Refuses a folder that holds anything but an unchanged package of ours, and locks the work folder.
 * Processes with `is_shared` can work in it together, but cannot publish.
 */
int package_folder_open(PackageFolder *folder, const char *name, int is_shared);

/* Whether a path, which need not exist, lies in the package's folder. */
int package_folder_holds(const PackageFolder *folder, const char *path);

/* Creates `staging`, empty. */
int package_folder_stage(const PackageFolder *folder);

/* Puts `staging` in the package's place, and deletes the work folder. */
int package_folder_publish(PackageFolder *folder);

/* Keeps the work folder only if it has finished encodes. */
void package_folder_close(PackageFolder *folder);

#endif
