/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the two views in a Multi-Picture Object file (CIPA DC-007). That is a series of JPEG files,
 * the first of which lists them all in an APP2 segment with the structure of a TIFF file.
 */
#ifndef AVFILTER_FOVEA_HOOKS_MPO_H
#define AVFILTER_FOVEA_HOOKS_MPO_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MPO_MAX_IMAGES = 64, /* later entries are ignored */
    MPO_ENTRY_SIZE = 16,
    MPO_FIELD_SIZE = 12,
    MPO_TAG_ENTRIES = 0xb002,
    MPO_TAG_VIEWPOINT = 0xb101, /* viewpoints are numbered from the left */
    MPO_TYPE_DISPARITY = 0x020002,
};

typedef struct JpegBytes {
    const uint8_t *data;
    size_t size;
} JpegBytes;

/* Returns the rest of the first APPn segment that starts with `name`; without one, a size of 0. */
static inline JpegBytes jpeg_find_segment(JpegBytes jpeg, int n, const char *name, size_t length)
{
    size_t at = 2;

    while (at + 4 <= jpeg.size && jpeg.data[at] == 0xff && jpeg.data[at + 1] != 0xda) {
        const uint8_t *marker = jpeg.data + at;
        const size_t size = (size_t)marker[2] << 8 | marker[3];

        if (marker[1] == 0xe0 + n && size >= 2 + length && at + 2 + size <= jpeg.size &&
            !memcmp(marker + 4, name, length))
            return (JpegBytes){ marker + 4 + length, size - 2 - length };
        at += marker[1] == 0xff ? 1 : 2 + size; /* a marker may be padded */
    }
    return (JpegBytes){ NULL, 0 };
}

/* Reads an integer in the segment's byte order. Past the end it is 0. */
static inline uint32_t mpo_read(JpegBytes tiff, uint64_t at, int bytes)
{
    uint32_t value = 0;

    for (int i = 0; at + bytes <= tiff.size && i < bytes; i++)
        value = value << 8 | tiff.data[at + (tiff.data[0] == 'I' ? bytes - 1 - i : i)];
    return value;
}

/* Returns the offset of a field in the first two directories, or the segment's size. */
static inline uint64_t mpo_find_field(JpegBytes tiff, uint32_t tag)
{
    uint64_t at = mpo_read(tiff, 4, 4);

    for (int directory = 0; at && directory < 2; directory++) {
        const uint32_t count = mpo_read(tiff, at, 2);

        at += 2;
        for (uint32_t i = 0; i < count && at < tiff.size; i++, at += MPO_FIELD_SIZE)
            if (mpo_read(tiff, at, 2) == tag)
                return at;
        at = mpo_read(tiff, at, 4);
    }
    return tiff.size;
}

static inline uint32_t mpo_viewpoint(JpegBytes jpeg)
{
    const JpegBytes tiff = jpeg_find_segment(jpeg, 2, "MPF", 4);

    return mpo_read(tiff, mpo_find_field(tiff, MPO_TAG_VIEWPOINT) + 8, 4);
}

/*
 * Gives the first two disparity images, with the left one first. Returns 1; 0 if the file does not
 * list two; or -1 if one is damaged or cut off.
 */
static inline int mpo_find_views(JpegBytes views[2], JpegBytes file)
{
    const JpegBytes tiff = jpeg_find_segment(file, 2, "MPF", 4);
    const uint64_t field = mpo_find_field(tiff, MPO_TAG_ENTRIES);
    const uint32_t count = mpo_read(tiff, field + 4, 4) / MPO_ENTRY_SIZE;
    uint64_t entry = mpo_read(tiff, field + 8, 4);
    int found = 0;

    for (uint32_t i = 0; i < count && i < MPO_MAX_IMAGES && found < 2;
         i++, entry += MPO_ENTRY_SIZE) {
        if ((mpo_read(tiff, entry, 4) & 0xffffff) != MPO_TYPE_DISPARITY)
            continue;
        const uint64_t offset = mpo_read(tiff, entry + 8, 4),
                       start = offset ? offset + (uint64_t)(tiff.data - file.data) : 0;
        /* An editor that rewrites the first image's metadata leaves its size out of date. */
        const uint64_t size = offset ? mpo_read(tiff, entry + 4, 4) : file.size;

        if (size < 2 || start + size > file.size || memcmp(file.data + start, "\xff\xd8", 2) != 0)
            return -1;
        views[found++] = (JpegBytes){ file.data + start, (size_t)size };
    }
    if (found == 2 && mpo_viewpoint(views[1]) &&
        mpo_viewpoint(views[1]) < mpo_viewpoint(views[0])) {
        const JpegBytes right = views[0];

        views[0] = views[1];
        views[1] = right;
    }
    return found == 2;
}

#endif
