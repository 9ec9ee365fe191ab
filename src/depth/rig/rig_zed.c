/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the factory calibration of a ZED camera, SN*.conf. */
#include <stdio.h>

#include "depth/rig/rig.h"

#define METRES_PER_MILLIMETRE 1e-3

typedef struct Resolution {
    const char *name;
    int width, height;
} Resolution;

/* Each is its own crop of the sensor, so none can stand in for another. */
static const Resolution resolutions[] = {
    { "4K", 3840, 2160 },      { "QHDPLUS", 3200, 1800 }, { "2K", 2208, 1242 },
    { "FHD1200", 1920, 1200 }, { "FHD", 1920, 1080 },     { "HD", 1280, 720 },
    { "SVGA", 960, 600 },      { "VGA", 672, 376 },
};

static const Resolution *find_resolution(const Rig *rig, const Document *doc)
{
    NameList sizes = { "" };

    for (int i = 0; i < COUNT_OF(resolutions); i++) {
        const Resolution *r = &resolutions[i];
        char size[32];

        if (!fovea_node_find_with(doc, &doc->root, "LEFT_CAM", r->name))
            continue;
        if (!rig->width || (r->width == rig->width && r->height == rig->height))
            return r;
        snprintf(size, sizeof(size), "%dx%d", r->width, r->height);
        fovea_name_list_add(&sizes, size);
    }
    if (*sizes.text)
        UNSUPPORTED(doc, "it is for views of %s, but these are %dx%d. Use the recorded size",
                    sizes.text, rig->width, rig->height);
    else
        BROKEN(doc, "it has no section for a known resolution, such as [LEFT_CAM_HD]");
    return NULL;
}

static void refuse_other_keys(const Document *doc, const Node *section, const char *known)
{
    for (const Node *n = section ? section->children : NULL; n; n = n->next)
        if (!fovea_is_one_of(n->key, known) && fovea_node_number(doc, n) != 0)
            UNSUPPORTED(doc, "line %d: the key %.40s is not known", n->line, n->key);
}

/* A fisheye has k1 to k4 and nothing else. */
static void read_lens(RigCamera *c, const Node *section)
{
    const Document *doc = c->doc;
    FoveaLens *lens = &c->lens;

    for (char key[] = "k1"; key[1] <= '6'; key[1]++)
        lens->radial[key[1] - '1'] = fovea_node_number(doc, node_find(doc, section, key));
    for (char key[] = "p1"; key[1] <= '2'; key[1]++)
        lens->tangential[key[1] - '1'] = fovea_node_number(doc, node_find(doc, section, key));
    if (!node_find(doc, section, "k4") || node_find(doc, section, "k5") ||
        node_find(doc, section, "k6"))
        return;
    lens->is_fisheye = !node_find(doc, section, "p1") && !node_find(doc, section, "p2");
    if (!lens->is_fisheye && lens->radial[3] != 0)
        BROKEN(doc,
               "[%.40s] fits neither a fisheye, which has no p1 or p2, nor the rational model, "
               "which has k5 and k6",
               section->key);
}

#define COEFFICIENTS "k1 k2 k3 k4 k5 k6 p1 p2"

static void read_camera(RigCamera *c, const char *side, const Resolution *r)
{
    const Document *doc = c->doc;
    char name[32];

    snprintf(name, sizeof(name), "%s_CAM_%s", side, r->name);
    const Node *section = fovea_node_require(doc, &doc->root, name);
    /* Newer files add a more exact model, which holds for all resolutions. */
    const Node *distortion = fovea_node_find_with(doc, &doc->root, "DISTO", side);

    c->camera = (FoveaCamera){ .width = r->width, .height = r->height };
    c->camera.fx = fovea_node_number(doc, fovea_node_require(doc, section, "fx"));
    c->camera.fy = fovea_node_number(doc, fovea_node_require(doc, section, "fy"));
    c->camera.cx = fovea_node_number(doc, fovea_node_require(doc, section, "cx"));
    c->camera.cy = fovea_node_number(doc, fovea_node_require(doc, section, "cy"));
    fovea_node_require(doc, distortion ? distortion : section, "k1");
    read_lens(c, distortion ? distortion : section);
    refuse_other_keys(doc, section, "fx fy cx cy " COEFFICIENTS);
    refuse_other_keys(doc, distortion, COEFFICIENTS);
    c->has_pose = 1;
}

/* Reads a value of [STEREO] for one resolution, or else the one for all. */
static double stereo_value(const Document *doc, const Node *stereo, const char *key,
                           const Resolution *r)
{
    const Node *node = fovea_node_find_with(doc, stereo, key, r->name);

    return fovea_node_number(doc, node ? node : node_find(doc, stereo, key));
}

void fovea_rig_read_zed(Rig *rig, const Document *doc)
{
    const Resolution *r = find_resolution(rig, doc);
    const Node *stereo = fovea_node_require(doc, &doc->root, "STEREO");
    RigCamera *left = fovea_rig_add_camera(rig, doc), *right = fovea_rig_add_camera(rig, doc);
    char convergence[32];

    if (!r || !left || !right)
        return;
    read_camera(left, "LEFT", r);
    read_camera(right, "RIGHT", r);
    snprintf(convergence, sizeof(convergence), "CV_%s", r->name);
    fovea_node_require(doc, stereo, convergence);

    /* These are OpenCV's R and T, but for the sign of the baseline. */
    const double vector[3] = { stereo_value(doc, stereo, "RX", r),
                               stereo_value(doc, stereo, "CV", r),
                               stereo_value(doc, stereo, "RZ", r) };
    const double baseline = fovea_node_number(doc, fovea_node_require(doc, stereo, "Baseline"));

    if (baseline < 1)
        BROKEN(doc, "its Baseline is %g, but must be a length in millimetres", baseline);
    fovea_rotation_from_vector(right->pose.rotation, vector);
    right->pose.translation[0] = -baseline * METRES_PER_MILLIMETRE;
    right->pose.translation[1] = stereo_value(doc, stereo, "TY", r) * METRES_PER_MILLIMETRE;
    right->pose.translation[2] = stereo_value(doc, stereo, "TZ", r) * METRES_PER_MILLIMETRE;
}
