/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "libavutil/avstring.h"
#include "libavutil/file_open.h"
#include "libavutil/mem.h"

#include "libvmaf.h"

static int fail(AVFilterContext *ctx, const char *what)
{
    const int error = AVERROR(errno ? errno : EIO);

    av_log(ctx, AV_LOG_ERROR, "Cannot write the heat maps%s%s: %s\n", *what ? " to " : "", what,
           av_err2str(error));
    return error;
}

/* A folder that cannot be made shows when the file is opened. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int open_file(FILE **file, AVFilterContext *ctx, const char *folder, int scale,
                     const FoveaMapLayer *layer)
{
    char *path = av_asprintf("%s/cambi_heatmap_scale_%d_%dx%d_16b.gray", folder, scale,
                             layer->width, layer->height);

    if (!path)
        return AVERROR(ENOMEM);
    make_folders(path);
    *file = avpriv_fopen_utf8(path, "wb");
    const int ret = *file ? 0 : fail(ctx, path);
    av_free(path);
    return ret;
}

/* Under subsampling, the frames between are left as zeros. */
int ff_libvmaf_write_heatmaps(Heatmaps *h, AVFilterContext *ctx, const char *folder,
                              const FoveaMap *map, int64_t frame)
{
    int ret = 0;

    for (int i = 0; i < map->layer_count && ret >= 0; i++) {
        const FoveaMapLayer *layer = &map->layers[i];
        const size_t size = sizeof(*layer->values) * layer->width * layer->height;

        if (!h->files[i])
            ret = open_file(&h->files[i], ctx, folder, i, layer);
        if (ret >= 0 && (fseeko(h->files[i], (off_t)size * frame, SEEK_SET) ||
                         fwrite(layer->values, size, 1, h->files[i]) != 1))
            ret = fail(ctx, folder);
    }
    return ret;
}

int ff_libvmaf_close_heatmaps(Heatmaps *h, AVFilterContext *ctx)
{
    int ret = 0;

    for (int i = 0; i < FOVEA_MAX_MAP_LAYERS; i++) {
        if (h->files[i] && fclose(h->files[i]) && ret >= 0)
            ret = fail(ctx, "");
        h->files[i] = NULL;
    }
    return ret;
}
