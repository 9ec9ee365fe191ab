# SPDX-License-Identifier: LGPL-2.1-or-later
# Included by FFmpeg's libavfilter/Makefile. tools/add-filters.sh copies this folder to libavfilter/fovea.
fovea_objects = $(patsubst %,fovea/$(1)/%.o,$(2))

FOVEA_COMMON  = $(call fovea_objects,common,formats report)
FOVEA_PAIRING = $(call fovea_objects,common,converter deinterlacer pairing pairing_callbacks upstream_scale)
FOVEA_SCORING = $(call fovea_objects,quality,quality_checks quality_convert quality_engine quality_format \
                    quality_logs quality_outputs quality_run quality_setup quality_summary regions rolling_mean \
                    upscaler) \
                $(FOVEA_PAIRING) $(FOVEA_COMMON)
FOVEA_DEPTH   = $(call fovea_objects,depth,depth_frames depth_results) $(FOVEA_COMMON)
FOVEA_INFER   = fovea/infer/infer_filter.o fovea/common/converter.o $(FOVEA_DEPTH)

OBJS-$(CONFIG_LIBFOVEA)              += $(call fovea_objects,hooks,fftools_hooks main_video) \
                                        $(call fovea_objects,common,advice av_utils device diagnostics download exit_status \
                                            frame_mapper life_cycle options sei)
OBJS-$(CONFIG_FOVEAMETA_FILTER)      += fovea/common/vf_foveameta.o
OBJS-$(CONFIG_QUALITY_FILTER)        += $(call fovea_objects,quality,vf_quality quality_results) $(FOVEA_SCORING)
OBJS-$(CONFIG_LIBVMAF_COMPAT_FILTER) += $(call fovea_objects,quality,vf_libvmaf libvmaf_framesync libvmaf_options) \
                                        $(FOVEA_SCORING) framesync.o
OBJS-$(CONFIG_STEREODEPTH_FILTER)    += $(call fovea_objects,depth,vf_stereodepth stereodepth_results stereodepth_rig \
                                            stereodepth_views cloud_output depth_pairs) $(FOVEA_DEPTH) $(FOVEA_PAIRING)
OBJS-$(CONFIG_MVDEPTH_FILTER)        += $(call fovea_objects,depth,vf_mvdepth mvdepth_output mvdepth_views) $(FOVEA_DEPTH) \
                                        fovea/common/converter.o
OBJS-$(CONFIG_LIDARCALIB_FILTER)     += $(call fovea_objects,depth,vf_lidarcalib lidarcalib_fit lidarcalib_frames \
                                            lidarcalib_input lidarcalib_scans) $(FOVEA_DEPTH)
OBJS-$(CONFIG_MONODEPTH_FILTER)      += fovea/infer/vf_monodepth.o fovea/depth/cloud_output.o $(FOVEA_INFER)
OBJS-$(CONFIG_MATTE_FILTER)          += fovea/infer/vf_matte.o $(FOVEA_INFER)
OBJS-$(CONFIG_SPHEREDETECT_FILTER)   += fovea/infer/vf_spheredetect.o $(FOVEA_INFER)
OBJS-$(CONFIG_DENSEMATCH_FILTER)     += fovea/infer/vf_densematch.o fovea/depth/depth_pairs.o $(FOVEA_INFER) \
                                        $(FOVEA_PAIRING)

# A part of the ffmpeg program, not of the library.
OBJS-ffmpeg-$(CONFIG_LIBFOVEA) += libavfilter/fovea/hooks/ffmpeg_inputs.o

clean::
	$(RM) $(CLEANSUFFIXES:%=libavfilter/fovea/*/%)
