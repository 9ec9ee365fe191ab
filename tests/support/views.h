/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders a row of views of cli/synthetic/room.h, and runs the multi-view solver on them. */
#ifndef FOVEA_TESTS_VIEWS_H
#define FOVEA_TESTS_VIEWS_H

#include "cli/synthetic/room.h"
#include "support/video.h"

enum {
    MAX_VIEWS = 7
};

typedef struct Views {
    SceneCamera cameras[MAX_VIEWS];
    Video photos;
    FoveaScene *scene; /* it has no points */
} Views;

Views views_render(int count, int width, int height, double radial);
void views_free(Views *views);

/*
 * Sets the scene and the depth range, opens a context and loads every view. Returns a FoveaStatus.
 */
int views_open(FoveaMultiview **multiview, FoveaMultiviewParams params, const Views *views);

typedef struct Solved {
    int status, width, count;
    FoveaDepthMap map;
} Solved;

Solved solve_with(FoveaMultiview *multiview, int view);
/* Solves a view in a new context. */
Solved solve_view(FoveaMultiviewParams params, const Views *views, int view);
/* Returns the fraction of pixels whose depths agree to within the relative `tolerance`. */
double solved_agree(const Solved *a, const Solved *b, double tolerance);
void solved_free(Solved *solved);

#endif
