/* Follows the sketches of a run's frames, and keeps what they show of each rendition. */
#ifndef FOVEA_QUALITY_CHECKER_H
#define FOVEA_QUALITY_CHECKER_H

#include <fovea/checks.h>

#include "image/signature.h"

/* What a back end finds out about one of a frame's pictures. */
typedef struct Glance {
    Sketch sketch;
    int is_identical; /* to the reference */
} Glance;

/* Both lists have the reference, then each rendition. `wanted` has a bit for each rendition. */
void fovea_glance(Glance *glances, const Sketcher *sketcher, const FoveaPicture *pictures,
                  uint64_t wanted);

typedef struct Inspector Inspector;

/* Levels count only if the metrics compare code values. Failure shows in the arena. */
Inspector *fovea_inspector_new(int renditions, int with_levels, FoveaCpuLevel cpu, Arena *arena);

/* Takes each frame in turn, with a bit in `scored` for each rendition that has a glance. */
void fovea_inspector_add(Inspector *inspector, int64_t frame, double time, const Glance *glances,
                         uint64_t scored);

/* `is_over` promises that no more frames will come. */
const FoveaFindings *fovea_inspector_findings(Inspector *inspector, int rendition, int is_over);

#endif
