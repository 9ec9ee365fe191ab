/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers of each calibration format share. Errors are handled as in document.h. */
#ifndef FOVEA_DEPTH_RIG_RIG_H
#define FOVEA_DEPTH_RIG_RIG_H

#include <fovea/lidar.h>
#include <fovea/rig.h>

#include "depth/common/calibration_file.h"
#include "depth/rig/document.h"

enum {
    MAX_RIG_FILES = FOVEA_MAX_RIG_CAMERAS
};

typedef enum RigFormat {
    RIG_LINES, /* KITTI and Middlebury */
    RIG_ZED,
    RIG_KALIBR,
    RIG_EUROC,
    RIG_OPENCV, /* ROS too, and any file without a camera */
} RigFormat;

typedef struct RigFile {
    CalibrationFile lines;
    Document doc; /* empty for RIG_LINES */
    RigFormat format;
} RigFile;

typedef struct RigCamera {
    const Document *doc; /* for messages */
    FoveaCamera camera;  /* without its pose */
    FoveaLens lens;
    FoveaCameraModel model; /* Kalibr's omni and ds cameras are not pinholes */
    double xi, alpha;
    int has_pose;
    FoveaPose pose; /* to this camera, from a frame that all cameras share */
} RigCamera;

typedef struct Rig {
    Log log;
    Errors errors;
    Arena arena;
    RigFile files[MAX_RIG_FILES];
    RigCamera cameras[FOVEA_MAX_RIG_CAMERAS];
    int file_count, camera_count;
    int width, height, kitti_camera; /* as in FoveaRigParams; the last is then as in FoveaRig */
    int lacks_unit;
} Rig;

#define IDENTITY_POSE ((FoveaPose){ .rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } })

/* ---- The steps of reading, for a zeroed Rig with a log. Free its arena afterwards. ---- */

/* Reads the text of each file in a list that '|' joins. */
int fovea_rig_load(Rig *rig, const char *paths);

/* Finds a file's format, and parses it. */
int fovea_rig_parse(Rig *rig, RigFile *file);

/* Reads the cameras of all files, which have been parsed. */
int fovea_rig_read_cameras(Rig *rig);

/* ---- The formats ---- */

int fovea_rig_is_lines(const CalibrationFile *file);
void fovea_rig_read_lines(Rig *rig, const RigFile *file);
void fovea_rig_read_zed(Rig *rig, const Document *doc);
void fovea_rig_read_kalibr(Rig *rig, const Document *doc);
void fovea_rig_read_euroc(Rig *rig, const Document *doc);
/* Reads all files at once, since a camera's values may be spread over several. */
void fovea_rig_read_opencv(Rig *rig);

/* ---- Values that several formats have ---- */

/* Returns a new camera with the identity as its pose, or NULL if there are too many. */
RigCamera *fovea_rig_add_camera(Rig *rig, const Document *doc);

void fovea_rig_set_size(RigCamera *c, double width, double height);

/* Takes the intrinsics from a 3x3 camera matrix, or from the left part of a 3x4 one. */
void fovea_rig_set_matrix(RigCamera *c, const char *key, const double *matrix, int columns);

/* Reads distortion coefficients in OpenCV's order, for a model with any of its usual names. */
void fovea_rig_read_lens(RigCamera *c, const char *model, const Node *coefficients);

/* Checks a rotation matrix, and removes the rounding error of its digits. */
void fovea_rig_fix_rotation(const Document *doc, const char *key, double rotation[3][3]);

/* Reads a 4x4 or 3x4 rigid transform. */
FoveaPose fovea_rig_read_pose(const Document *doc, const Node *node);

/* Converts an axis times an angle in radians, which is OpenCV's Rodrigues vector. */
void fovea_rotation_from_vector(double rotation[3][3], const double vector[3]);

#endif
