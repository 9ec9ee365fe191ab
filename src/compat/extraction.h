/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes a context's frames through a FoveaQuality, and stores the values in its series. */
#ifndef FOVEA_COMPAT_EXTRACTION_H
#define FOVEA_COMPAT_EXTRACTION_H

#include "compat/context.h"

/* Takes over the frame's pictures, unless it fails. */
int compat_extraction_add(VmafContext *context, const QueuedFrame *frame);

/* Waits for the frames in a range of indices, and stores all of their values that can be known. */
int compat_extraction_wait(VmafContext *context, unsigned low, unsigned high);

int compat_extraction_flush(VmafContext *context);
void compat_extraction_close(VmafContext *context);

#endif
