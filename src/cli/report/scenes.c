/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's worst scenes: for each, its worst region in source pixels. scenes.js runs the wipe.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <libavfilter/fovea/api/converter.h>
#include <libavutil/base64.h>

#include "base/util.h"
#include "cli/common/progress.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/media/pictures.h"
#include "cli/report/damage.h"
#include "cli/report/scene_choice.h"
#include "cli/report/scene_frames.h"
#include "cli/report/sections.h"

enum {
    MAX_SCENES = 3,         /* for each encode */
    SCENES_PER_REPORT = 12, /* but each encode gets one */
    BYTES_PER_REPORT = 3000000,
    REGION_WIDTH = 640,
    REGION_HEIGHT = 360,
    MIN_REGION_WIDTH = 96,
    PREVIEW_SIDE = 320
};

/* ---- Compressing ---- */

typedef struct Region {
    FoveaRect rect; /* in the scored area */
    PictureCoding coding;
    Compressed pictures[SCENE_FRAMES];
} Region;

static void free_region(Region *region)
{
    for (int i = 0; i < SCENE_FRAMES; i++)
        free(region->pictures[i].bytes);
    *region = (Region){ .rect = region->rect };
}

/* Returns the size in bytes, or an AVERROR. */
static int64_t compress_region(Region *region, const SceneFrames *scene, PictureCoding coding)
{
    int64_t size = 0;

    free_region(region);
    region->coding = coding;
    for (int i = 0; i < SCENE_FRAMES; i++) {
        AVFrame *part =
            (i == FRAME_MAP ? damage_overlay : scene_crop)(scene->frames[i], region->rect);
        const int ret = part ? picture_compress(&region->pictures[i], part,
                                                i == FRAME_MAP ? CODING_LOSSLESS : coding)
                             : AVERROR(ENOMEM);

        av_frame_free(&part);
        if (ret < 0)
            return ret;
        size += (int64_t)region->pictures[i].size;
    }
    return size;
}

/* To fit `max_bytes`, the region gives up exactness first and then area, but never resolution. */
static int make_region(Region *region, const SceneFrames *scene, int64_t max_bytes)
{
    for (int width = REGION_WIDTH;;) {
        const Size size = { MIN(width, scene->area.width),
                            MIN(width * REGION_HEIGHT / REGION_WIDTH, scene->area.height) };
        int64_t bytes = damage_worst_region(&region->rect, scene->frames[FRAME_MAP], size);

        if (bytes >= 0 && (bytes = compress_region(region, scene, CODING_LOSSLESS)) > max_bytes)
            bytes = compress_region(region, scene, CODING_NEAR_LOSSLESS);
        if (bytes <= max_bytes || width == MIN_REGION_WIDTH)
            return (int)MIN(bytes, 0);
        width = (int)(width * sqrt((double)MAX(max_bytes, 0) / (double)bytes));
        width = MAX(ALIGN_DOWN(width, 16), MIN_REGION_WIDTH);
    }
}

static int make_preview(Compressed *preview, const SceneFrames *scene, int side)
{
    const AVFrame *source = scene->frames[FRAME_SOURCE];
    const double width =
        source->width *
        (scene->sample_aspect_ratio.num > 0 ? av_q2d(scene->sample_aspect_ratio) : 1);
    const double factor = MIN(side / MAX(width, source->height), 1);
    const FrameFormat from = { source->width, source->height, source->format, AVCOL_SPC_RGB,
                               AVCOL_RANGE_JPEG };
    FrameFormat to = from;
    Converter converter = { .graph = NULL };

    to.width = MAX((int)(width * factor), 2);
    to.height = MAX((int)(source->height * factor), 2);
    int ret = avfilter_fovea_convert(&converter, source, &from, &to, "bicubic", 1);

    if (ret >= 0)
        ret = picture_compress(preview, converter.output, CODING_PREVIEW);
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}

/* ---- Markup ---- */

static void put_picture(FILE *file, const Compressed *picture, const char *class, const char *alt)
{
    enum {
        CHUNK = 3 * 1024 /* a multiple of 3 needs no padding */
    };
    char text[AV_BASE64_SIZE(CHUNK)];

    fprintf(file, "<img class=\"%s\" alt=\"%s\" src=\"data:%s;base64,", class, alt, picture->type);
    for (size_t at = 0; at < picture->size; at += CHUNK)
        fputs(av_base64_encode(text, sizeof(text), (const uint8_t *)picture->bytes + at,
                               (int)MIN(picture->size - at, CHUNK)),
              file);
    fputs("\">\n", file);
}

static void put_wipe(FILE *file, const Region *region)
{
    fprintf(file,
            "<div class=\"wipe\" style=\"--width:%d\"><div class=\"stage\">"
            "<div class=\"view\"><div class=\"layers\">\n",
            region->rect.width);
    put_picture(file, &region->pictures[FRAME_SOURCE], "source", "source");
    put_picture(file, &region->pictures[FRAME_ENCODE], "encode", "encode");
    put_picture(file, &region->pictures[FRAME_MAP], "damage", "damage");
    fputs("</div></div><i></i></div>\n<label>source <input type=\"range\" "
          "aria-label=\"Wipe between source and encode\"> encode</label></div>\n",
          file);
}

