/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "results/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/stats.h"
#include "base/text.h"
#include "results/ledger.h"

static const char *const count_names[FRAME_COUNTS] = { "frames.scored", "frames.missing",
                                                       "frames.extra" };

static int find_name(const char *const *names, int count, const char *name, size_t length)
{
    for (int i = 0; i < count; i++)
        if (is_named(name, length, names[i]))
            return i;
    return -1;
}

static int fail_unknown_operand(const char *name, const FoveaQualityInfo *info, const Log *log)
{
    NameList known = { "" };

    /* Reversed, because most gates want the models, which come last, and the list may be cut. */
    for (int i = info->series_count - 1; i >= 0; i--)
        fovea_name_list_add(&known, info->series[i]);
    if (find_name(info->series, info->series_count, name, strlen(name)) >= 0)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The gate names '%s' without a statistic. Add one, as in %s.mean", name, name);
    return FAIL(log, FOVEA_ERROR_INVALID,
                "The gate names '%s', which this run does not compute. Add its metric, or use one "
                "of these series: %s",
                name, known.text);
}

static int find_operand(GateOperand *operand, const char *name, const FoveaQualityInfo *info,
                        const Log *log)
{
    const char *dot = strrchr(name, '.'); /* a series name can contain dots too */
    NameList pools = { "" };

    *operand = (GateOperand){ .kind = OPERAND_COUNT,
                              .index = find_name(count_names, FRAME_COUNTS, name, strlen(name)) };
    if (operand->index >= 0)
        return FOVEA_OK;
    *operand = (GateOperand){ .kind = OPERAND_AGGREGATE,
                              .index = find_name(info->aggregates, info->aggregate_count, name,
                                                 strlen(name)) };
    if (operand->index >= 0)
        return FOVEA_OK;
    *operand =
        (GateOperand){ .kind = OPERAND_SERIES,
                       .index = dot ? find_name(info->series, info->series_count, name, dot - name)
                                    : -1 };
    if (operand->index < 0 && dot &&
        find_name(info->aggregates, info->aggregate_count, name, dot - name) >= 0)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The gate names '%s', but %.*s is one value for the whole video. Leave out %s",
                    name, (int)(dot - name), name, dot);
    if (operand->index < 0)
        return fail_unknown_operand(name, info, log);
    for (; fovea_pool_name(operand->pool); operand->pool++) {
        if (!strcasecmp(dot + 1, fovea_pool_name(operand->pool)))
            return FOVEA_OK;
        fovea_name_list_add(&pools, fovea_pool_name(operand->pool));
    }
    return FAIL(log, FOVEA_ERROR_INVALID, "The gate names the unknown pool '%s'. The pools are: %s",
                dot + 1, pools.text);
}

int fovea_gate_state_init(GateState *state, const char *gate, const FoveaQualityInfo *info,
                          Arena *arena, const Log *log)
{
    state->arena = arena;
    int status = fovea_gate_parse(&state->gate, gate, arena, log);

    if (status < 0)
        return status;
    for (int i = 0; i < state->gate.count; i++) {
        status = find_operand(&state->operands[i], state->gate.conditions[i].operand, info, log);
        if (status < 0)
            return status;
    }
    return FOVEA_OK;
}

/* With no frame scored, only the counts have a value. */
static int evaluate(FoveaLedger *ledger, int rendition, const GateOperand *operand, double *value)
{
    if (operand->kind == OPERAND_COUNT) {
        *value = (double)ledger->state.counts[rendition][operand->index];
        return FOVEA_OK;
    }
    *value = NAN;
    if (!ledger->tables[rendition].frames)
        return FOVEA_OK;
    if (operand->kind == OPERAND_SERIES)
        return fovea_ledger_pool_of(ledger, rendition, operand->index, operand->pool, value);
    return ledger->callbacks->aggregate(ledger->owner, rendition, operand->index, value);
}

/* The scored frames of one series. */
typedef struct Curve {
    double *frames, *times, *values;
    int64_t count;
} Curve;

/*
 * Estimates the standard error of a subsampled mean. There is only one sample in each group, so the
 * variance comes from the differences between neighbouring groups. That overestimates it where
 * quality changes quickly.
 */
