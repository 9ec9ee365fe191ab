/* What a run comes to: its gate, its worst stretches, and how sure its mean is. */
#ifndef FOVEA_RESULTS_VERDICT_H
#define FOVEA_RESULTS_VERDICT_H

#include <fovea/quality.h>

#include "results/gate.h"
#include "results/diagnostics.h"

enum {
    MAX_STRETCHES = 5
};

typedef enum FrameCount {
    COUNT_SCORED,
    COUNT_MISSING,
    COUNT_EXTRA,
    FRAME_COUNTS
} FrameCount;

/* What a condition is about. */
typedef struct Subject {
    enum {
        SUBJECT_SERIES,
        SUBJECT_AGGREGATE,
        SUBJECT_COUNT
    } kind;
    int index;
    FoveaPool pool;
} Subject;

typedef struct DefectEntry DefectEntry;

typedef struct Judge {
    Arena *arena;
    Gate gate;
    Subject subjects[GATE_MAX_CONDITIONS];
    int64_t counts[FOVEA_MAX_RENDITIONS][FRAME_COUNTS];
    int is_incomplete;
    uint8_t is_allowed[MAX_DIAGNOSTIC_CODES];
    DefectEntry *defect_lists[FOVEA_MAX_RENDITIONS];
    /* The last verdict: */
    FoveaVerdict verdict;
    FoveaCondition conditions[GATE_MAX_CONDITIONS];
    FoveaStretch stretches[MAX_STRETCHES];
    FoveaDefect defects[MAX_DIAGNOSTIC_CODES];
} Judge;

/* Refuses a gate that names what the run does not have. */
int fovea_judge_init(Judge *judge, const char *gate, const FoveaQualityInfo *info, Arena *arena,
                     const Log *log);

/* Takes the option `allow`, which may be NULL. */
int fovea_judge_allow(Judge *judge, const char *list, const Log *log);

#endif
