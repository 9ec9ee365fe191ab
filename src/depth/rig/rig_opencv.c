/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads OpenCV's matrices under their usual names. ROS's camera_info is the same for one camera,
 * with the R and P of its rectification.
 */
#include <math.h>
#include <string.h>

#include "base/geometry.h"
#include "depth/rig/rig.h"

#define CAMERA_MATRIX "camera_matrix K M mtx CM intrinsic intrinsics intrinsic_matrix"
#define DISTORTION                                                                                 \
    "D dist dist_coeffs dist_coeff dist_coefs distortion distortion_coeffs "                       \
    "distortion_coefficients"
#define RECTIFICATION "R rectification_matrix rect"
#define PROJECTION    "P projection_matrix proj_matrix"
#define ROTATION      "R rot rotation rotation_matrix"
#define TRANSLATION   "T trans translation translation_vector"

#define IMAGE_SIZE   "image_size img_size size resolution"
#define FISHEYE_FLAG "fisheye_model fisheye is_fisheye"
#define UNIT         "unit units"

/* A longer baseline without a unit is probably in millimetres, centimetres or squares. */
#define MAX_BASELINE_METRES 2.0

/* A key, and the file that has it. */
typedef struct Entry {
    const Document *doc;
    const Node *node;
} Entry;

static const Node *find(const Document *doc, const char *names, const char *side)
{
    return fovea_node_find_with(doc, &doc->root, names, side);
}

static int is_ros(const Document *doc)
{
    return find(doc, PROJECTION, "") != NULL;
}

/* Returns the names of a pair's two sides in this file, or NULL if it has no pair. */
static const char *const *find_sides(const Document *doc)
{
    static const char *const sides[][2] = { { "0", "1" }, { "1 l left", "2 r right" } };

    for (int i = 0; i < COUNT_OF(sides); i++) {
        const Node *first = find(doc, CAMERA_MATRIX, sides[i][0]);

        /* A single number is the coefficient k1. */
        if (first && !(first->text && !strpbrk(first->text, " \t\r\n")))
            return sides[i];
    }
    return NULL;
}

static int has_camera(const Document *doc)
{
    return find_sides(doc) || find(doc, CAMERA_MATRIX, "");
}

/* Searches a camera's own file, if one is given, and then the files that have no camera. */
static Entry find_shared(const Rig *rig, const Document *own, const char *names, const char *side)
{
    Entry found = { own, own ? find(own, names, side) : NULL };

    for (int i = 0; i < rig->file_count; i++) {
        const Document *doc = &rig->files[i].doc;
        const Node *node = doc == own ? NULL : find(doc, names, side);

        if (!node || (own ? has_camera(doc) : is_ros(doc)))
            continue;
        if (!found.node)
            found = (Entry){ doc, node };
        else if (!fovea_nodes_are_equal(found.node, node))
            BROKEN(doc, "its %.40s differs from the one in '%s'", node->key, found.doc->path);
    }
    if (!found.node)
        found.doc = &rig->files[0].doc;
    return found;
}

static void read_size(const Rig *rig, RigCamera *c)
{
    const Entry both = find_shared(rig, c->doc, IMAGE_SIZE, "");
    const Entry width = find_shared(rig, c->doc, "image_width width", "");
    const Entry height = find_shared(rig, c->doc, "image_height height", "");
    double size[2] = { fovea_node_number(width.doc, width.node),
                       fovea_node_number(height.doc, height.node) };

    if (!width.node != !height.node)
        BROKEN(width.node ? width.doc : height.doc,
               "it has only one of image_width and image_height");
    if (!width.node)
        fovea_node_numbers(both.doc, both.node, size, 2);
    if (width.node || both.node)
        fovea_rig_set_size(c, size[0], size[1]);
}

static int is_true(const Document *doc, const Node *node)
{
    const char *text = fovea_node_text(doc, node);

    return fovea_is_one_of(text, "true yes") ||
           (!fovea_is_one_of(text, "false no") && fovea_node_number(doc, node) != 0);
}

