/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The sections of the HTML report. An encode's colour comes from its index, in the CSS variable
 * `--n`.
 */
#ifndef FOVEA_CLI_REPORT_SECTIONS_H
#define FOVEA_CLI_REPORT_SECTIONS_H

#include <jansson.h>
#include <stdio.h>

#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

/* Writes an encode's name, after a dot of its colour. */
static inline void report_name(FILE *file, const Comparison *c, int encode)
{
    fprintf(file, "<span class=\"name\" style=\"--n:%d\">", encode);
    put_markup(file, video_name(&c->encodes[encode].video).text);
    fputs("</span>", file);
}

/* Writes a chart over time for each headline series, and one of the bit rates that can be read. */
void report_time_charts(FILE *file, const Comparison *c);

/* Writes the chart of mean score against bit rate, if there are several encodes. */
void report_rate_chart(FILE *file, const Comparison *c);

/*
 * Writes pictures of the worst scenes. If the videos cannot be read again, a line says so instead.
 */
void report_scenes(FILE *file, const Comparison *c, int numbers_shots);

/* Writes a ladder's rungs, commands and trials. */
void report_ladder(FILE *file, const json_t *ladder, int has_charts);

/* These chart a ladder's score against bit rate, and the shots of its per-shot rungs. */
void report_ladder_chart(FILE *file, const json_t *ladder);
void report_shot_charts(FILE *file, const json_t *ladder);

#endif
