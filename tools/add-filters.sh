#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Adds Fovea's filters to an FFmpeg source tree. Running it again updates them.
# Usage: add-filters.sh FFMPEG_TREE     Then configure that tree with --enable-libfovea,
# and with --enable-libvmaf-compat for the filters called libvmaf and libvmaf_cuda.
set -eu

[ -f "${1:-}/libavfilter/allfilters.c" ] || {
    echo "Usage: $0 FFMPEG_TREE" >&2
    exit 2
}
tree=$1
filters=$(dirname "$0")/../libavfilter

# Adds a line before the first one that matches, unless the file already has it.
insert() { # FILE PATTERN LINE
    grep -qxF -- "$3" "$tree/$1" && return
    pattern=$2 line=$3 awk '
        !done && $0 ~ ENVIRON["pattern"] { print ENVIRON["line"]; done = 1 }
        { print }
        END { exit !done }' "$tree/$1" >"$tree/$1.new" || {
        rm "$tree/$1.new"
        echo "$tree/$1 has no line like '$2'. FFmpeg 7.1, 8.1 and 9.0 are supported." >&2
        exit 1
    }
    cat "$tree/$1.new" >"$tree/$1"
    rm "$tree/$1.new"
}

(cd "$filters" && ls Makefile ./*/*.[ch]) | while read -r file; do
    cmp -s "$filters/$file" "$tree/libavfilter/fovea/$file" ||
        install -D -m 644 "$filters/$file" "$tree/libavfilter/fovea/$file"
done

# FFFilter since FFmpeg 8, AVFilter before.
type=$(awk '$4 == "ff_vf_qp;" { print $3 }' "$tree/libavfilter/allfilters.c")
for filter in foveameta libvmaf_compat libvmaf_compat_cuda lidarcalib mvdepth quality stereodepth; do
    insert libavfilter/allfilters.c ' ff_vf_qp;$' "extern const $type ff_vf_$filter;"
done
# shellcheck disable=SC2016 # make expands it
insert libavfilter/Makefile '^include .*/dnn/Makefile$' 'include $(SRC_PATH)/libavfilter/fovea/Makefile'
insert configure '^  --enable-libflite ' '  --enable-libfovea        enable the Fovea filters via libfovea [no]'
insert configure '^  --enable-libflite ' '  --enable-libvmaf-compat  enable the libvmaf filter via libfovea [no]'
insert configure '^    libflite$' '    libfovea'
insert configure '^    libflite$' '    libvmaf_compat'
insert configure '^flite_filter_deps=' 'libvmaf_compat_filter_deps="libfovea libvmaf_compat"'
insert configure '^flite_filter_deps=' 'libvmaf_compat_filter_conflict="libvmaf"'
insert configure '^flite_filter_deps=' 'libvmaf_compat_cuda_filter_deps="libvmaf_compat_filter cuda"'
insert configure '^flite_filter_deps=' 'foveameta_filter_deps="libfovea"'
for filter in lidarcalib mvdepth quality stereodepth; do
    insert configure '^flite_filter_deps=' "${filter}_filter_select=\"format_filter scale_filter\""
    insert configure '^flite_filter_deps=' "${filter}_filter_deps=\"libfovea swscale\""
    insert configure '^enabled scale_filter .*prepend avfilter_deps' \
        "enabled ${filter}_filter && prepend avfilter_deps \"swscale\""
done
insert configure '^enabled libflite ' \
    'enabled libfovea && require_pkg_config libfovea "fovea >= 0.1" fovea/fovea.h fovea_quality_open'

# FFmpeg replaces "automatic" by a count of at most 16 threads. Let the filters see which it was.
insert libavfilter/avfilter_internal.h '^[}] FFFilterGraph;$' '    int fovea_auto_threads;'
insert libavfilter/pthread.c '^    if [(]graph->nb_threads == 1[)]' \
    '    graphi->fovea_auto_threads = !graph->nb_threads;'

# The programs' side of libavfilter/fovea/api/programs.h.
for file in fftools/ffmpeg_enc.c fftools/ffmpeg_filter.c; do
    insert $file '^#include "ffmpeg.h"$' '#include "libavfilter/fovea/api/programs.h"'
done
insert fftools/ffmpeg_enc.c '^        enc_ctx->width  = frame->width;$' \
    '        if (CONFIG_LIBFOVEA && ost->ist) avfilter_fovea_drop_stale_tags(&ost->st->metadata, ost->ist->st->metadata, frame);'
for file in fftools/ffmpeg.c fftools/ffprobe.c; do
    insert $file '^#include "cmdutils.h"$' '#include "libavfilter/fovea/api/programs.h"'
    insert $file '^    init_dynload[(][)];$' '    if (CONFIG_LIBFOVEA) avfilter_fovea_attach();'
done
insert fftools/ffprobe.c '^    avformat_network_deinit[(][)];$' \
    '    if (CONFIG_LIBFOVEA && avfilter_fovea_exit_status(0)) ret = AVERROR_EXTERNAL;'
insert fftools/ffmpeg.c '^    received_nb_signals[+][+];$' '    if (CONFIG_LIBFOVEA) avfilter_fovea_interrupt();'
insert fftools/ffmpeg.c '.q. command received' '        if (CONFIG_LIBFOVEA) avfilter_fovea_interrupt();'
insert fftools/ffmpeg.c '^    sch_free[(]&sch[)];$' '    if (CONFIG_LIBFOVEA) ret = avfilter_fovea_exit_status(ret);'
insert fftools/ffmpeg_filter.c '^    cleanup_filtergraph[(]fg, fgt[)];$' \
    '    if (CONFIG_LIBFOVEA && (ret = avfilter_fovea_refuse_rebuild(fgt->graph)) < 0) return ret;'

# ffmpeg binds an unlabelled input to the next unused stream, which can be the first file's cover art.
insert fftools/ffmpeg.h '^[}] InputFilter;$' '    int fovea_wants_main_video;'
insert fftools/ffmpeg_filter.c '^#include "ffmpeg.h"$' '#include "libavfilter/fovea/hooks/ffmpeg_inputs.h"'
insert fftools/ffmpeg_filter.c '^        cur->name      = NULL;$' \
    '        if (CONFIG_LIBFOVEA && (ret = fovea_mark_input(ifilter, cur)) < 0) goto fail;'
insert fftools/ffmpeg_filter.c '^        ist = ist_find_unused[(]type[)];$' \
    '        if (!CONFIG_LIBFOVEA || !(ist = fovea_find_main_video(fg, ifilter)))'

# ffmpeg does not tell a graph that another one, which feeds it, has ended. Its last frames would be lost.
insert fftools/ffmpeg_filter.c '^[}] InputFilterPriv;$' '    int fovea_is_from_graph;'
insert fftools/ffmpeg_filter.c '^    ret = ofilter_bind_ifilter[(]ofilter_src' '    ifp->fovea_is_from_graph = 1;'
insert fftools/ffmpeg_filter.c '"Filtering thread received EOF' \
    '            for (int i = 0; fgt.graph && i < fg->nb_inputs; i++) if (ifp_from_ifilter(fg->inputs[i])->fovea_is_from_graph && !fgt.eof_in[i] && send_eof(&fgt, fg->inputs[i], AV_NOPTS_VALUE, AV_TIME_BASE_Q) >= 0) while (read_frames(fg, &fgt, fgt.frame) >= 0 && fgt.next_in == fg->nb_inputs);'

# Nor does a decoder of several views tell any but the first.
insert fftools/ffmpeg_dec.c '^        ret = sch_dec_send[(]dp->sch, dp->sch_idx, 0, dt.frame[)];$' \
    '        for (int i = 0; i < dp->nb_views_requested; i++) { AVFrame *end = dp->views_requested[i].out_idx ? av_frame_alloc() : NULL; if (end && av_frame_copy_props(end, dt.frame) >= 0) sch_dec_send(dp->sch, dp->sch_idx, dp->views_requested[i].out_idx, end); av_frame_free(&end); }'

insert libavcodec/encode.c '^#include "encode.h"$' '#include "libavfilter/fovea/hooks/encoder.h"'
insert libavcodec/encode.c '^    ret = codec->cb.encode[(]avctx, avpkt, frame, got_packet[)];$' \
    '    if ((ret = ff_fovea_follow_size(avctx, frame)) >= 0)'

# The PNG decoder throws away the file name that -export_path_metadata gives a frame.
insert libavcodec/pngdec.c '^    FFSWAP[(]AVDictionary[*], f->metadata, s->frame_metadata[)];$' \
    '    av_dict_copy(&s->frame_metadata, f->metadata, 0);'

# The DASH demuxer applies the folder of a relative path twice.
insert libavformat/dashdec.c '^    for [(]rootId = n_baseurl_nodes - 1; rootId > 0;' \
    '    if (url[0] != '"'/'"' && !strstr(url, "://")) path[0] = 0;'