static void read_lens(const Rig *rig, RigCamera *c, const char *side)
{
    const Document *doc = c->doc;
    const Entry flag = find_shared(rig, doc, FISHEYE_FLAG, "");
    Entry model = find_shared(rig, doc, "distortion_model", side);
    const Node *coefficients = find(doc, DISTORTION, side);

    if (!model.node)
        model = find_shared(rig, doc, "distortion_model", "");
    const char *name = fovea_node_text(model.doc, model.node);

    if (!*name && flag.node)
        name = is_true(flag.doc, flag.node) ? "fisheye" : "radtan";
    /* Stereolabs' calibration tool marks a fisheye in the key. */
    if (!coefficients && *side &&
        (coefficients = find(doc, strstr(side, "left") ? "D_LEFT_FE" : "D_RIGHT_FE", "")))
        name = "fisheye";
    fovea_rig_read_lens(c, name, coefficients);
    if (flag.node && is_true(flag.doc, flag.node) != c->lens.is_fisheye)
        BROKEN(doc, "its %.40s contradicts the distortion model '%.40s'", flag.node->key, name);
}

/* Refuses terms of a lens that stand outside its matrices. */
static void refuse_loose_terms(const Document *doc)
{
    const char *model = fovea_node_text(doc, find(doc, "camera_model", ""));

    if (*model && !fovea_is_one_of(model, "pinhole"))
        UNSUPPORTED(doc, "its camera_model is '%.40s'. Name the lens in distortion_model", model);
    for (const Node *n = doc->root.children; n; n = n->next) {
        const int is_scalar = n->text && !strpbrk(n->text, " \t\r\n");

        if ((fovea_is_one_of(n->key, "xi xi1 xi2 xi_left xi_right skew") ||
             (is_scalar && fovea_is_one_of(n->key, "k1 k2 k3 k4 k5 k6 p1 p2"))) &&
            fovea_node_number(doc, n) != 0)
            UNSUPPORTED(doc, "line %d: %.40s is not part of the lens that its matrices describe",
                        n->line, n->key);
    }
}

/* ROS calibrates the whole sensor, from which the camera may crop a region and then bin it. */
static void apply_roi(RigCamera *c)
{
    const Document *doc = c->doc;
    const Node *roi = find(doc, "roi", "");
    const double x = fovea_node_number(doc, node_find(doc, roi, "x_offset"));
    const double y = fovea_node_number(doc, node_find(doc, roi, "y_offset"));
    const double width = fovea_node_number(doc, node_find(doc, roi, "width"));
    const double height = fovea_node_number(doc, node_find(doc, roi, "height"));
    const double bin_x = fmax(fovea_node_number(doc, find(doc, "binning_x", "")), 1);
    const double bin_y = fmax(fovea_node_number(doc, find(doc, "binning_y", "")), 1);
    FoveaCamera *k = &c->camera;

    if (x != 0 || y != 0 || width != 0 || height != 0)
        fovea_rig_set_size(c, width, height);
    if (k->width)
        fovea_rig_set_size(c, floor(k->width / bin_x), floor(k->height / bin_y));
    k->fx /= bin_x;
    k->fy /= bin_y;
    k->cx = (k->cx - x) / bin_x;
    k->cy = (k->cy - y) / bin_y;
}

/*
 * R turns a camera's frame into its rectified one, and P's last column is the rectified camera
 * matrix times the translation from the first rectified camera.
 */
static void read_rectification(RigCamera *c, Entry rotation, Entry projection)
{
    FoveaPose turn = IDENTITY_POSE, shift = IDENTITY_POSE;
    double r[9] = { 1, 0, 0, 0, 1, 0, 0, 0, 1 }, p[12] = { 0 };

    fovea_node_numbers(rotation.doc, rotation.node, r, COUNT_OF(r));
    fovea_node_numbers(projection.doc, projection.node, p, COUNT_OF(p));
    /* A driver for one camera may leave both as zeros. */
    if (!rotation.node || p[0] == 0 || p[5] == 0)
        return;
    memcpy(turn.rotation, r, sizeof(r));
    fovea_rig_fix_rotation(rotation.doc, rotation.node->key, turn.rotation);
    projection_translation(shift.translation, p);
    turn = fovea_pose_inverse(&turn);
    c->pose = pose_after(&turn, &shift);
    c->has_pose = 1;
}

static void read_camera(Rig *rig, const Document *doc, const char *side)
{
    const Node *matrix = find(doc, CAMERA_MATRIX, side);
    RigCamera *c = fovea_rig_add_camera(rig, doc);
    double k[9] = { 0 };

    if (!matrix)
        BROKEN(doc, "it has the first camera's matrix, but not the second's");
    if (!c || !matrix)
        return;
    fovea_node_numbers(doc, matrix, k, COUNT_OF(k));
    fovea_rig_set_matrix(c, matrix->key, k, 3);
    read_lens(rig, c, side);
    read_size(rig, c);
    apply_roi(c);
    if (*side ? !find_shared(rig, NULL, TRANSLATION, "").node : is_ros(doc))
        read_rectification(c, find_shared(rig, doc, RECTIFICATION, side),
                           find_shared(rig, doc, PROJECTION, side));
}

