/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The defects that fail a gate, and the option `allow` that waives them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "results/diagnostics.h"
#include "results/ledger.h"

struct DefectEntry {
    FoveaDefect defect;
    struct DefectEntry *next;
};

static int fail_unknown_code(const char *name, const Log *log)
{
    const FoveaDiagnosticInfo *info = NULL;
    NameList known = { "all" };

    for (int code = 0; (info = fovea_diagnostic_info(code)); code++)
        if (info->severity == FOVEA_SEVERITY_DEFECT)
            fovea_name_list_add(&known, info->name);
    return FAIL(log, FOVEA_ERROR_INVALID,
                "The option allow has the unknown code '%s'. The codes are: %s", name, known.text);
}

int fovea_gate_state_allow(GateState *state, const char *list, const Log *log)
{
    if (!list)
        return FOVEA_OK;
    char *text = fovea_arena_printf(state->arena, "%s", list), *rest = NULL;

    if (!text)
        return FAIL_MEMORY(log);
    for (const char *name; (name = strtok_r(text, "|,+ \t\r\n", &rest)); text = NULL) {
        const int code = fovea_diagnostic_find(name);

        if (code >= 0)
            state->is_allowed[code] = 1;
        else if (!strcasecmp(name, "all"))
            memset(state->is_allowed, 1, sizeof(state->is_allowed));
        else
            return fail_unknown_code(name, log);
    }
    return FOVEA_OK;
}

/* Keeps only the earliest defect of each code. */
int fovea_ledger_add_defect_of(FoveaLedger *ledger, int rendition, const FoveaDiagnostic *d)
{
    char text[DIAGNOSTIC_TEXT_SIZE];

    if (!ledger_has(ledger, rendition) || fovea_diagnostic_check(d) < 0)
        return FAIL(&ledger->log, FOVEA_ERROR_INVALID,
                    "A diagnostic is invalid, or its rendition does not exist");
    if (fovea_diagnostic_info(d->code)->severity != FOVEA_SEVERITY_DEFECT)
        return FOVEA_OK;
    DefectEntry **entry = &ledger->state.defect_lists[rendition];
    const int64_t frame = MAX(d->frames.first, 0);

    while (*entry && (*entry)->defect.code != d->code)
        entry = &(*entry)->next;
    if (*entry && (*entry)->defect.frame <= frame)
        return FOVEA_OK;
    if (fovea_diagnostic_text(d, NULL, text, sizeof(text)) < 0)
        return FAIL_MEMORY(&ledger->log);
    const char *message = fovea_arena_printf(ledger->state.arena, "%s", text);

    if (!message || (!*entry && !(*entry = ARENA_NEW(ledger->state.arena, DefectEntry, 1))))
        return FAIL_MEMORY(&ledger->log);
    (*entry)->defect =
        (FoveaDefect){ d->code, ledger->state.is_allowed[d->code], message, frame, 0 };
    return FOVEA_OK;
}

/* Returns a frame's time. If the frame has no row, the time is estimated from the nearest rows. */
static double time_of_frame(const ScoreTable *table, int64_t frame)
{
    ScoreCursor cursor = { .table = table };
    double before[2] = { 0, 0 }, rate = 0;

    for (const double *row; (row = fovea_score_table_next(&cursor));) {
        if (row[COLUMN_FRAME] > before[COLUMN_FRAME])
            rate = (row[COLUMN_TIME] - before[COLUMN_TIME]) /
                   (row[COLUMN_FRAME] - before[COLUMN_FRAME]);
        if (row[COLUMN_FRAME] > (double)frame)
            break;
        memcpy(before, row, sizeof(before));
    }
    return before[COLUMN_TIME] + rate * ((double)frame - before[COLUMN_FRAME]);
}

static int by_frame(const void *a, const void *b)
{
    const FoveaDefect *first = a, *second = b;

    if (first->frame != second->frame)
        return first->frame < second->frame ? -1 : 1;
    return (int)first->code - (int)second->code;
}

int fovea_ledger_collect_defects(FoveaLedger *ledger, int rendition)
{
    GateState *state = &ledger->state;
    FoveaVerdict *verdict = &state->verdict;
    if (ledger->callbacks) {
        const int status = ledger->callbacks->add_defects(ledger->owner, rendition);

        if (status < 0)
            return status;
    }
    verdict->defects = state->defects;
    for (const DefectEntry *entry = state->defect_lists[rendition]; entry; entry = entry->next) {
        FoveaDefect *defect = &state->defects[verdict->defect_count++];

        *defect = entry->defect;
        defect->time = time_of_frame(&ledger->tables[rendition], defect->frame);
        verdict->passed &= !state->gate.count || defect->is_allowed;
    }
    qsort(state->defects, verdict->defect_count, sizeof(*state->defects), by_frame);
    return FOVEA_OK;
}

int fovea_ledger_add_defect(FoveaLedger *ledger, const FoveaDiagnostic *diagnostic)
{
    return fovea_ledger_add_defect_of(ledger, 0, diagnostic);
}
