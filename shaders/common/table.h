/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The table of kernels. A row has the name of a .kernel file, the VARIANT that it is compiled as,
 * the THREADS of a workgroup, and the number of BUFFERS that its arguments start with.
 * shaders/kernels.mak reads the rows too.
 */
#ifndef FOVEA_SHADERS_COMMON_TABLE_H
#define FOVEA_SHADERS_COMMON_TABLE_H

#define KERNEL_TABLE(ROW)                                                                          \
    ROW(adm, 0, 256, 5)                                                                            \
    ROW(adm, 1, 256, 5)                                                                            \
    ROW(adm, 2, 256, 5)                                                                            \
    ROW(adm, 3, 256, 5)                                                                            \
    ROW(adm_total, 0, 256, 2)                                                                      \
    ROW(cambi_count, 0, 64, 4)                                                                     \
    ROW(cambi_flat, 0, 128, 3)                                                                     \
    ROW(cambi_histogram, 0, 256, 3)                                                                \
    ROW(cambi_histogram, 1, 256, 3)                                                                \
    ROW(cambi_mode, 0, 128, 2)                                                                     \
    ROW(cambi_select, 0, 32, 3)                                                                    \
    ROW(ciede2000, 0, 128, 7)                                                                      \
    ROW(fill, 0, 256, 1)                                                                           \
    ROW(fill, 1, 256, 2)                                                                           \
    ROW(ictcp, 0, 128, 7)                                                                          \
    ROW(lidar, 0, 256, 5)                                                                          \
    ROW(lidar, 1, 256, 5)                                                                          \
    ROW(lidar, 2, 256, 5)                                                                          \
    ROW(motion, 0, 128, 3)                                                                         \
    ROW(multiview_level, 0, 128, 5)                                                                \
    ROW(multiview_level, 1, 128, 5)                                                                \
    ROW(multiview_level, 2, 128, 5)                                                                \
    ROW(multiview_level, 3, 128, 5)                                                                \
    ROW(multiview_path, 0, 32, 3)                                                                  \
    ROW(multiview_path, 1, 64, 3)                                                                  \
    ROW(multiview_path, 2, 256, 3)                                                                 \
    ROW(multiview_search, 0, 256, 7)                                                               \
    ROW(multiview_search, 1, 256, 7)                                                               \
    ROW(multiview_search, 2, 256, 7)                                                               \
    ROW(multiview_search, 3, 256, 7)                                                               \
    ROW(psnr, 0, 128, 3)                                                                           \
    ROW(psnr_hvs, 0, 64, 4)                                                                        \
    ROW(resample, 0, 128, 4)                                                                       \
    ROW(resample, 1, 128, 4)                                                                       \
    ROW(scale, 0, 128, 4)                                                                          \
    ROW(scale, 1, 128, 4)                                                                          \
    ROW(sgm_choose, 0, 64, 2)                                                                      \
    ROW(signature, 0, 64, 4)                                                                       \
    ROW(speed, 0, 64, 4)                                                                           \
    ROW(ssim, 0, 128, 4)                                                                           \
    ROW(ssim, 1, 128, 4)                                                                           \
    ROW(ssim_downscale, 0, 128, 2)                                                                 \
    ROW(ssim_halve, 0, 128, 2)                                                                     \
    ROW(ssim_halve, 1, 128, 2)                                                                     \
    ROW(ssimulacra2, 0, 128, 4)                                                                    \
    ROW(ssimulacra2_color, 0, 128, 6)                                                              \
    ROW(ssimulacra2_color, 1, 128, 3)                                                              \
    ROW(stereo_blend, 0, 128, 5)                                                                   \
    ROW(stereo_blend, 1, 128, 5)                                                                   \
    ROW(stereo_clean, 0, 128, 7)                                                                   \
    ROW(stereo_clean, 1, 128, 7)                                                                   \
    ROW(stereo_clean, 2, 128, 7)                                                                   \
    ROW(stereo_clean, 3, 32, 7)                                                                    \
    ROW(stereo_clean, 4, 32, 7)                                                                    \
    ROW(stereo_features, 0, 128, 3)                                                                \
    ROW(stereo_gray, 0, 128, 5)                                                                    \
    ROW(stereo_gray, 1, 128, 5)                                                                    \
    ROW(stereo_gray, 2, 128, 5)                                                                    \
    ROW(stereo_path, 0, 32, 5)                                                                     \
    ROW(stereo_path, 1, 32, 5)                                                                     \
    ROW(stereo_path, 2, 32, 5)                                                                     \
    ROW(stereo_path, 3, 64, 5)                                                                     \
    ROW(stereo_path, 4, 64, 5)                                                                     \
    ROW(stereo_path, 5, 64, 5)                                                                     \
    ROW(stereo_path, 6, 256, 5)                                                                    \
    ROW(stereo_path, 7, 256, 5)                                                                    \
    ROW(stereo_path, 8, 256, 5)                                                                    \
    ROW(thumbnail, 0, 64, 2)                                                                       \
    ROW(unpack, 0, 128, 2)                                                                         \
    ROW(vif, 0, 128, 8)                                                                            \
    ROW(vif, 1, 128, 8)                                                                            \
    ROW(vif, 2, 128, 8)                                                                            \
    ROW(vif, 3, 128, 8)                                                                            \
    ROW(vif, 4, 128, 8)                                                                            \
    ROW(vif, 5, 128, 8)                                                                            \
    ROW(vif, 6, 128, 8)                                                                            \
    ROW(vif, 7, 128, 8)                                                                            \
    ROW(vif, 8, 128, 8)                                                                            \
    ROW(vif, 9, 128, 8)                                                                            \
    ROW(xpsnr, 0, 256, 4)                                                                          \
    ROW(xpsnr, 1, 256, 4)                                                                          \
    ROW(xpsnr, 2, 256, 4)

#endif
