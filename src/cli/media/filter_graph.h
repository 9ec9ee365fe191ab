/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds a complete filter graph from its description. */
#ifndef FOVEA_CLI_MEDIA_FILTER_GRAPH_H
#define FOVEA_CLI_MEDIA_FILTER_GRAPH_H

#include <libavfilter/avfilter.h>

/*
 * If `file` is set, the description must start with a movie filter, which then reads that file. The
 * name needs no escaping. Returns 0 or an AVERROR.
 */
int filter_graph_build(AVFilterGraph *graph, const char *description, const char *file);

#endif
