/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/intfloat.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/uuid.h"

#include "sei.h"

#define VERSION     1
#define KEY_PREFIX  "lavfi." /* not stored in the message */
#define PREFIX_SIZE (sizeof(KEY_PREFIX) - 1)
#define VALUE_SIZE  8
#define MAX_KEY     1024
#define MAX_VALUES  8192
#define UNUSED_TYPE AV_FRAME_DATA_SKIP_SAMPLES /* audio only, so no video frame has it */

static const AVUUID uuid = { 0x3c, 0x89, 0x8a, 0x7d, 0x74, 0x35, 0x4a, 0x72,
                             0xb3, 0x3e, 0x65, 0x42, 0x24, 0x11, 0x31, 0x3f };

int ff_fovea_set_metadata(AVFrame *frame, const char *key, double value)
{
    char text[320]; /* for the largest double */

    snprintf(text, sizeof(text), "%f", value);
    return av_dict_set(&frame->metadata, key, text, 0);
}

static int attach_sei(AVFrame *frame, char *const *keys, const double *values, int count)
{
    size_t size = sizeof(uuid) + 1;
    AVFrameSideData *side_data;
    uint8_t *p;

    for (int i = 0; i < count; i++)
        size += strlen(keys[i] + PREFIX_SIZE) + 1 + VALUE_SIZE;
    side_data = av_frame_new_side_data(frame, AV_FRAME_DATA_SEI_UNREGISTERED, size);
    if (!side_data)
        return AVERROR(ENOMEM);

    p = side_data->data + sizeof(uuid);
    av_uuid_copy(side_data->data, uuid);
    *p++ = VERSION;
    for (int i = 0; i < count; i++) {
        const size_t key_size = strlen(keys[i] + PREFIX_SIZE) + 1;

        memcpy(p, keys[i] + PREFIX_SIZE, key_size);
        AV_WB64(p + key_size, av_double2int(values[i]));
        p += key_size + VALUE_SIZE;
    }
    return 0;
}

int ff_fovea_attach_values(AVFrame *frame, char *const *keys, const double *values, int count,
                           int with_sei)
{
    for (int i = 0; i < count; i++) {
        const int ret = ff_fovea_set_metadata(frame, keys[i], values[i]);

        if (ret < 0)
            return ret;
    }
    return with_sei ? attach_sei(frame, keys, values, count) : 0;
}

/*
 * Returns the payload, which starts with the version, or NULL if this is not a Fovea message. Some
 * x265 releases put their own UUID before ours.
 */
static const uint8_t *find_payload(const AVFrameSideData *side_data)
{
    for (size_t start = 0; start <= sizeof(uuid); start += sizeof(uuid))
        if (side_data->type == AV_FRAME_DATA_SEI_UNREGISTERED &&
            side_data->size > start + sizeof(uuid) && av_uuid_equal(side_data->data + start, uuid))
            return side_data->data + start + sizeof(uuid);
    return NULL;
}

void ff_fovea_sei_remove(AVFrame *frame, const char *prefix)
{
    const size_t length = strlen(prefix + PREFIX_SIZE);

    /* Side data can be removed only by type, so first give the stale messages an unused type. */
    for (int i = 0; i < frame->nb_side_data; i++) {
        AVFrameSideData *side_data = frame->side_data[i];
        const uint8_t *payload = find_payload(side_data);

        if (payload && (size_t)(side_data->data + side_data->size - payload) > length &&
            !memcmp(payload + 1, prefix + PREFIX_SIZE, length))
            side_data->type = UNUSED_TYPE;
    }
    av_frame_remove_side_data(frame, UNUSED_TYPE);
}

/* Returns the size of a record's key with its terminating NUL, or 0 if the record is malformed. */
static size_t record_key_size(const uint8_t *record, const uint8_t *end)
{
    const size_t available = end - record,
                 length = av_strnlen((const char *)record, FFMIN(available, MAX_KEY));

    return length && length < MAX_KEY && length + 1 + VALUE_SIZE <= available ? length + 1 : 0;
}

static int is_valid(const uint8_t *record, const uint8_t *end)
{
    for (int count = 0; record < end; count++) {
        const size_t key_size = record_key_size(record, end);

        if (!key_size || count == MAX_VALUES)
            return 0;
        record += key_size + VALUE_SIZE;
    }
    return 1;
}

int ff_fovea_sei_to_metadata(AVFrame *frame, const AVFrameSideData *side_data)
{
    const uint8_t *p = find_payload(side_data), *end = side_data->data + side_data->size;

    if (!p)
        return 0;
    if (*p++ != VERSION)
        return AVERROR_PATCHWELCOME;
    if (!is_valid(p, end))
        return AVERROR_INVALIDDATA;
    while (p < end) {
        char key[PREFIX_SIZE + MAX_KEY];
        int ret;

        snprintf(key, sizeof(key), KEY_PREFIX "%s", p);
        /* A key from a stream must not inject line breaks where metadata is printed. */
        for (char *c = key; *c; c++)
            if ((uint8_t)*c < ' ')
                *c = '?';
        p += record_key_size(p, end) + VALUE_SIZE;
        ret = ff_fovea_set_metadata(frame, key, av_int2double(AV_RB64(p - VALUE_SIZE)));
        if (ret < 0)
            return ret;
    }
    return 0;
}
