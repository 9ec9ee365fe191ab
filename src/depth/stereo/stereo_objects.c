/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds small objects far in front of the rest of the scene, or behind it. Semi-global matching
 * smooths them away at the survey's size, so patches of its doubtful cells are searched for on
 * their own, at twice that size.
 */
#include "depth/stereo/stereo_objects.h"

#include "depth/stereo/flood_fill.h"

enum {
    MAX_SEED_COST = 11 * PATCH_SAMPLES,
    MAX_MEMBER_COST = 14 * PATCH_SAMPLES,
    MIN_CELLS = 5, /* of an object */
};

typedef struct Match {
    int cost, disparity;
} Match;

/*
 * Returns the best match of a cell's patch within a range, in pixels of the searched planes. With
 * `from`, it is the right view's patch at that match which is searched for, in the left view.
 */
static Match search_cell(const ObjectSearch *o, int cell, const Match *from, int low, int high)
{
    const Features features[VIEWS] = { o->features[from != NULL], o->features[from == NULL] };
    const int left = (2 * (cell % o->cells->pitch) + 1) * o->zoom,
              x = from ? o->plane->width - 1 - left + from->disparity : left,
              y = (2 * (cell / o->cells->pitch) + 1) * o->zoom;

    low = MAX(low, x + PATCH_MARGIN - o->plane->width);
    high = MIN(high, x + 1 - PATCH_MARGIN);
    if (MIN(x, y) < PATCH_MARGIN || x + PATCH_MARGIN > o->plane->width ||
        y + PATCH_MARGIN > o->plane->height || low > high)
        return (Match){ SGM_MAX, 0 };
    const uint32_t found =
        fovea_patch_search(o->dsp, features, o->plane, x, y, 0, low, high + 1 - low);

    return (Match){ (int)(found >> 16), low + (int)(found & 0xffff) };
}

static int is_clearly_better(Match outside, Match inside)
{
    return 3 * outside.cost < 2 * inside.cost;
}

/*
 * Neither view's patch may have a rival within the known range. An occluded patch of a repeating
 * pattern has none, but what it matches has.
 */
static int is_unrivalled(const ObjectSearch *o, int cell, Match m)
{
    return is_clearly_better(m, search_cell(o, cell, NULL, o->known.min, o->known.max)) &&
           is_clearly_better(m, search_cell(o, cell, &m, o->known.min, o->known.max));
}

static int find_seed(Match *seed, const ObjectSearch *o, int cell)
{
    const Match inside = search_cell(o, cell, NULL, o->known.min, o->known.max);

    if (inside.cost <= MAX_MEMBER_COST)
        return 0;
    const Match farther = search_cell(o, cell, NULL, -o->plane->width / 2, o->known.min - 1),
                nearer = search_cell(o, cell, NULL, o->known.max + 1, o->plane->width / 2);

    *seed = farther.cost < nearer.cost ? farther : nearer;
    return seed->cost <= MAX_SEED_COST && is_unrivalled(o, cell, *seed);
}

typedef struct Object {
    const ObjectSearch *search;
    int disparity;
} Object;

/* Whether a cell matches at about the object's disparity. No cell at the edge has a match. */
static int is_member(const void *object, int from, int cell)
{
    const Object *o = object;
    const Match m = search_cell(o->search, cell, NULL, o->disparity - 2, o->disparity + 2);

    (void)from;
    return m.cost <= MAX_MEMBER_COST && is_unrivalled(o->search, cell, m);
}

void fovea_objects_find(const ObjectSearch *o, int16_t *disparities, int scale)
{
    const StereoShape *s = o->cells;

    for (int row = 1; row < s->rows - 1; row += 2) {
        for (int cell = row * s->pitch + 1; cell < row * s->pitch + s->columns - 1; cell += 2) {
            Match seed;

            if (o->visited[cell] || !find_seed(&seed, o, cell))
                continue;
            const int count = flood_fill(o->region, o->visited, s, cell, is_member,
                                         &(Object){ o, seed.disparity });

            for (int i = 0; count >= MIN_CELLS && i < count; i++)
                disparities[o->region[i]] = (int16_t)(seed.disparity * scale);
        }
    }
}
