/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes CAMBI's maps under the names that libvmaf's option heatmaps_path gives them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <fovea/libvmaf.h>

#include "base/arena.h"
#include "base/log.h"

struct FoveaHeatmaps {
    Arena arena;
    Log log;
    const char *folder;
    FILE *files[FOVEA_MAX_MAP_LAYERS];
};

int fovea_heatmaps_open(FoveaHeatmaps **heatmaps, const char *folder, FoveaLogCallback log,
                        void *log_opaque)
{
    const Log own_log = { log, log_opaque };
    FoveaHeatmaps *h = *heatmaps = calloc(1, sizeof(*h));

    if (h && (h->folder = fovea_arena_printf(&h->arena, "%s", folder))) {
        h->log = own_log;
        return FOVEA_OK;
    }
    fovea_heatmaps_close(heatmaps);
    return FAIL_MEMORY(&own_log);
}

static int fail_write(const FoveaHeatmaps *h, const char *path)
{
    return FAIL(&h->log, FOVEA_ERROR_IO, "Cannot write the heat maps to %s: %s", path,
                strerror(errno ? errno : EIO));
}

/* Creates the parent directories of a path. A failure is reported when the file is opened. */
static void make_parent_dirs(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int open_file(FoveaHeatmaps *h, int scale, const FoveaMapLayer *layer)
{
    char *path = fovea_arena_printf(&h->arena, "%s/cambi_heatmap_scale_%d_%dx%d_16b.gray",
                                    h->folder, scale, layer->width, layer->height);

    if (!path)
        return FAIL_MEMORY(&h->log);
    make_parent_dirs(path);
    h->files[scale] = fopen(path, "wbe");
    return h->files[scale] ? FOVEA_OK : fail_write(h, path);
}

int fovea_heatmaps_write(FoveaHeatmaps *h, const FoveaMap *map, int64_t frame)
{
    for (int i = 0; i < map->layer_count; i++) {
        const FoveaMapLayer *layer = &map->layers[i];
        const size_t size = sizeof(*layer->values) * layer->width * layer->height;
        const int status = h->files[i] ? FOVEA_OK : open_file(h, i, layer);

        if (status < 0)
            return status;
        if (fseeko(h->files[i], (off_t)size * frame, SEEK_SET) ||
            fwrite(layer->values, size, 1, h->files[i]) != 1)
            return fail_write(h, h->folder);
    }
    return FOVEA_OK;
}

int fovea_heatmaps_close(FoveaHeatmaps **heatmaps)
{
    FoveaHeatmaps *h = *heatmaps;
    int status = FOVEA_OK;

    if (!h)
        return FOVEA_OK;
    for (int i = 0; i < FOVEA_MAX_MAP_LAYERS; i++)
        if (h->files[i] && fclose(h->files[i]) && status == FOVEA_OK)
            status = fail_write(h, h->folder);
    fovea_arena_free(&h->arena);
    free(h);
    *heatmaps = NULL;
    return status;
}
