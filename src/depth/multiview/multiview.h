/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Internals of the multi-view stereo solver. multiview.c is the public interface. multiview_plan.c
 * selects neighbours and depth planes, and multiview_preprocess.c prepares the photographs.
 * multiview_solve.c orders the stages, which multiview_cpu.c and multiview_gpu.c implement.
 * multiview_maps.c checks, measures and draws solved maps on the host, and fusion.c joins them.
 */
#ifndef FOVEA_DEPTH_MULTIVIEW_MULTIVIEW_H
#define FOVEA_DEPTH_MULTIVIEW_MULTIVIEW_H

#include <fovea/multiview.h>

#include "base/geometry.h"
#include "base/profile.h"
#include "depth/multiview/multiview_dsp.h"
#include "depth/sgm/sgm.h"

typedef enum MvStage {
    MV_STAGE_LOAD,
    MV_STAGE_SWEEP,
    MV_STAGE_PATHS,
    MV_STAGE_SMOOTH,
    MV_STAGE_UPSCALE,
    MV_STAGE_REFINE,
    MV_STAGE_OPTIMISE,
    MV_STAGE_CONFIRM,
    MV_STAGE_DRAW,
    MV_STAGE_FUSE,
    MV_STAGES
} MvStage;

typedef struct MvPreset {
    int neighbours;
    /* Between planes, in coarse pixels of the neighbour in which they are farthest apart. */
    double spacing;
    int min_planes; /* nearby views resolve depth by fractions of a pixel */
    int is_weighted;
    int rounds; /* of optimisation */
} MvPreset;

enum {
    MV_MIN_SIDE = 16,
    MV_TILE_OVERLAP = 32, /* coarse pixels on each side, for the SGM paths to converge */
};

/* Byte offsets of a loaded view's parts in its memory. Solvers read only what precedes `rgb`. */
typedef struct MvLayout {
    MvGrid grids[MV_SCALES];
    size_t values[MV_SCALES], colors[MV_SCALES], guide, rgb, size;
} MvLayout;

MvLayout fovea_mv_layout(const FoveaCamera *camera, int is_weighted);

typedef struct MvView {
    FoveaViewPlan plan;
    MvLayout layout;
    double spacing;      /* of its planes, as in MvPreset */
    char *memory;        /* NULL unless it is loaded */
    int64_t stamp;       /* unique to each load of any view */
    int is_contradicted; /* its solved map disagrees with its sparse points */
} MvView;

/* One view to be solved. */
typedef struct MvJob {
    const MvView *ref, *others[FOVEA_MAX_NEIGHBOURS];
    int count, planes;
    MvWarp warps[MV_SCALES][FOVEA_MAX_NEIGHBOURS];
    SgmPenalties penalties;
    float step; /* of the fine search, in levels, at a thickness of 1 */
} MvJob;

typedef struct MvSolver MvSolver;

/*
 * The stages, in the order they run. They work on maps of levels that the solver owns. Errors are
 * returned by finish().
 */
struct MvSolver {
    void (*begin)(MvSolver *solver, const MvJob *job);
    void (*sweep)(MvSolver *solver, MvArea tile);
    void (*aggregate)(MvSolver *solver, MvArea tile, MvArea kept);
    void (*descend)(MvSolver *solver, int scale, int rounds); /* has a data term if fine */
    void (*upscale)(MvSolver *solver);
    void (*refine)(MvSolver *solver);
    void (*end_stage)(MvSolver *solver, MvStage stage);
    /* The maps use the fine grid, and are valid until the next job. */
    int (*finish)(MvSolver *solver, const float **levels, const float **similarities);
    void (*close)(MvSolver *solver); /* optional; the arena frees the memory */
    int64_t stage_ns[MV_STAGES];
};

enum {
    MV_SAMPLES = 1024
};

/* Evenly spaced samples of a view's measured depths. */
typedef struct MvSampledView {
    int view, count;
    int compared; /* a bit for each neighbour */
    int pixels[MV_SAMPLES];
    float depths[MV_SAMPLES];
    uint8_t votes[MV_SAMPLES];
} MvSampledView;

typedef struct MvAgreement {
    MvSampledView views[16]; /* those with a count of 0 are unused */
    double best_share;
    int has_complete_view; /* one has been compared with all its neighbours */
} MvAgreement;