/* R and T take a point from the first camera's frame to the second's. */
static void read_extrinsics(Rig *rig)
{
    const Entry r = find_shared(rig, NULL, ROTATION, ""),
                t = find_shared(rig, NULL, TRANSLATION, "");
    FoveaPose pose = IDENTITY_POSE;
    double numbers[9] = { 0 };

    if (!r.node && !t.node)
        return;
    if (!r.node || !t.node) {
        BROKEN(r.node ? r.doc : t.doc, "it has %s", r.node ? "R, but no T" : "T, but no R");
        return;
    }
    if (rig->camera_count != 2)
        BROKEN(r.doc, "its %.40s and %.40s relate two cameras, but the calibration has %d",
               r.node->key, t.node->key, rig->camera_count);
    if (fovea_node_list(r.doc, r.node, numbers, COUNT_OF(numbers)) == 3) {
        fovea_rotation_from_vector(pose.rotation, numbers);
    } else {
        fovea_node_numbers(r.doc, r.node, numbers, COUNT_OF(numbers));
        memcpy(pose.rotation, numbers, sizeof(numbers));
        fovea_rig_fix_rotation(r.doc, r.node->key, pose.rotation);
    }
    fovea_node_numbers(t.doc, t.node, pose.translation, 3);
    rig->cameras[0].pose = IDENTITY_POSE;
    rig->cameras[1].pose = pose;
    rig->cameras[0].has_pose = rig->cameras[1].has_pose = 1;
}

/* OpenCV's translations are in the unit in which the target's squares were given. */
static void apply_unit(Rig *rig)
{
    const Entry unit = find_shared(rig, NULL, UNIT, "");
    const char *name = fovea_node_text(unit.doc, unit.node);
    const double metres = fovea_is_one_of(name, "mm")   ? 1e-3
                          : fovea_is_one_of(name, "cm") ? 1e-2
                                                        : 1;

    if (unit.node && !fovea_is_one_of(name, "m cm mm"))
        BROKEN(unit.doc, "its unit is '%.40s', not m, cm or mm", name);
    for (int i = 0; i < rig->camera_count; i++) {
        double *t = rig->cameras[i].pose.translation;

        for (int axis = 0; axis < 3; axis++)
            t[axis] *= metres;
        rig->lacks_unit |=
            !unit.node && !is_ros(rig->cameras[i].doc) && length_of(t) > MAX_BASELINE_METRES;
    }
}

static void refuse_idle_file(const Document *doc)
{
    static const char *const keys[] = { ROTATION,           TRANSLATION, IMAGE_SIZE,
                                        FISHEYE_FLAG,       UNIT,        "image_width width",
                                        "distortion_model", "P1",        "P2" };

    for (int i = 0; i < COUNT_OF(keys); i++)
        if (find(doc, keys[i], ""))
            return;
    if (!has_camera(doc))
        BROKEN(doc, "it has no camera matrix, R or T, and nothing else to add to the other files");
}

void fovea_rig_read_opencv(Rig *rig)
{
    for (int i = 0; i < rig->file_count; i++) {
        const Document *doc = &rig->files[i].doc;
        const char *const *sides = find_sides(doc);

        for (int side = 0; sides && side < 2; side++)
            read_camera(rig, doc, sides[side]);
        if (!sides && has_camera(doc))
            read_camera(rig, doc, "");
        if (!has_camera(doc) && (find(doc, DISTORTION, "") || find(doc, DISTORTION, "1 l left") ||
                                 find(doc, DISTORTION, "2 r right")))
            BROKEN(doc, "it has distortion coefficients, but not their camera matrix");
        refuse_loose_terms(doc);
    }
    if (!rig->camera_count)
        return;
    for (int i = 0; i < rig->file_count; i++)
        refuse_idle_file(&rig->files[i].doc);
    read_extrinsics(rig);
    apply_unit(rig);

    const RigCamera *c = rig->cameras;

    if (rig->camera_count == 2 && length_of(c[0].pose.translation) > 0 && c[1].has_pose &&
        length_of(c[1].pose.translation) == 0)
        BROKEN(c[0].doc, "its projection matrix is that of a pair's second camera. Give the left "
                         "camera's file first");
}