static void put_locator(FILE *file, const Compressed *preview, FoveaRect rect, FoveaRect area)
{
    fputs("<div class=\"locator\">", file);
    put_picture(file, preview, "frame", "the whole frame of the source");
    fprintf(file, "<i style=\"left:%.2f%%;top:%.2f%%;width:%.2f%%;height:%.2f%%\"></i></div>\n",
            100.0 * rect.x / area.width, 100.0 * rect.y / area.height,
            100.0 * rect.width / area.width, 100.0 * rect.height / area.height);
}

static void put_switches(FILE *file, const EncodeResult *encode)
{
    fprintf(file,
            "<label><input type=\"checkbox\" name=\"magnify\"> Magnify twice</label>\n"
            "<label><input type=\"checkbox\" name=\"damage\"> Show the damage (%s)</label>\n"
            "<p class=\"aside scale\">none <span>",
            scene_map_metric(encode));
    for (int i = 0; i < DAMAGE_LEVELS; i++)
        fprintf(file, "<i style=\"background:#%08" PRIx32 "\"></i>",
                damage_colors[i] << 8 | damage_colors[i] >> 24);
    fputs("</span> severe</p>\n", file);
}

static void put_figure(FILE *file, const EncodeResult *encode, const SceneFrames *scene,
                       const Region *region, const Compressed *preview)
{
    const FoveaRect rect = region->rect;

    fputs("<figure class=\"scene\">\n", file);
    put_wipe(file, region);
    fputs("<figcaption>\n", file);
    put_locator(file, preview, rect, scene->area);
    fprintf(file, "<div><p class=\"aside\">%dx%d source pixels at %d,%d, %s%s.%s</p>\n", rect.width,
            rect.height, scene->area.x + rect.x, scene->area.y + rect.y,
            scene->is_tone_mapped ? "tone-mapped, " : "",
            region->coding == CODING_LOSSLESS ? "lossless" : "visually lossless",
            encode->result.is_deinterlaced ? " The source is shown before deinterlacing." : "");
    put_switches(file, encode);
    fputs("</div></figcaption></figure>\n", file);
}

/* `share` is the number of scenes that share the report's bytes. */
static void put_pictures(FILE *file, const Comparison *c, const EncodeResult *encode, double time,
                         int share)
{
    const int side = share > SCENES_PER_REPORT ? PREVIEW_SIDE / 2 : PREVIEW_SIDE;
    SceneFrames scene;
    Region region = { .coding = CODING_LOSSLESS };
    Compressed preview = { .bytes = NULL };
    const char *error = scene_frames_read(&scene, c, encode, time);

    if (!error &&
        (make_preview(&preview, &scene, side) < 0 ||
         make_region(&region, &scene, BYTES_PER_REPORT / share - (int64_t)preview.size) < 0))
        error = "The pictures could not be compressed.";
    if (error)
        fprintf(file, "<p class=\"aside\">%s</p>\n", error);
    else
        put_figure(file, encode, &scene, &region, &preview);
    free(preview.bytes);
    free_region(&region);
    scene_frames_free(&scene);
}

static void put_heading(FILE *file, const Comparison *c, int encode, const Scene *scene,
                        int numbers_shots)
{
    const FoveaQualityInfo *info = encode_info(&c->encodes[encode]);

    fputs("<h3>", file);
    report_name(file, c, encode);
    fprintf(file, " <span class=\"aside\">at %s, frame %" PRId64, clock_text(scene->time).text,
            scene->frame);
    if (numbers_shots && scene->shots > 1)
        fprintf(file, ", shot %d of %d", scene->shot, scene->shots);
    fputs(": ", file);
    put_markup(file, info->series[info->lead_series]);
    fprintf(file, " %.4g, in a second of %.4g</span></h3>\n", scene->score, scene->mean);
}

void report_scenes(FILE *file, const Comparison *c, int numbers_shots)
{
    const int per_encode = CLAMP(SCENES_PER_REPORT / c->count, 1, MAX_SCENES);
    Scene scenes[FOVEA_MAX_RENDITIONS][MAX_SCENES];
    int counts[FOVEA_MAX_RENDITIONS], total = 0, done = 0;

    for (int e = 0; e < c->count; e++)
        total += counts[e] = scenes_choose(scenes[e], per_encode, &c->encodes[e]);
    if (!total)
        return;
    fputs("<h2>The worst scenes</h2>\n<p class=\"aside\">Each shows the most damaged region of its "
          "frame, with the encode scaled as it was scored. Drag across it to wipe.</p>\n",
          file);
    for (int e = 0; e < c->count; e++) {
        for (int i = 0; i < counts[e]; i++) {
            progress_draw("Making the report", (double)done++ / total);
            put_heading(file, c, e, &scenes[e][i], numbers_shots);
            put_pictures(file, c, &c->encodes[e], scenes[e][i].time, total);
        }
    }
    progress_clear();
}
