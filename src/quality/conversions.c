/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/conversions.h"

#include <stdlib.h>

static void free_before(Conversions *list, int64_t frame)
{
    for (Conversion **link = &list->first; *link;) {
        Conversion *c = *link;

        if (c->last_frame >= frame) {
            link = &c->next;
            continue;
        }
        *link = c->next;
        fovea_arena_free(&c->arena);
        free(c);
    }
}

static Conversion *add(Conversions *list, const FoveaPicture *picture, const FoveaQualityInfo *info)
{
    Conversion *c = calloc(1, sizeof(*c));

    if (!c)
        return NULL;
    fovea_ictcp_plan(&c->plan, picture, info->display_width, info->display_height, &c->arena);
    if (c->arena.failed) {
        fovea_arena_free(&c->arena);
        free(c);
        return NULL;
    }
    c->id = ++list->made;
    c->format = *picture;
    c->next = list->first;
    return list->first = c;
}

const Conversion *fovea_conversions_get(Conversions *list, const FoveaPicture *picture,
                                        const FoveaQualityInfo *info, int64_t frame)
{
    Conversion *c = list->first;

    while (c && !fovea_ictcp_same_format(&c->format, picture))
        c = c->next;
    if (!c) {
        /* Those of the previous frame stay, since this frame's other pictures may need them. */
        free_before(list, MIN(info->frames, frame - 1));
        c = add(list, picture, info);
    }
    if (c)
        c->last_frame = frame;
    return c;
}

void fovea_conversions_free(Conversions *list)
{
    free_before(list, INT64_MAX);
}