struct FoveaMultiview {
    Arena arena;
    Log log;
    FoveaMultiviewParams params;
    FoveaDevice device;
    FoveaMultiviewInfo info;
    const MvPreset *preset;
    SliceThreads slices;
    MvView *views;
    int view_count;
    int64_t loads;
    /* The largest sizes that any view needs: */
    size_t max_pixels, max_memory, max_volume;
    MvSolver *solver;
    MvAgreement agreement;
    Profile profile;
};

static inline int volume_stride(int planes)
{
    return ALIGN_UP(planes, MV_PLANE_GROUP);
}

static inline void to_camera(double *out, const FoveaCamera *c, const double *point)
{
    move_point(out, c->rotation, c->translation, point);
}

static inline void to_world(double *out, const FoveaCamera *c, const double *in_camera)
{
    for (int i = 0; i < 3; i++) {
        out[i] = 0;
        for (int j = 0; j < 3; j++)
            out[i] += c->rotation[j][i] * (in_camera[j] - c->translation[j]);
    }
}

/*
 * A pixel of the reference camera at a given inverse depth projects to matrix * (x, y, 1) + inverse
 * depth * shift in the other camera.
 */
typedef struct Transfer {
    double matrix[3][3], shift[3];
} Transfer;

Transfer fovea_mv_transfer(const FoveaCamera *ref, const FoveaCamera *other);

static inline void transfer_pixel(double *out, const Transfer *t, double x, double y,
                                  double inverse_depth)
{
    for (int i = 0; i < 3; i++)
        out[i] = t->matrix[i][0] * x + t->matrix[i][1] * y + t->matrix[i][2] +
                 inverse_depth * t->shift[i];
}

/* Two views agree on a depth if they differ by at most this fraction of it. */
#define MV_DEPTH_TOLERANCE 0.01

/* The solved maps of a view's neighbours. */
typedef struct MvNeighbours {
    int count;
    const float *const *depths;
    const FoveaCamera *cameras[FOVEA_MAX_NEIGHBOURS];
    Transfer transfers[FOVEA_MAX_NEIGHBOURS];
} MvNeighbours;

/* Fails with a message if a map is missing. */
int fovea_mv_neighbours(MvNeighbours *neighbours, const FoveaMultiview *mv, int view,
                        const float *const *depths);

/* Whether neighbour n's map agrees with a depth at a pixel of the view. */
int fovea_mv_confirms(const MvNeighbours *neighbours, int n, int x, int y, double depth);

/* The number of neighbours that must confirm a depth. */
static inline int votes_needed(const FoveaViewPlan *plan)
{
    return CLAMP(plan->neighbour_count, 1, 2);
}

/* Whether a pixel's depth is neither unknown nor a guess. */
static inline int is_measured(const FoveaDepthMap *map, int at)
{
    return map->similarity[at] > FOVEA_GUESSED_SIMILARITY && !isnan(map->depth[at]);
}

/* Compares a solved map with the earlier ones, for fovea_multiview_check_agreement(). */
void fovea_mv_track_agreement(FoveaMultiview *mv, int view, const FoveaDepthMap *map);

/* Notes whether a solved map contradicts its sparse points, and fails once most views' maps do. */
int fovea_mv_check_points(FoveaMultiview *mv, int index, const FoveaDepthMap *map, int warns);

/* Gives the unit normal at a pixel, in the camera's frame. It is NaN where the depth is. */
void fovea_mv_normal(double normal[3], const FoveaCamera *c, const float *depths, int x, int y);

/* Returns the camera of a picture that is downscaled by averaging `factor` x `factor` pixels. */
FoveaCamera fovea_mv_downscale_camera(const FoveaCamera *camera, int factor);

/* Fills in each view's plan, and the depth range in `mv->info`. */
int fovea_mv_plan(FoveaMultiview *mv);

/* Fills in a view's memory, which must be zeroed. */
void fovea_mv_preprocess(FoveaMultiview *mv, int index, const FoveaPicture *photo);

/*
 * Marks as unknown the pixels that lens distortion maps outside the photograph, or to a 0 in
 * `mask`, which may be NULL.
 */
void fovea_mv_mask(FoveaMultiview *mv, int view, const FoveaDepthMap *map,
                   const FoveaPicture *mask);

/* Each sets `mv->solver` first, so that it can be closed after a failure. */
int fovea_mv_cpu_open(FoveaMultiview *mv);
int fovea_mv_gpu_open(FoveaMultiview *mv);

/* Fails with a message unless the view exists and the map has both its buffers. */
int fovea_mv_check_map(const FoveaMultiview *mv, int view, const FoveaDepthMap *map);

void fovea_mv_add_time(FoveaMultiview *mv, MvStage stage, int64_t ns);

#endif
