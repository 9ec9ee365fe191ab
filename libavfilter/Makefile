# Included by FFmpeg's libavfilter/Makefile; tools/add-filters.sh copies this folder to libavfilter/fovea.
FOVEA_SCORING = bridge device links notes scoring scoring_checks scoring_frames
FOVEA_QUALITY = vf_quality converter pairing quality_conform quality_outputs quality_summary \
                regions rolling $(FOVEA_SCORING)
FOVEA_LIBVMAF = vf_libvmaf libvmaf_heatmaps libvmaf_options $(FOVEA_SCORING)

OBJS-$(CONFIG_LIBFOVEA) += fovea/host.o fovea/sei.o
OBJS-$(CONFIG_FOVEAMETA_FILTER) += fovea/vf_foveameta.o
OBJS-$(CONFIG_QUALITY_FILTER) += $(FOVEA_QUALITY:%=fovea/%.o)
OBJS-$(CONFIG_LIBVMAF_COMPAT_FILTER) += $(FOVEA_LIBVMAF:%=fovea/%.o) framesync.o

clean::
	$(RM) $(CLEANSUFFIXES:%=libavfilter/fovea/%)
