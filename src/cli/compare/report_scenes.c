/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The report's worst scenes. Each is scored again as a range of one frame, to get its pictures and
 * its map.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/rows.h>
#include <libavfilter/buffersink.h>
#include <libavutil/base64.h>

#include "base/util.h"
#include "cli/common/progress.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/report_parts.h"
#include "cli/compare/scoring.h"
#include "cli/media/input.h"
#include "cli/media/pictures.h"

/* The graph's outputs. */
enum {
    PICTURE_ENCODE,
    PICTURE_MAP,
    PICTURE_SOURCE,
    PICTURES
};

enum {
    MAX_SCENES = 3, /* for each encode */
    SCENES_PER_REPORT = 24,
    LONGEST_SIDE = 640,
    BYTES_PER_REPORT = 2000000
};

typedef struct Scene {
    Comparison comparison;
    AVFrame *pictures[PICTURES];
    int is_scored; /* the encode's picture is the frame that was scored */
    int64_t frames[PICTURES], first_pts[PICTURES];
} Scene;

/*
 * Where the encode has no frame, the previous one is shown: the last that was scored, or else the
 * last whose time has come.
 */
static int on_frame(void *opaque, int output, AVFrame *frame)
{
    Scene *scene = opaque;
    const Comparison *c = &scene->comparison;
    const int is_scored =
        av_dict_get(frame->metadata, "lavfi.quality.", NULL, AV_DICT_IGNORE_SUFFIX) != NULL;

    /* Times count from an output's first frame, after any filter. Only scored frames have maps. */
    if (!scene->frames[output]++)
        scene->first_pts[output] = frame->pts;
    const double time = ((double)frame->pts - (double)scene->first_pts[output]) *
                        av_q2d(av_buffersink_get_time_base(c->runner.sinks[output]));
    const int is_due = output == PICTURE_MAP || time < c->end;

    if (output == PICTURE_ENCODE ? !is_scored && (scene->is_scored || !is_due) : !is_due)
        return 0;
    scene->is_scored |= output == PICTURE_ENCODE && is_scored;
    av_frame_free(&scene->pictures[output]);
    scene->pictures[output] = av_frame_clone(frame);
    return 0;
}

static void put_picture(FILE *file, const AVFrame *frame, Size size, size_t max_bytes,
                        const char *caption)
{
    char *bytes = NULL;
    size_t count = 0;
    const int ret =
        picture_make_thumbnail(&bytes, &count, frame, size.width, size.height, max_bytes);
    char *text = ret < 0 ? NULL : malloc(AV_BASE64_SIZE(count));

    if (text)
        fprintf(
            file,
            "<figure><img alt=\"%s\" "
            "src=\"data:image/jpeg;base64,%s\"><figcaption>%s</figcaption></figure>\n",
            caption,
            av_base64_encode(text, (int)AV_BASE64_SIZE(count), (const uint8_t *)bytes, (int)count),
            caption);
    free(text);
    free(bytes);
}

static Size thumbnail_size(const AVFrame *source, int side)
{
    const double width =
        source->width *
        (source->sample_aspect_ratio.num > 0 ? av_q2d(source->sample_aspect_ratio) : 1);
    const double factor = MIN(side / MAX(width, source->height), 1);

    return (Size){ MAX((int)(width * factor), 2), MAX((int)(source->height * factor), 2) };
}

/* A pipe cannot be read again. */
static int can_read_again(const Video *video)
{
    return !video->is_gone && input_can_reopen(video->path);
}

static void free_scene(Scene *scene)
{
    for (int i = 0; i < PICTURES; i++)
        av_frame_free(&scene->pictures[i]);
    comparison_free(&scene->comparison);
}

/* Scores from `start` to `time`. Returns whether that gave the source's picture and the map. */
static int find_scene(Scene *scene, const Comparison *c, const EncodeResult *encode, double start,
                      double time)
{
    const char *lead = encode_info(encode)->series[encode_info(encode)->lead_series];
    const char *map = !strcmp(lead, "cambi") || !strcmp(lead, "ssimulacra2") ? lead : "vif";

    *scene = (Scene){ { { [SETTING_METRICS] = map,
                          [SETTING_MAP] = map,
                          [SETTING_SCALER] = c->settings[SETTING_SCALER],
                          [SETTING_SYNC] = c->settings[SETTING_SYNC],
                          [SETTING_HOLD] = "1",
                          [SETTING_ALIGN] =
                              encode->alignment.needs_start ? c->settings[SETTING_ALIGN] : "0" },
                        .start = MAX(start - 1e-6, 0),
                        .end = time + 1e-6,
                        .source = c->source,
                        .encodes[0] = { encode->video, .alignment = encode->alignment },
                        .count = 1,
                        .runner = { c->runner.threads, .on_frame = on_frame, .opaque = scene,
                                    .last_output = 1 + PICTURE_MAP } },
                      .is_scored = 0 };
    memcpy(scene->comparison.encodes->alignment.hints.areas, encode->alignment.areas,
           sizeof(encode->alignment.areas));
    return can_read_again(&c->source) && can_read_again(&encode->video) &&
           !comparison_run(&scene->comparison) && scene->pictures[PICTURE_SOURCE] &&
           scene->pictures[PICTURE_MAP];
}

