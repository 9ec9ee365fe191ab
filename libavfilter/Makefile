# Included by FFmpeg's libavfilter/Makefile; tools/add-filters.sh copies this folder to libavfilter/fovea.
OBJS-$(CONFIG_LIBFOVEA) += fovea/host.o fovea/sei.o
OBJS-$(CONFIG_FOVEAMETA_FILTER) += fovea/vf_foveameta.o
OBJS-$(CONFIG_QUALITY_FILTER) += fovea/vf_quality.o fovea/bridge.o fovea/pairing.o fovea/rolling.o \
                                 fovea/quality_inputs.o fovea/quality_pictures.o fovea/quality_summary.o

clean::
	$(RM) $(CLEANSUFFIXES:%=libavfilter/fovea/%)
