/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row of views of the scene in cli/synthetic/room.h, and what the multi-view solver makes of one.
 */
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

/* Sets the scene and the depths of the search, opens a context, and loads every view. Returns a
 * status. */
int views_open(FoveaMultiview **multiview, FoveaMultiviewParams params, const Views *views);

typedef struct Solved {
    int status, width, count;
    FoveaDepthMap map;
} Solved;

Solved solve_with(FoveaMultiview *multiview, int view);
/* In a context of its own. */
Solved solve_view(FoveaMultiviewParams params, const Views *views, int view);
/* The share of the pixels whose depths are within this share of each other. */
double solved_agree(const Solved *a, const Solved *b, double tolerance);
void solved_free(Solved *solved);

#endif
