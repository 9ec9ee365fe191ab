/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fovea/spheres.h>

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include <fovea/output.h>

#include "base/log.h"

struct FoveaSphereFile {
    Log log;
    FoveaSphereFormat format;
    FoveaOutput *output;
    json_t *views;
};

int fovea_sphere_file_open(FoveaSphereFile **file, const char *path, FoveaSphereFormat format,
                           FoveaLogCallback callback, void *opaque)
{
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, path, FOVEA_OUTPUT_SPHERES,
                                       .log = callback, .log_opaque = opaque };
    const Log log = { callback, opaque };
    FoveaSphereFile *f = *file = calloc(1, sizeof(*f));

    if (!f)
        return FAIL_MEMORY(&log);
    *f = (FoveaSphereFile){ log, format, .views = json_object() };
    const int status = f->views ? fovea_output_open(&f->output, &params) : FAIL_MEMORY(&log);

    if (status < 0)
        fovea_sphere_file_discard(file);
    return status;
}

int fovea_sphere_file_add(FoveaSphereFile *f, uint32_t view_id, int width, int height,
                          const FoveaDetection *s)
{
    const int centre_x = width / 2, centre_y = height / 2; /* rounded down, as AliceVision does */
    char key[16];

    snprintf(key, sizeof(key), "%" PRIu32, view_id);
    if (json_object_get(f->views, key))
        return FAIL(&f->log, FOVEA_ERROR_INVALID, "The view %s has two frames", key);
    json_t *entry =
        f->format == FOVEA_SPHERES_SHAPES
            ? json_pack("{s:{s:f, s:f}, s:f, s:f, s:s}", "center", "x", s->x, "y", s->y, "radius",
                        s->radius, "score", s->score, "type", "matte")
            : json_pack("[{s:f, s:f, s:f, s:f, s:s}]", "x", s->x - centre_x, "y", s->y - centre_y,
                        "r", s->radius, "score", s->score, "type", "matte");

    return json_object_set_new(f->views, key, entry) ? FAIL_MEMORY(&f->log) : FOVEA_OK;
}

int fovea_sphere_file_commit(FoveaSphereFile **file)
{
    FoveaSphereFile *f = *file;
    json_t *root =
        f->format == FOVEA_SPHERES_SHAPES
            ? json_pack("{s:[{s:s, s:s, s:{s:s}, s:O}]}", "shapes", "name", "Sphere Detection",
                        "type", "Circle", "properties", "color", "green", "observations", f->views)
            : json_incref(f->views);
    char *text = json_dumps(root, JSON_INDENT(4) | JSON_REAL_PRECISION(8));

    if (text)
        fprintf(fovea_output_file(f->output), "%s\n", text);
    const int status = text ? fovea_output_commit(&f->output) : FAIL_MEMORY(&f->log);

    free(text);
    json_decref(root);
    fovea_sphere_file_discard(file);
    return status;
}

void fovea_sphere_file_discard(FoveaSphereFile **file)
{
    if (!*file)
        return;
    fovea_output_discard(&(*file)->output);
    json_decref((*file)->views);
    free(*file);
    *file = NULL;
}
