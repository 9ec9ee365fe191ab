/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Keeps finished work as JSON files, each named by the hash of all that it depends on. A file
 * appears whole or not at all, so several processes can share a folder.
 */
#ifndef FOVEA_CLI_COMMON_CACHE_H
#define FOVEA_CLI_COMMON_CACHE_H

#include <jansson.h>

#include "cli/common/path.h"

enum {
    CACHE_DIGITS = 9 /* that a number keeps */
};

typedef struct CacheKey {
    char text[33]; /* empty if there is no key */
} CacheKey;

/* An empty path turns the cache off. */
typedef struct Cache {
    Path folder;
} Cache;

/*
 * Creates the folder, which is the user's default if `folder` is NULL, and deletes entries that
 * were not used for 30 days. Returns 0, or an exit status after an error message.
 */
int cache_open(Cache *cache, const char *folder);

/* Hashes `what`, and the versions of Fovea and FFmpeg. It takes ownership; NULL gives no key. */
CacheKey cache_key(json_t *what);

/* Returns NULL if there is no such entry. */
json_t *cache_load(const Cache *cache, CacheKey key);

/* Returns 0, or an exit status after an error message. */
int cache_save(const Cache *cache, CacheKey key, const json_t *value);

#endif
