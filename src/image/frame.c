/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/frame.h"

enum {
    MAX_PREFETCH_STEP = 32 * FOVEA_ALIGNMENT
};

typedef struct ReadTask {
    Plane plane;
    const RowRing *ring;
} ReadTask;

static RowRing *new_rings(Arena *arena, int count, int width, int height)
{
    RowRing *rings = ARENA_NEW(arena, RowRing, count);

    for (int i = 0; i < count && !arena->failed; i++)
        fovea_ring_init(&rings[i], arena, width, height);
    return rings;
}

void fovea_reader_init(FrameReader *reader, Arena *arena, const FoveaQualityParams *params,
                       int rings, int earlier_count)
{
    const int count = 1 + params->renditions, width = params->width, height = params->height;

    reader->dsp = DSP_FOR_LEVEL(fovea_rows_dsp, params->cpu);
    reader->picture_count = count;
    reader->depth = params->depth;
    reader->rows.views = reader->views = ARENA_NEW(arena, PictureView, count);
    reader->scalers = fovea_arena_alloc(arena, params->renditions, sizeof(*reader->scalers));
    for (int i = 0; i < PLANES * params->renditions && !arena->failed; i++)
        fovea_row_scaler_init(&reader->scalers[i / PLANES][i % PLANES], arena, width, params->cpu);
    reader->tasks = ARENA_NEW(arena, ReadTask, 2 * PLANES * count + FRAME_MAX_EARLIER);
    reader->prefetcher.rows =
        ARENA_NEW(arena, PrefetchRow, ROW_BAND * (2 * PLANES * count + FRAME_MAX_EARLIER));
    reader->rows.prefetcher = &reader->prefetcher;
    if (rings & FOVEA_READS_LUMA)
        reader->rows.planes[0] = new_rings(arena, count, width, height);
    for (int i = 1; rings & FOVEA_READS_CHROMA && i < PLANES; i++)
        reader->rows.planes[i] =
            new_rings(arena, count, ceil_shift(width, params->log2_chroma_width),
                      ceil_shift(height, params->log2_chroma_height));
    if (rings & FOVEA_READS_COLOR) {
        reader->rows.colors = reader->colors = ARENA_NEW(arena, ColorRows, count);
        reader->color_rings = new_rings(arena, PLANES * count, width, height);
    }
    for (int i = 0; i < earlier_count; i++)
        fovea_ring_init(&reader->earlier[i], arena, width, height);
}

void fovea_reader_set_pictures(FrameReader *reader, FramePictures frame)
{
    for (int p = 0; p < reader->picture_count; p++) {
        const FoveaPicture *picture = &frame.pictures[p];
        const FoveaScaler *scaler = frame.scalers[p];
        /* The layout has been checked only if more than luma is read. */
        const int has_planes = is_valid_layout(picture->layout, picture->log2_chroma_width,
                                               picture->log2_chroma_height);
        PictureView *view = &reader->views[p];

        view->picture = *picture;
        for (int i = 0; i < (has_planes ? plane_count(picture) : 1); i++)
            view->planes[i] = scaler ? fovea_row_scaler_start(&reader->scalers[p - 1][i], scaler,
                                                              picture, i, reader->depth)
                                     : picture_plane(picture, i);
        view->picture.width = view->planes->width;
        view->picture.height = view->planes->height;
        view->picture.depth = view->planes->depth;
    }
}

static const RowRing *add_task(FrameReader *reader, const RowRing *ring, Plane plane)
{
    reader->tasks[reader->task_count++] = (ReadTask){ plane, ring };
    return ring;
}

static void start_color(FrameReader *reader, int index)
{
    const PictureView *view = &reader->views[index];
    const FoveaPicture *original = view->picture.original;
    ColorRows *color = &reader->colors[index];

    color->picture = original ? original : &view->picture;
    for (int i = 0; i < plane_count(color->picture); i++) {
        const Plane plane = original ? picture_plane(original, i) : view->planes[i];

        if (reader->rows.planes[i] && !original)
            color->planes[i] = reader->rows.planes[i][index];
        else
            color->planes[i] = *add_task(reader, &reader->color_rings[PLANES * index + i], plane);
        color->planes[i].width = plane.width;
        color->planes[i].height = plane.height;
    }
}

const FrameRows *fovea_reader_start(FrameReader *reader, const FoveaPicture *const *earlier,
                                    int references_only)
{
    FrameRows *rows = &reader->rows;

    rows->previous_reference = earlier[0];
    reader->task_count = 0;
    if (references_only)
        add_task(reader, rows->planes[0], reader->views->planes[0]);
    for (int p = 0; !references_only && p < reader->picture_count; p++) {
        for (int i = 0; i < PLANES; i++)
            if (rows->planes[i])
                add_task(reader, &rows->planes[i][p], reader->views[p].planes[i]);
        if (reader->colors)
            start_color(reader, p);
    }
    for (int i = 0; i < FRAME_MAX_EARLIER; i++)
        rows->earlier[i] =
            earlier[i] ? add_task(reader, &reader->earlier[i], picture_plane(earlier[i], 0)) : NULL;
    return rows;
}

/* Expects nearly as many steps as the previous band had. */
static void plan_prefetch(FrameReader *reader, int begin)
{
    Prefetcher *p = &reader->prefetcher;
    int bytes = 0;

    p->count = p->next = p->offset = 0;
    for (const ReadTask *task = reader->tasks + reader->task_count; task-- > reader->tasks;) {
        const Plane *plane = &task->plane;
        const int end = MIN((begin + ROW_BAND) >> plane->log2_height, plane->height);

        for (int y = begin >> plane->log2_height; y < end && !plane->scaler; y++) {
            p->rows[p->count++] = (PrefetchRow){ plane_row(plane, y), (int)plane_row_bytes(plane) };
            bytes += (int)plane_row_bytes(plane);
        }
    }
    p->step_bytes =
        MIN(ALIGN_UP(bytes / MAX(p->steps * 7 / 8, 1), FOVEA_ALIGNMENT), MAX_PREFETCH_STEP);
    p->steps = 0;
}

void fovea_reader_read(FrameReader *reader, int begin, int end)
{
    for (const ReadTask *task = reader->tasks; task < reader->tasks + reader->task_count; task++)
        fovea_ring_read(task->ring, reader->dsp, &task->plane, begin >> task->plane.log2_height,
                        ceil_shift(end, task->plane.log2_height));
    plan_prefetch(reader, end);
}
