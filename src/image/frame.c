/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/frame.h"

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
    reader->tasks = ARENA_NEW(arena, ReadTask, 2 * PLANES * count + FRAME_MAX_EARLIER);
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

static const RowRing *add_task(FrameReader *reader, const RowRing *ring,
                               const FoveaPicture *picture, int plane)
{
    reader->tasks[reader->task_count++] = (ReadTask){ picture_plane(picture, plane), ring };
    return ring;
}

static void start_color(FrameReader *reader, const FoveaPicture *given, int index)
{
    ColorRows *color = &reader->colors[index];

    color->picture = given->original ? given->original : given;
    for (int i = 0; i < plane_count(color->picture); i++) {
        const Plane plane = picture_plane(color->picture, i);

        if (reader->rows.planes[i] && !given->original)
            color->planes[i] = reader->rows.planes[i][index];
        else
            color->planes[i] =
                *add_task(reader, &reader->color_rings[PLANES * index + i], color->picture, i);
        color->planes[i].width = plane.width;
        color->planes[i].height = plane.height;
    }
}

const FrameRows *fovea_reader_start(FrameReader *reader, const FoveaPicture *pictures,
                                    const FoveaPicture *const *earlier, int references_only)
{
    FrameRows *rows = &reader->rows;

    rows->pictures = pictures;
    reader->task_count = 0;
    if (references_only)
        add_task(reader, rows->planes[0], pictures, 0);
    for (int p = 0; !references_only && p < reader->picture_count; p++) {
        for (int i = 0; i < PLANES; i++)
            if (rows->planes[i])
                add_task(reader, &rows->planes[i][p], &pictures[p], i);
        if (reader->colors)
            start_color(reader, &pictures[p], p);
    }
    for (int i = 0; i < FRAME_MAX_EARLIER; i++)
        rows->earlier[i] = earlier[i] ? add_task(reader, &reader->earlier[i], earlier[i], 0) : NULL;
    return rows;
}

void fovea_reader_read(const FrameReader *reader, int begin, int end)
{
    for (const ReadTask *task = reader->tasks; task < reader->tasks + reader->task_count; task++)
        fovea_ring_read(task->ring, reader->dsp, &task->plane, begin >> task->plane.log2_height,
                        ceil_shift(end, task->plane.log2_height));
}
