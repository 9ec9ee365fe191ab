# Included by FFmpeg's libavfilter/Makefile; tools/add-filters.sh copies this folder to libavfilter/fovea.
FOVEA_COMMON = advice bridge device gate_options intake notes
FOVEA_PAIRING = converter deinterlacer links pairing pairing_callbacks setup
FOVEA_SCORING = quality_conform quality_outputs quality_run quality_summary regions rolling scoring scoring_checks \
                $(FOVEA_PAIRING) $(FOVEA_COMMON)
FOVEA_QUALITY = vf_quality quality_results $(FOVEA_SCORING)
FOVEA_LIBVMAF = vf_libvmaf libvmaf_heatmaps libvmaf_options $(FOVEA_SCORING)
FOVEA_STEREODEPTH = vf_stereodepth stereodepth_results stereodepth_views account depth_frames \
                    $(FOVEA_PAIRING) $(FOVEA_COMMON)
FOVEA_MVDEPTH = vf_mvdepth mvdepth_views account converter depth_frames setup $(FOVEA_COMMON)
FOVEA_LIDARCALIB = vf_lidarcalib lidarcalib_frames lidarcalib_fit account depth_frames setup $(FOVEA_COMMON)

OBJS-$(CONFIG_LIBFOVEA) += fovea/host.o fovea/main_video.o fovea/sei.o
OBJS-$(CONFIG_FOVEAMETA_FILTER) += fovea/vf_foveameta.o
OBJS-$(CONFIG_QUALITY_FILTER) += $(FOVEA_QUALITY:%=fovea/%.o)
OBJS-$(CONFIG_LIBVMAF_COMPAT_FILTER) += $(FOVEA_LIBVMAF:%=fovea/%.o) framesync.o
OBJS-$(CONFIG_STEREODEPTH_FILTER) += $(FOVEA_STEREODEPTH:%=fovea/%.o)
OBJS-$(CONFIG_MVDEPTH_FILTER) += $(FOVEA_MVDEPTH:%=fovea/%.o)
OBJS-$(CONFIG_LIDARCALIB_FILTER) += $(FOVEA_LIDARCALIB:%=fovea/%.o)

# A part of the ffmpeg program, not of the library.
OBJS-ffmpeg-$(CONFIG_LIBFOVEA) += libavfilter/fovea/ffmpeg_inputs.o

clean::
	$(RM) $(CLEANSUFFIXES:%=libavfilter/fovea/%)
