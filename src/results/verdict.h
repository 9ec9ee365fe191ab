/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The verdict on a run: its gate, its worst stretches and the standard error of its mean. */
#ifndef FOVEA_RESULTS_VERDICT_H
#define FOVEA_RESULTS_VERDICT_H

#include <fovea/quality.h>

#include "results/diagnostics.h"
#include "results/gate.h"

enum {
    MAX_STRETCHES = 5
};

typedef enum FrameCountKind {
    COUNT_SCORED,
    COUNT_MISSING,
    COUNT_EXTRA,
    FRAME_COUNTS
} FrameCountKind;

/* The left side of a gate condition. */
typedef struct GateOperand {
    enum {
        OPERAND_SERIES,
        OPERAND_AGGREGATE,
        OPERAND_COUNT
    } kind;
    int index;
    FoveaPool pool;
} GateOperand;

typedef struct DefectEntry DefectEntry;

typedef struct GateState {
    Arena *arena;
    Gate gate;
    GateOperand operands[GATE_MAX_CONDITIONS];
    int64_t counts[FOVEA_MAX_RENDITIONS][FRAME_COUNTS];
    int is_incomplete;
    uint8_t is_allowed[MAX_DIAGNOSTIC_CODES];
    DefectEntry *defect_lists[FOVEA_MAX_RENDITIONS];
    /* The last verdict: */
    FoveaVerdict verdict;
    FoveaCondition conditions[GATE_MAX_CONDITIONS];
    FoveaStretch stretches[MAX_STRETCHES];
    FoveaDefect defects[MAX_DIAGNOSTIC_CODES];
} GateState;

/* Parses the gate. Fails if it names a series, aggregate or pool that the run does not have. */
int fovea_gate_state_init(GateState *state, const char *gate, const FoveaQualityInfo *info,
                          Arena *arena, const Log *log);

/* Parses the option `allow`, which may be NULL. */
int fovea_gate_state_allow(GateState *state, const char *list, const Log *log);

#endif
