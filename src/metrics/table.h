/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of metrics. A row names the Metric fovea_metric_NAME. */
#ifndef FOVEA_METRICS_TABLE_H
#define FOVEA_METRICS_TABLE_H

/* These also have the GpuPlan fovea_gpu_plan_NAME. */
#define GPU_METRIC_TABLE(ROW)                                                                      \
    ROW(vif)                                                                                       \
    ROW(adm)                                                                                       \
    ROW(motion)                                                                                    \
    ROW(psnr)                                                                                      \
    ROW(xpsnr)                                                                                     \
    ROW(ssim)                                                                                      \
    ROW(ms_ssim)                                                                                   \
    ROW(psnr_hvs)                                                                                  \
    ROW(ciede2000)                                                                                 \
    ROW(cambi)                                                                                     \
    ROW(ssimulacra2)                                                                               \
    ROW(speed_chroma)

#define CPU_METRIC_TABLE(ROW)                                                                      \
    ROW(float_vif)                                                                                 \
    ROW(float_adm)                                                                                 \
    ROW(float_motion)                                                                              \
    ROW(float_psnr)                                                                                \
    ROW(float_ansnr)                                                                               \
    ROW(float_moment)                                                                              \
    ROW(motion_v2)                                                                                 \
    ROW(speed_temporal)

#define METRIC_TABLE(ROW) GPU_METRIC_TABLE(ROW) CPU_METRIC_TABLE(ROW)

#define METRIC_INDEX(name) METRIC_INDEX_##name,
enum {
    METRIC_TABLE(METRIC_INDEX) METRIC_COUNT
};

#endif
