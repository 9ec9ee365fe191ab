/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names by which libvmaf knows the metrics. */
#include <fovea/libvmaf.h>

#include "base/util.h"

static const FoveaLibvmafFeature features[] = {
    { "adm", "adm", "" },
    { "cambi", "cambi", "" },
    { "ciede", "ciede2000", "" },
    { "float_adm", "float_adm", "" },
    { "float_ansnr", "float_ansnr", "" },
    { "float_moment", "float_moment", "" },
    { "float_motion", "float_motion", "" },
    { "float_ms_ssim", "ms_ssim", "" },
    { "float_psnr", "float_psnr", "" },
    { "float_ssim", "ssim", "" },
    { "float_vif", "float_vif", "" },
    { "motion", "motion", "" },
    { "motion_v2", "motion_v2", "" },
    { "psnr", "psnr", "psnr.enable_apsnr=0" },
    { "psnr_hvs", "psnr_hvs", "" },
    { "speed_chroma", "speed_chroma", "" },
    { "speed_temporal", "speed_temporal", "" },
    { "vif", "vif", "" },
};

const FoveaLibvmafFeature *fovea_libvmaf_feature(int index)
{
    return index >= 0 && index < COUNT_OF(features) ? &features[index] : NULL;
}
