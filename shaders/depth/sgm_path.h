/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Aggregates costs along one SGM direction. Each thread group follows one path from end to end, and
 * each thread handles four labels. Before including this, a kernel defines:
 *
 *   args.totals, args.guide, args.grid, args.direction
 *   SGM_SHARED among its shared memory
 *   cost_at(k, x, y, label)
 */
#ifndef FOVEA_SHADERS_DEPTH_SGM_PATH_H
#define FOVEA_SHADERS_DEPTH_SGM_PATH_H

/* Loads do not depend on the path, so this many steps are loaded at once to hide their latency. */
ENUM(STEPS = 4);

#define IS_VERTICAL (args.direction < SGM_RIGHT)
#define IS_FIRST    (args.direction == args.grid.first_direction)
#define LENGTH      (IS_VERTICAL ? args.grid.height : args.grid.width)

STRUCT(Point)
{
    int costs[SGM_QUAD];
    uint32_t previous, guide;
    GpuAddress totals;
};

ALWAYS_INLINE Point read_point(Context k, int step)
{
    const int along = args.direction % 2 == 0 ? step : LENGTH - 1 - step;
    const int x = IS_VERTICAL ? GROUP_X : along, y = IS_VERTICAL ? along : GROUP_X;
    Point p;

    UNROLL
    for (int i = 0; i < SGM_QUAD; i++) {
        const int label = THREAD * SGM_QUAD + i,
                  cost = cost_at(k, x, y, MIN(label, args.grid.labels - 1));

        p.costs[i] = label < args.grid.labels ? cost : SGM_MAX;
    }
    p.totals = args.totals + sgm_offset(args.grid, x, y);
    p.previous = !IS_FIRST && THREAD < sgm_words(args.grid) ? load_u32(p.totals, THREAD) : 0U;
    p.guide = load_u16(args.guide, y * args.grid.pitch + x);
    return p;
}

STRUCT(Path)
{
    int values[SGM_QUAD];
    uint32_t guide;
};

/*
 * The shared values rotate between buffers, so one barrier per step is enough. The minimum is
 * stored as SGM_MAX - minimum, so that shared_max() can find it.
 */
ALWAYS_INLINE Path take_step(Context k, Path before, Point p, int step)
{
    const int min_cost = SGM_MAX - I32(group.min_cost[step % 3]);
    const int below = THREAD > 0 ? group.last[step % 2][THREAD - 1] : SGM_MAX;
    const int above = THREAD < THREADS - 1 ? group.first[step % 2][THREAD + 1] : SGM_MAX;
    const int p2 = sgm_adaptive_p2(args.grid.penalties, sgm_edge(p.guide, before.guide));
    uint32_t totals = 0U;
    int thread_min = SGM_MAX;
    Path path;

    UNROLL
    for (int i = 0; i < SGM_QUAD; i++) {
        const int lower = i > 0 ? before.values[MAX(i - 1, 0)] : below;
        const int upper = i < SGM_QUAD - 1 ? before.values[MIN(i + 1, SGM_QUAD - 1)] : above;
        const int increment = sgm_increment(before.values[i], MIN(lower, upper), min_cost,
                                            args.grid.penalties.p1, p2);
        const int previous =
            IS_FIRST ? SGM_COST_WEIGHT * p.costs[i] : I32(p.previous >> 8 * i & 0xffU);

        path.values[i] = MIN(p.costs[i] + increment, SGM_MAX);
        thread_min = MIN(thread_min, path.values[i]);
        totals |= U32(MIN(previous + increment, SGM_MAX)) << 8 * i;
    }
    path.guide = p.guide;
    if (step < LENGTH && THREAD < sgm_words(args.grid))
        store_u32(p.totals, THREAD, totals);
    group.first[(step + 1) % 2][THREAD] = path.values[0];
    group.last[(step + 1) % 2][THREAD] = path.values[SGM_QUAD - 1];
    shared_max(group.min_cost[(step + 1) % 3], U32(SGM_MAX - thread_min));
    if (THREAD == 0)
        group.min_cost[(step + 2) % 3] = 0U;
    BARRIER();
    return path;
}

/* Steps past the end repeat the last point, and store nothing. */
ALWAYS_INLINE void run(Context k)
{
    Path path = { { 0, 0, 0, 0 }, 0U };
    Point points[STEPS];

    group.first[0][THREAD] = group.last[0][THREAD] = 0;
    if (THREAD < 2)
        group.min_cost[THREAD] = THREAD == 0 ? U32(SGM_MAX) : 0U;
    BARRIER();
    ROLLED
    for (int first = 0; first < LENGTH; first += STEPS) {
        UNROLL
        for (int i = 0; i < STEPS; i++)
            points[i] = read_point(k, MIN(first + i, LENGTH - 1));
        UNROLL
        for (int i = 0; i < STEPS; i++)
            path = take_step(k, path, points[i], first + i);
    }
}

#endif
