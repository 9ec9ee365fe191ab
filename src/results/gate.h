/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses a gate: conditions such as "vmaf.mean>=80", joined by '|'. */
#ifndef FOVEA_RESULTS_GATE_H
#define FOVEA_RESULTS_GATE_H

#include "base/arena.h"
#include "base/log.h"

enum {
    GATE_MAX_CONDITIONS = 64
};

typedef struct GateCondition {
    const char *text;    /* without spaces */
    const char *operand; /* the text before the operator */
    int accepts;         /* a bit each for below, at and above the bound */
    double bound;
} GateCondition;

typedef struct Gate {
    GateCondition conditions[GATE_MAX_CONDITIONS];
    int count;
} Gate;

/* NULL means no gate. Text without a condition is an error, since it would let everything pass. */
int fovea_gate_parse(Gate *gate, const char *text, Arena *arena, const Log *log);

/* NaN passes no condition. */
int fovea_gate_passes(const GateCondition *condition, double value);

#endif
