/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libfovea: includes all public headers. common.h states the conventions that they share. */
#ifndef FOVEA_FOVEA_H
#define FOVEA_FOVEA_H

#include <fovea/align.h>
#include <fovea/checks.h>
#include <fovea/common.h>
#include <fovea/device.h>
#include <fovea/diagnostics.h>
#include <fovea/fusion.h>
#include <fovea/infer.h>
#include <fovea/ledger.h>
#include <fovea/libvmaf.h>
#include <fovea/lidar.h>
#include <fovea/map.h>
#include <fovea/multiview.h>
#include <fovea/output.h>
#include <fovea/pairing.h>
#include <fovea/picture.h>
#include <fovea/ply.h>
#include <fovea/quality.h>
#include <fovea/report.h>
#include <fovea/rig.h>
#include <fovea/rows.h>
#include <fovea/scaler.h>
#include <fovea/spheres.h>
#include <fovea/stereo.h>

#endif
