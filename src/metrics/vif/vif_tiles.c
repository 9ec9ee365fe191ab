/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Drives VIF's kernels over a frame. The scales run as a cascade: each strip of one scale adds four
 * rows to the next scale's ring.
 *
 * A strip is cut into tiles. A rendition's tile is not filtered if, with its margins, it is
 * unchanged since the previous frame, constant in both pictures, or equal to the reference's.
 */
#include "metrics/vif/vif.h"

typedef struct VifWorker {
    const MetricSetup *setup;
    const VifPlan *plan;
    const VifDsp *dsp;
    RowRing *pyramid[VIF_SCALES]; /* for each picture; scale 0 is the frame's own */
    int next_row[VIF_SCALES];
    VifPicture *pictures;
    void *scratch;
    int32_t *positions, *losses; /* lists, for the maps */
    /* Of the current frame: */
    const FrameRows *frame;
    TileList *tiles;
} VifWorker;

/* How a tile's sums are found, with a bit for each rendition. Those in no set keep their sums. */
typedef struct TileWork {
    uint64_t filtered, constant, identical;
} TileWork;

void *fovea_vif_new_worker(const MetricSetup *setup, Arena *arena)
{
    const int picture_count = 1 + setup->renditions;
    VifWorker *w = ARENA_NEW(arena, VifWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->plan = setup->plan;
    w->dsp = VNNI_DSP_FOR_LEVEL(fovea_vif_dsp, setup->cpu);
    w->scratch = fovea_arena_alloc(arena, 1, w->dsp->scratch_size(picture_count));
    w->pictures = ARENA_NEW(arena, VifPicture, picture_count);
    if (w->plan->map_gain_limit != 0) {
        w->positions = ARENA_NEW(arena, int32_t, VIF_LIST_SIZE);
        w->losses = ARENA_NEW(arena, int32_t, VIF_LIST_SIZE);
    }
    for (int s = 1; s < VIF_SCALES; s++)
        w->pyramid[s] = ARENA_NEW(arena, RowRing, picture_count);

    for (int p = 0; p < picture_count && !arena->failed; p++) {
        w->pictures[p].variance = ARENA_NEW(arena, int32_t, VIF_LIST_SIZE);
        /* The reference's covariance with itself serves tiles that equal the reference's. */
        w->pictures[p].covariance =
            p ? ARENA_NEW(arena, int32_t, VIF_LIST_SIZE) : w->pictures[p].variance;
        for (int s = 1; s < VIF_SCALES; s++)
            fovea_ring_init(&w->pyramid[s][p], arena, setup->width >> s, setup->height >> s);
    }
    return w;
}

/* ---- What a tile needs ---- */

/* How far a position's moments reach, in samples of the picture. */
static int reach_of(int scale)
{
    int reach = vif_windows[scale].radius << scale;

    for (int s = 1; s <= scale; s++)
        reach += vif_windows[s].radius << (s - 1);
    return reach;
}

static int has_changed(const VifWorker *w, const VifTile *tile, int y, int rendition)
{
    const int s = tile->scale, reach = reach_of(s);

    return (changes_in_rows(w->frame->changes, 1 + rendition, (y << s) - reach,
                            ((y + tile->height) << s) + reach) &
            change_columns(w->frame->changes, (tile->x << s) - reach,
                           ((tile->x + tile->width) << s) + reach)) != 0;
}

/* Whether a changed tile of a coarser scale can read what this strip adds to the next one. */
static int is_near_change(const VifWorker *w, int scale, int y, int rendition)
{
    const int rows = (VIF_STRIP_ROWS << (VIF_SCALES - 1)) + 2 * reach_of(VIF_SCALES - 1);

    return changes_in_rows(w->frame->changes, 1 + rendition, (y << scale) - rows,
                           ((y + VIF_STRIP_ROWS) << scale) + rows) != 0;
}

/* Whether a tile and its margins equal `other`'s; or, without one, all have the same value. */
static int is_redundant(const VifTile *tile, const VifPicture *picture, const VifPicture *other)
{
    const int radius = vif_windows[tile->scale].radius, x = tile->x - radius;
    const size_t size = (tile->width + 2 * radius) * sizeof(int16_t);
    const int16_t *centre = picture->rows[ROW_MARGIN] + x;

    if (!other && memcmp(centre, centre + 1, size - sizeof(*centre)) != 0)
        return 0;
    for (int y = ROW_MARGIN - radius; y < ROW_MARGIN + tile->height + radius; y++)
        if (memcmp(picture->rows[y] + x, other ? other->rows[y] + x : centre, size) != 0)
            return 0;
    return 1;
}

static int is_constant(const VifWorker *w, const VifTile *tile, const VifPicture *picture)
{
    return w->setup->may_skip && is_redundant(tile, picture, NULL);
}

static TileWork choose_work(const VifWorker *w, const VifTile *tile, int y)
{
    TileWork work = { 0, 0, 0 };
    int reference_is_constant = -1; /* until it is needed */

    for (int r = 0; r < w->setup->renditions; r++) {
        const VifPicture *picture = &w->pictures[1 + r];
        const uint64_t bit = UINT64_C(1) << r;

        if (!has_changed(w, tile, y, r))
            continue;
        if (reference_is_constant < 0)
            reference_is_constant = is_constant(w, tile, w->pictures);
        if (reference_is_constant && is_constant(w, tile, picture))
            work.constant |= bit;
        else if (w->setup->may_skip && is_redundant(tile, picture, w->pictures))
            work.identical |= bit;
        else
            work.filtered |= bit;
    }
    return work;
}

/* ---- Measuring ---- */

/* A map shows the bits of information that are lost, as the mean of the scales. */
void fovea_vif_add_map_layers(FoveaMap *map, const MetricSetup *setup)
{
    const float severe_bits = 4;

    for (int s = 0; s < VIF_SCALES; s++)
        fovea_map_add_layer(map, setup->width >> s, setup->height >> s,
                            (float)VIF_MAP_BITS / VIF_SCALES / severe_bits);
}

/* Flat positions have no information, and stay 0. */
static void draw_tile(const VifWorker *w, const VifTile *tile, int y, int rendition,
                      const VifPicture *picture, int textured)
{
    const FoveaMapLayer *layer = &w->frame->maps[rendition].layers[tile->scale];

    w->dsp->lost_info(w->losses, w->pictures->variance, picture->variance, picture->covariance,
                      textured, w->plan->map_gain_limit);
    for (int i = 0; i < textured; i++) {
        uint16_t *values = map_row(layer, y + w->positions[i] / VIF_TILE_COLUMNS) + tile->x;

        values[w->positions[i] % VIF_TILE_COLUMNS] =
            map_value((float)w->losses[i] / (VIF_MAP_BITS * VIF_LOG_ONE));
    }
}

static void list_sums(const VifWorker *w, const VifTile *tile, int y, int rendition,
                      const VifScaleSums *sums)
{
    const VifPlan *plan = w->plan;
    const int s = tile->scale;
    const int index = y / VIF_STRIP_ROWS * plan->tiles_across[s] + tile->x / VIF_TILE_COLUMNS;

    tile_list_add(w->tiles, rendition * plan->tile_count + plan->first_tile[s] + index,
                  rendition * sizeof(VifSums) + s * sizeof(VifScaleSums), sums);
}

static void measure_tile(const VifWorker *w, const VifTile *tile, int y, TileWork work)
{
    const uint64_t measured = work.filtered | work.identical;
    const int textured = measured ? w->dsp->moments(tile) : 0;
    const int area = tile->width * tile->height;
    const VifPicture *reference = w->pictures;
    const int64_t reference_info =
        textured ? w->dsp->reference_info(reference->variance, textured) : 0;

    for (int r = 0; r < w->setup->renditions; r++) {
        const VifPicture *picture = work.identical >> r & 1 ? reference : &w->pictures[1 + r];
        VifScaleSums sums = { area - textured, reference_info, picture->flat_variance, { 0 } };

        if (work.constant >> r & 1)
            list_sums(w, tile, y, r, &(VifScaleSums){ .flat_count = area });
        if (!(measured >> r & 1))
            continue;
        prefetch_step(w->frame->prefetcher);
        if (textured)
            w->dsp->distorted_info(reference->variance, picture->variance, picture->covariance,
                                   textured, w->plan->gain_limits, w->plan->gain_count,
                                   sums.distorted_info);
        list_sums(w, tile, y, r, &sums);
        if (w->positions)
            draw_tile(w, tile, y, r, picture, textured);
    }
}

/* A window's taps add up to 1, so a constant tile keeps its value. */
static void halve_picture(const VifWorker *w, const VifTile *tile, const VifPicture *picture)
{
    const int16_t value = picture->rows[ROW_MARGIN][tile->x];

    if (!is_constant(w, tile, picture)) {
        w->dsp->halve(tile, picture);
        return;
    }
    for (int y = 0; y < VIF_STRIP_ROWS / 2; y++) {
        int16_t *row = picture->halved[y] + tile->x / 2;

        for (int x = 0; x < tile->width / 2; x++)
            row[x] = value;
    }
}

/* Gives the next scale the pictures that measure_tile() has left out, if it can need them. */
static void halve_skipped(const VifWorker *w, const VifTile *tile, int y, TileWork work)
{
    int has_reference = (work.filtered | work.identical) != 0;

    for (int r = 0; r < w->setup->renditions; r++) {
        if (work.filtered >> r & 1 || !is_near_change(w, tile->scale, y, r))
            continue;
        halve_picture(w, tile, &w->pictures[1 + r]);
        if (!has_reference++)
            halve_picture(w, tile, w->pictures);
    }
}

static void measure_strip(VifWorker *w, const RowRing *rings, int scale, int y)
{
    const RowRing *next = scale + 1 < VIF_SCALES ? w->pyramid[scale + 1] : NULL;
    const int picture_count = 1 + w->setup->renditions;
    TileWork left = { 0, 0, 0 };
    VifTile tile = {
        .height = MIN(rings->height - y, VIF_STRIP_ROWS),
        .scale = scale,
        .is_8bit = scale == 0 && w->setup->depth == 8,
        .pictures = w->pictures,
        .scratch = w->scratch,
        .positions = w->positions,
    };

    for (int p = 0; p < picture_count; p++) {
        ring_rows(&rings[p], y - ROW_MARGIN, VIF_INPUT_ROWS, w->pictures[p].rows);
        /* Rows past the next scale's end go to slots of their own, not onto their mirror images. */
        for (int i = 0; next && i < VIF_STRIP_ROWS / 2; i++)
            w->pictures[p].halved[i] = ring_slot(&next[p], y / 2 + i);
    }
    for (; tile.x < rings->width; tile.x += VIF_TILE_COLUMNS) {
        tile.width = MIN(rings->width - tile.x, VIF_TILE_COLUMNS);
        const TileWork work = choose_work(w, &tile, y);

        tile.renditions = work.filtered;
        tile.continues = (left.filtered | left.identical) && !(work.filtered & ~left.filtered);
        tile.needs_flat_reference = work.identical != 0;
        prefetch_step(w->frame->prefetcher);
        measure_tile(w, &tile, y, work);
        if (next)
            halve_skipped(w, &tile, y, work);
        left = work;
    }
    for (int p = 0; next && p < picture_count; p++)
        for (int i = 0; i < VIF_STRIP_ROWS / 2; i++)
            fovea_row_mirror_margins(w->pictures[p].halved[i], next->width);
}

/* Measures every strip that the first `ready` rows of a scale allow, and the scales below it. */
static void advance(VifWorker *w, const RowRing *rings, int scale, int ready)
{
    const int needed = VIF_STRIP_ROWS + vif_windows[scale].radius;
    int *y = &w->next_row[scale];

    while (*y < rings->height && MIN(*y + needed, rings->height) <= ready) {
        measure_strip(w, rings, scale, *y);
        *y += VIF_STRIP_ROWS;
        if (scale + 1 < VIF_SCALES)
            advance(w, w->pyramid[scale + 1], scale + 1, *y / 2);
    }
}

void fovea_vif_measure(void *worker, const FrameRows *frame, int begin, int end, void *tiles)
{
    VifWorker *w = worker;

    w->frame = frame;
    w->tiles = tiles;
    for (int s = 0; begin == 0 && s < VIF_SCALES; s++)
        w->next_row[s] = 0;
    for (int r = 0; begin == 0 && w->positions && r < w->setup->renditions; r++)
        fovea_vif_add_map_layers(&w->frame->maps[r], w->setup);
    advance(w, frame->planes[0], 0, end);
}
