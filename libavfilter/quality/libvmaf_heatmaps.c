/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes CAMBI's heat maps for the libvmaf filter's option heatmaps_path. */
#include "config.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "libavutil/avstring.h"
#include "libavutil/file_open.h"
#include "libavutil/mem.h"

#include "libvmaf.h"

static int write_error(AVFilterContext *ctx, const char *path)
{
    const int error = AVERROR(errno ? errno : EIO);

    av_log(ctx, AV_LOG_ERROR, "Cannot write the heat maps%s%s: %s\n", *path ? " to " : "", path,
           av_err2str(error));
    return error;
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

static int open_file(FILE **file, AVFilterContext *ctx, const char *dir, int scale,
                     const FoveaMapLayer *layer)
{
    char *path = av_asprintf("%s/cambi_heatmap_scale_%d_%dx%d_16b.gray", dir, scale, layer->width,
                             layer->height);

    if (!path)
        return AVERROR(ENOMEM);
    make_parent_dirs(path);
    *file = avpriv_fopen_utf8(path, "wb");
    const int ret = *file ? 0 : write_error(ctx, path);
    av_free(path);
    return ret;
}

/* With subsampling, the skipped frames are left as zeros. */
int ff_libvmaf_write_heatmaps(Heatmaps *h, AVFilterContext *ctx, const char *dir,
                              const FoveaMap *map, int64_t frame)
{
    int ret;

    for (int i = 0; i < map->layer_count; i++) {
        const FoveaMapLayer *layer = &map->layers[i];
        const size_t size = sizeof(*layer->values) * layer->width * layer->height;

        if (!h->files[i] && (ret = open_file(&h->files[i], ctx, dir, i, layer)) < 0)
            return ret;
        if (fseeko(h->files[i], (off_t)size * frame, SEEK_SET) ||
            fwrite(layer->values, size, 1, h->files[i]) != 1)
            return write_error(ctx, dir);
    }
    return 0;
}

int ff_libvmaf_close_heatmaps(Heatmaps *h, AVFilterContext *ctx)
{
    int ret = 0;

    for (int i = 0; i < FOVEA_MAX_MAP_LAYERS; i++) {
        if (h->files[i] && fclose(h->files[i]) && ret >= 0)
            ret = write_error(ctx, "");
        h->files[i] = NULL;
    }
    return ret;
}
