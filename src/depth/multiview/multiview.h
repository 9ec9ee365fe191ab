/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the multi-view solver's parts share: the public interface (multiview.c), planning the views
 * (multiview_plan.c), taking in photographs (multiview_photo.c), the order of the stages
 * (multiview_solve.c) and their two solvers (multiview_cpu.c, multiview_gpu.c), and what is done
 * with a map on the host (multiview_maps.c).
 */
#ifndef FOVEA_DEPTH_MULTIVIEW_MULTIVIEW_H
#define FOVEA_DEPTH_MULTIVIEW_MULTIVIEW_H

#include <fovea/multiview.h>

#include "base/profile.h"
#include "depth/common/geometry.h"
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
    MV_STAGES
} MvStage;

typedef struct MvPreset {
    int neighbours;
    double
        spacing; /* of the planes: coarse pixels in the neighbour where they are farthest apart */
    int min_planes; /* near views tell depths apart by fractions of a pixel */
    int is_weighted;
    int rounds; /* of optimisation */
} MvPreset;

enum {
    MV_MIN_SIDE = 16,
    MV_TILE_OVERLAP = 32, /* coarse pixels on each side, in which the paths find the surface */
};

/* Where the parts of a loaded view lie in its memory, in bytes. A solver reads up to `rgb`. */
typedef struct MvLayout {
    MvGrid grids[MV_SCALES];
    size_t values[MV_SCALES], colors[MV_SCALES], guide, rgb, size;
} MvLayout;

MvLayout fovea_mv_layout(const FoveaCamera *camera, int is_weighted);

typedef struct MvView {
    FoveaViewPlan plan;
    MvLayout layout;
    double spacing; /* of its planes, as in MvPreset */
    char *memory;   /* NULL unless it is loaded */
    int64_t stamp;  /* differs each time that any view is loaded */
} MvView;

/* One view to be solved. */
typedef struct MvJob {
    const MvView *ref, *others[FOVEA_MAX_NEIGHBOURS];
    int count, planes;
    MvWarp warps[MV_SCALES][FOVEA_MAX_NEIGHBOURS];
    SgmPenalties penalties;
    float step; /* of the fine search, in levels, for a thickness of one */
} MvJob;

typedef struct MvSolver MvSolver;

/* The stages, in their order. They work on the solver's own planes of levels. A failure shows in
 * finish(). */
struct MvSolver {
    void (*begin)(MvSolver *solver, const MvJob *job);
    void (*sweep)(MvSolver *solver, MvArea tile);
    void (*aggregate)(MvSolver *solver, MvArea tile, MvArea kept);
    void (*descend)(MvSolver *solver, int scale, int rounds); /* the fine scale has targets */
    void (*upscale)(MvSolver *solver);
    void (*refine)(MvSolver *solver);
    void (*end_stage)(MvSolver *solver, MvStage stage);
    /* The planes have the fine grid, and last until the next job. */
    int (*finish)(MvSolver *solver, const float **levels, const float **similarities);
    void (*close)(MvSolver *solver); /* optional; the arena frees the memory */
    int64_t stage_ns[MV_STAGES];
};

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
    /* The most that any view needs: */
    size_t max_pixels, max_memory, max_volume;
    MvSolver *solver;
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

/* A pixel of `own` at an inverse depth is seen in `other` at matrix * (x, y, 1) + inverse depth *
 * shift. */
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

/* For pictures whose pixels are the means of `factor` by `factor`. */
FoveaCamera fovea_mv_downscale_camera(const FoveaCamera *camera, int factor);

/* Fills in the views' plans, and the info's depths. */
int fovea_mv_plan(FoveaMultiview *mv);

/* Fills in a view's memory, which starts as zeros. */
void fovea_mv_preprocess(FoveaMultiview *mv, int index, const FoveaPicture *photo);

/* Makes unknown the pixels that the lens leaves outside the photograph. */
void fovea_mv_mask(FoveaMultiview *mv, int view, const FoveaDepthMap *map);

/* Each sets `solver`, even if it then fails. */
int fovea_mv_cpu_open(FoveaMultiview *mv);
int fovea_mv_gpu_open(FoveaMultiview *mv);

/* Logs an error unless there is such a view, and the map has its planes. */
int fovea_mv_check_map(const FoveaMultiview *mv, int view, const FoveaDepthMap *map);

void fovea_mv_add_time(FoveaMultiview *mv, MvStage stage, int64_t ns);

#endif
