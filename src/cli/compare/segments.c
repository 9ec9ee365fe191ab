/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/segments.h"

#include <fovea/rows.h>

#include "cli/common/errors.h"
#include "cli/common/json.h"
#include "cli/common/output.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/fingerprint.h"
#include "cli/compare/segment_diagnostics.h"
#include "cli/media/decoder.h"
#include "cli/media/graph_runner.h"
#include "cli/media/input.h"
#include "cli/media/packets.h"

static json_t *pack_boundary(const BoundaryFrame *frame)
{
    return frame->is_set ? json_pack("[fI]", frame->time, (json_int_t)frame->checksum)
                         : json_null();
}

/* The filter is not stored, since --segment refuses filters. */
static json_t *pack_options(const InputOptions *options)
{
    return json_pack("{s:o*, s:s*, s:s*, s:s*, s:[ii]}", "stream",
                     options->stream ? json_text(options->stream) : NULL, "size", options->size,
                     "pixel_format", options->pixel_format, "frame_rate", options->frame_rate,
                     "default_rate", options->default_rate.num, options->default_rate.den);
}

static json_t *pack_video(const Video *video, const DecodeStats *decoded, const PacketScan *scan)
{
    return json_pack(
        "{s:o, s:o, s:s, s:I, s:b, s:s, s:s, s:i, s:i, s:I, s:I, s:I, s:f, s:f, s:o, s:o, s:o}",
        "name", json_text(video->path), "fingerprint", fingerprint_of(video->path), "checksum",
        scan->checksum, "total_bytes", (json_int_t)scan->bytes, "variant", video->is_variant,
        "codec", video->codec, "pixel_format", video->pixel_format, "width", video->width, "height",
        video->height, "frames", (json_int_t)video->frames, "bytes", (json_int_t)video->bytes,
        "decoding_errors", (json_int_t)video->errors, "error_time", video->error_time, "seconds",
        video->seconds, "entry", pack_boundary(&decoded->entry), "exit",
        pack_boundary(&decoded->exit), "options", pack_options(&video->options));
}

/* Appends `item` and returns `list`. If memory ran out, frees both and returns NULL. */
static json_t *append(json_t *list, json_t *item)
{
    if (!json_array_append_new(list, item))
        return list;
    json_decref(list);
    return NULL;
}

static json_t *pack_numbers(json_t *list, const double *values, int count)
{
    for (int i = 0; i < count; i++)
        list = append(list, json_number_or_null(values[i]));
    return list;
}

static json_t *pack_alignment(const Alignment *alignment)
{
    const FoveaRect distorted = alignment->areas[FOVEA_DISTORTED],
                    reference = alignment->areas[FOVEA_REFERENCE];

    return json_pack("{s:[[iiii][iiii]], s:b, s:I, s:I, s:I, s:I}", "areas", distorted.x,
                     distorted.y, distorted.width, distorted.height, reference.x, reference.y,
                     reference.width, reference.height, "corrected", alignment->needs_start,
                     "compared", (json_int_t)alignment->compared, "unmatched",
                     (json_int_t)alignment->unmatched, "entry", (json_int_t)alignment->checksums[0],
                     "exit", (json_int_t)alignment->checksums[1]);
}

static json_t *pack_encode(const Comparison *c, const PacketScan *scans, int index)
{
    const EncodeResult *encode = &c->encodes[index];
    const FoveaQualityInfo *info = encode_info(encode);
    const RenditionResult *rendition = &encode->result;
    const int64_t frames_before = c->decoders[c->count].decoded.before;
    json_t *series = json_array(), *rows = json_array();

    for (int s = 0; s < info->series_count; s++)
        series = append(series, json_text(info->series[s]));
    for (FoveaRow row = { 0 }; encode_next_row(encode, &row);) {
        json_t *numbers = json_pack("[Io]", (json_int_t)(row.frame - frames_before),
                                    json_number_or_null(row.time));

        rows = append(rows, pack_numbers(numbers, row.values, info->series_count));
    }
    return json_pack(
        "{s:o, s:{s:i, s:i, s:i, s:b, s:i, s:i, s:i, s:f}, s:o, s:I, s:I, s:O?, s:O?, s:o, s:o, "
        "s:o, s:o}",
        "video", pack_video(&encode->video, &c->decoders[index].decoded, &scans[index]), "form",
        "width", info->width, "height", info->height, "depth", info->depth, "gray",
        rendition->is_gray, "log2_chroma_width", rendition->log2_chroma_width, "log2_chroma_height",
        rendition->log2_chroma_height, "transfer", rendition->transfer, "frame_rate",
        rendition->frame_rate, "alignment", pack_alignment(&encode->alignment), "missing",
        (json_int_t)rendition->missing, "extra", (json_int_t)rendition->extra, "warnings",
        encode->notes[FOVEA_REPORT_WARNING], "conversions", encode->notes[FOVEA_REPORT_CONVERSION],
        "diagnostics",
        segment_pack_diagnostics(encode, frames_before, c->source.frames,
                                 c->segment == c->segments),
        "totals",
        pack_numbers(json_array(), fovea_quality_totals(rendition->quality, rendition->index),
                     info->aggregate_count),
        "series", series, "rows", rows);
}

static json_t *pack_segment(const Comparison *c, const PacketScan *scans, int first, int count)
{
    json_t *settings = json_object(), *encodes = json_array();
    int failed = 0;

    for (int i = 0; i < STORED_SETTING_COUNT; i++)
        failed |= c->settings[i] &&
                  json_object_set_new(settings, setting_names[i], json_text(c->settings[i]));
    for (int i = first; i < first + count; i++)
        encodes = append(encodes, failed ? NULL : pack_encode(c, scans, i));
    return json_pack("{s:i, s:s, s:i, s:i, s:o, s:o, s:o, s:o}", "fovea_segment", SEGMENT_FORMAT,
                     "version", fovea_version(), "segment", c->segment, "segments", c->segments,
                     "settings", settings, "model_files",
                     fingerprints_of_models(c->settings[SETTING_MODEL]), "source",
                     pack_video(&c->source, &c->decoders[c->count].decoded, &scans[c->count]),
                     "encodes", encodes);
}

int segment_write(const Comparison *c, Output *outputs, int count)
{
    PacketScan scans[RUNNER_MAX_PADS];
    const int per_output = c->count / count;

    for (const EncodeResult *encode = c->encodes; encode < c->encodes + c->count; encode++)
        if (encode->result.is_deinterlaced)
            return cli_fail(
                "'%s' cannot be split into segments, since its source must be deinterlaced. "
                "Score it in one pass",
                encode->video.path);
    for (int i = 0; i <= c->count; i++) {
        const int status = packets_scan(&scans[i], &c->decoders[i]);

        packets_free(&scans[i]);
        if (status)
            return status;
    }
    for (int i = 0; i < count; i++) {
        json_t *root = pack_segment(c, scans, i * per_output, per_output);
        const int status = output_json(&outputs[i], root, JSON_COMPACT);

        json_decref(root);
        if (status)
            return status;
    }
    return 0;
}