static double mean_error(const Curve *curve, int step)
{
    const double count = (double)curve->count;
    double sum = 0;

    if (step == 1)
        return 0;
    for (int64_t i = 1; i < curve->count; i++)
        sum +=
            (curve->values[i] - curve->values[i - 1]) * (curve->values[i] - curve->values[i - 1]);
    return count > 1 ? sqrt((1 - 1.0 / step) * sum / (2 * count * (count - 1))) : NAN;
}

static int64_t frames_in_a_second(const Curve *curve)
{
    const double span = curve->times[curve->count - 1] - curve->times[0];
    const double rate = span > 0 ? (double)(curve->count - 1) / span : 1;

    return (int64_t)CLAMP(round(rate), 1, (double)curve->count);
}

/* Returns the start of the worst run of `length` values without a NaN, or -1. */
static int64_t worst_start(const Curve *curve, int64_t length, double sign)
{
    int64_t worst = -1, run_length = 0;
    double sum = 0, worst_sum = INFINITY;

    for (int64_t i = 0; i < curve->count; i++) {
        if (isnan(curve->values[i])) {
            run_length = 0;
            sum = 0;
            continue;
        }
        sum += sign * (curve->values[i] - (++run_length > length ? curve->values[i - length] : 0));
        if (run_length >= length && sum < worst_sum) {
            worst_sum = sum;
            worst = i + 1 - length;
        }
    }
    return worst;
}

/* Finds the worst stretches and returns their number. Overwrites their values with NaN. */
static int find_stretches(FoveaStretch *stretches, const Curve *curve, int lower_is_better)
{
    const int64_t length = frames_in_a_second(curve);
    int count = 0;

    for (int64_t first; count < MAX_STRETCHES &&
                        (first = worst_start(curve, length, lower_is_better ? -1 : 1)) >= 0;) {
        const int64_t last = first + length - 1;

        stretches[count++] =
            (FoveaStretch){ (int64_t)curve->frames[first], (int64_t)curve->frames[last],
                            curve->times[first], curve->times[last],
                            fovea_mean(curve->values + first, length) };
        for (int64_t i = first; i <= last; i++)
            curve->values[i] = NAN;
    }
    return count;
}

static int describe_lead_series(FoveaLedger *ledger, int rendition)
{
    const ScoreTable *table = &ledger->tables[rendition];
    const Curve curve = {
        fovea_score_table_column(table, COLUMN_FRAME), fovea_score_table_column(table, COLUMN_TIME),
        fovea_score_table_column(table, COLUMN_SERIES + ledger->info->lead_series), table->frames
    };
    const int complete = curve.frames && curve.times && curve.values;
    FoveaVerdict *verdict = &ledger->state.verdict;

    if (complete) {
        verdict->mean_error = mean_error(&curve, ledger->step);
        verdict->stretch_count =
            find_stretches(ledger->state.stretches, &curve, ledger->lower_is_better);
    }
    free(curve.frames);
    free(curve.times);
    free(curve.values);
    return complete ? FOVEA_OK : FAIL_MEMORY(&ledger->log);
}

int fovea_ledger_verdict_of(FoveaLedger *ledger, int rendition, const FoveaVerdict **verdict)
{
    GateState *state = &ledger->state;
    int status = FOVEA_OK;

    *verdict = NULL;
    if (!ledger_has(ledger, rendition))
        return FAIL(&ledger->log, FOVEA_ERROR_INVALID, "There is no rendition %d", rendition);
    const int64_t scored = ledger->tables[rendition].frames;
    state->counts[rendition][COUNT_SCORED] = scored;
    state->verdict =
        (FoveaVerdict){ .passed = !state->gate.count || (scored && !state->is_incomplete),
                        .condition_count = state->gate.count,
                        .conditions = state->conditions,
                        .stretches = state->stretches,
                        .mean_error = NAN };
    for (int i = 0; i < state->gate.count; i++) {
        FoveaCondition *condition = &state->conditions[i];

        status = evaluate(ledger, rendition, &state->operands[i], &condition->value);
        if (status < 0)
            return status;
        condition->text = state->gate.conditions[i].text;
        condition->passed = fovea_gate_passes(&state->gate.conditions[i], condition->value);
        state->verdict.passed &= condition->passed;
    }
    if ((status = fovea_ledger_collect_defects(ledger, rendition)) < 0)
        return status;
    if (scored && (status = describe_lead_series(ledger, rendition)) < 0)
        return status;
    *verdict = &state->verdict;
    return FOVEA_OK;
}