static void put_scene(FILE *file, Scene *scene, int transfer, int scenes)
{
    const int is_hdr = avfilter_fovea_is_hdr(transfer);
    AVFrame *source = scene->pictures[PICTURE_SOURCE], *encode = scene->pictures[PICTURE_ENCODE];
    const Size size =
        thumbnail_size(source, scenes > SCENES_PER_REPORT ? LONGEST_SIDE / 2 : LONGEST_SIDE);
    const size_t max_bytes = BYTES_PER_REPORT / (PICTURES * scenes);

    if (is_hdr && (picture_tone_map(source, transfer, size.width, size.height) < 0 ||
                   picture_tone_map(encode, transfer, size.width, size.height) < 0)) {
        fputs("<p class=\"aside\">The HDR pictures could not be tone-mapped by zscale.</p>\n",
              file);
    } else {
        put_picture(file, source, size, max_bytes, is_hdr ? "source, tone-mapped" : "source");
        put_picture(file, encode, size, max_bytes, is_hdr ? "encode, tone-mapped" : "encode");
    }
    put_picture(file, scene->pictures[PICTURE_MAP], size, max_bytes, "damage: white is severe");
}

static void put_pictures(FILE *file, const Comparison *c, const EncodeResult *encode, double time,
                         int scenes)
{
    const double max_held = 10; /* seconds */
    Scene scene;
    int is_found = find_scene(&scene, c, encode, time, time);

    /*
     * Time stamps show which picture is held only if they are what pairs the frames. Otherwise read
     * from earlier.
     */
    if (is_found && !scene.is_scored && !comparison_can_seek(&scene.comparison)) {
        free_scene(&scene);
        is_found = find_scene(&scene, c, encode, time - max_held, time) && scene.is_scored;
    }
    if (is_found && scene.pictures[PICTURE_ENCODE])
        put_scene(file, &scene, scene.comparison.encodes->result.transfer, scenes);
    else
        fputs("<p class=\"aside\">The videos could not be read again for the pictures.</p>\n",
              file);
    free_scene(&scene);
}

/* Returns a row with NULL values if the stretch has none. */
static FoveaRow worst_row(const EncodeResult *encode, const FoveaStretch *stretch, int series)
{
    const double sign = fovea_quality_lower_is_better(encode->result.quality) ? -1 : 1;
    FoveaRow worst = { 0 };

    for (FoveaRow row = { 0 }; encode_next_row(encode, &row) && row.frame <= stretch->last_frame;)
        if (row.frame >= stretch->first_frame &&
            (!worst.values || sign * row.values[series] < sign * worst.values[series]))
            worst = row;
    return worst;
}

void report_scenes(FILE *file, const Comparison *c)
{
    const int per_encode = CLAMP(SCENES_PER_REPORT / c->count, 1, MAX_SCENES);

    fputs("<h2>The worst scenes</h2>\n", file);
    for (int e = 0; e < c->count; e++) {
        const EncodeResult *encode = &c->encodes[e];
        const FoveaVerdict *verdict = encode_verdict(encode);
        const int series = encode_info(encode)->lead_series;

        for (int i = 0; verdict && i < MIN(per_encode, verdict->stretch_count); i++) {
            const FoveaRow row = worst_row(encode, &verdict->stretches[i], series);

            if (!row.values)
                continue;
            progress_draw("Making the report",
                          (double)(e * per_encode + i) / (c->count * per_encode));
            fputs("<h3>", file);
            report_name(file, c, e);
            fprintf(file,
                    " <span class=\"aside\">at %s, frame %" PRId64 ": %.4g, in a second of "
                    "%.4g</span></h3>\n<div class=\"scene\">\n",
                    clock_text(row.time).text, row.frame, row.values[series],
                    verdict->stretches[i].mean);
            put_pictures(file, c, encode, row.time, c->count * per_encode);
            fputs("</div>\n", file);
        }
    }
    progress_clear();
}
