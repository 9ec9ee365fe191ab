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

static json_t *pack_boundary(const Mark *frame)
{
    return frame->is_set ? json_pack("[fI]", frame->time, (json_int_t)frame->checksum)
                         : json_null();
}

/* The filter is not stored, since --segment refuses filters. */
static json_t *pack_options(const InputOptions *o)
{
    return json_pack("{s:o*, s:s*, s:s*, s:s*, s:[ii]}", "stream",
                     o->stream ? json_text(o->stream) : NULL, "size", o->size, "pixel_format",
                     o->pixel_format, "frame_rate", o->frame_rate, "default_rate",
                     o->default_rate.num, o->default_rate.den);
}

static json_t *pack_video(const Video *v, const DecodeStats *decoded, const PacketScan *scan)
{
    return json_pack(
        "{s:o, s:o, s:s, s:I, s:b, s:s, s:s, s:i, s:i, s:I, s:I, s:I, s:f, s:f, s:o, s:o, s:o}",
        "name", json_text(v->path), "fingerprint", fingerprint_of(v->path), "checksum",
        scan->checksum, "total_bytes", (json_int_t)scan->bytes, "variant", v->is_variant, "codec",
        v->codec, "pixel_format", v->pixel_format, "width", v->width, "height", v->height, "frames",
        (json_int_t)v->frames, "bytes", (json_int_t)v->bytes, "decoding_errors",
        (json_int_t)v->errors, "error_time", v->error_time, "seconds", v->seconds, "entry",
        pack_boundary(&decoded->entry), "exit", pack_boundary(&decoded->exit), "options",
        pack_options(&v->options));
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

static json_t *pack_alignment(const Alignment *a)
{
    const FoveaRect distorted = a->areas[FOVEA_DISTORTED], reference = a->areas[FOVEA_REFERENCE];

    return json_pack("{s:[[iiii][iiii]], s:b, s:I, s:I, s:I, s:I}", "areas", distorted.x,
                     distorted.y, distorted.width, distorted.height, reference.x, reference.y,
                     reference.width, reference.height, "corrected", a->needs_start, "compared",
                     (json_int_t)a->compared, "unmatched", (json_int_t)a->unmatched, "entry",
                     (json_int_t)a->checksums[0], "exit", (json_int_t)a->checksums[1]);
}

static json_t *pack_encode(const Comparison *c, const PacketScan *scans, int index)
{
    const EncodeResult *o = &c->encodes[index];
    const FoveaQualityInfo *info = encode_info(o);
    const RenditionResult *r = &o->result;
    const int64_t frames_before = c->decoders[c->count].decoded.before;
    json_t *series = json_array(), *rows = json_array();

    for (int s = 0; s < info->series_count; s++)
        series = append(series, json_text(info->series[s]));
    for (FoveaRow row = { 0 }; encode_next_row(o, &row);) {
        json_t *numbers = json_pack("[Io]", (json_int_t)(row.frame - frames_before),
                                    json_number_or_null(row.time));

        rows = append(rows, pack_numbers(numbers, row.values, info->series_count));
    }
    return json_pack(
        "{s:o, s:{s:i, s:i, s:i, s:b, s:i, s:i}, s:o, s:I, s:I, s:O?, s:O?, s:o, s:o, s:o, s:o}",
        "video", pack_video(&o->video, &c->decoders[index].decoded, &scans[index]), "form", "width",
        info->width, "height", info->height, "depth", info->depth, "gray", r->is_gray,
        "log2_chroma_width", r->log2_chroma_width, "log2_chroma_height", r->log2_chroma_height,
        "alignment", pack_alignment(&o->alignment), "missing", (json_int_t)r->missing, "extra",
        (json_int_t)r->extra, "warnings", o->notes[FOVEA_REPORT_WARNING], "conversions",
        o->notes[FOVEA_REPORT_CONVERSION], "diagnostics",
        segment_pack_diagnostics(o, frames_before, c->source.frames), "totals",
        pack_numbers(json_array(), fovea_quality_totals(r->quality, r->index),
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

    for (const EncodeResult *o = c->encodes; o < c->encodes + c->count; o++)
        if (o->result.is_deinterlaced)
            return cli_fail("--segment cannot take '%s', since its source must be deinterlaced. "
                            "Score it in one pass",
                            o->video.path);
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
