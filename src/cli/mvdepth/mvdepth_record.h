/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The record of a solved view, which lets a later run skip it. The file has a header and then the
 * depths, similarities and colours, in native byte order.
 */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_RECORD_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_RECORD_H

#include "cli/mvdepth/mvdepth.h"

typedef struct Record {
    FoveaDepthMap map;
    uint8_t *rgb;
} Record;

int record_new(Record *record, const Job *job, int view);
void record_free(Record *record);
int record_write(const Record *record, const Job *job, int view);
int record_read(Record *record, const Job *job, int view);

/*
 * Whether the view has a complete record from the same inputs, and its other files still have their
 * sizes.
 */
int view_is_solved(const Job *job, int view);

#endif
