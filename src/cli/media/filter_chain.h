/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs video frames through a chain of filters. Functions return 0 or an AVERROR. */
#ifndef FOVEA_CLI_MEDIA_FILTER_CHAIN_H
#define FOVEA_CLI_MEDIA_FILTER_CHAIN_H

#include <libavfilter/avfilter.h>

typedef struct FilterChain {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    AVFrame *output;
} FilterChain;

/* Initialises a buffer source for frames like `first`. */
int filter_init_source(AVFilterContext *source, const AVFrame *first, AVRational time_base,
                       AVRational rate);

/* Adds a buffer source for frames like `first`, whose time stamps count frames at `rate`. */
int filter_add_source(AVFilterContext **source, AVFilterGraph *graph, const AVFrame *first,
                      AVRational rate);

/* Call filter_chain_close() in any case. */
int filter_chain_open(FilterChain *chain, const char *filters, const AVFrame *first, int threads);

/*
 * Filters a frame into `output`, which stays valid until the next call. Returns AVERROR(EAGAIN) if
 * the filters need more frames first. Only scale takes frames whose format changes.
 */
int filter_chain_apply(FilterChain *chain, const AVFrame *frame);

void filter_chain_close(FilterChain *chain);

#endif
