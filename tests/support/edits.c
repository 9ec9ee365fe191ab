/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/edits.h"

#include <stdlib.h>

#include "base/util.h"

enum {
    SHOT_FRAMES = 40,
    SUBPIXEL = 16,
};

/* ---- Pictures ---- */

static int lattice(uint32_t seed, int x, int y)
{
    uint32_t hash = seed * 2654435761U + (uint32_t)x * 2246822519U + (uint32_t)y * 3266489917U;

    hash = (hash ^ hash >> 15) * 668265263U;
    return (int)((hash ^ hash >> 13) * 374761393U >> 24);
}

/* Value noise from 0 to 255, with cells of 2^shift. */
static int value_noise(uint32_t seed, int x, int y, int shift)
{
    const int size = 1 << shift, u = x & (size - 1), v = y & (size - 1);
    const int column = x >> shift, row = y >> shift;
    const int upper = lattice(seed, column, row) * (size - u) + lattice(seed, column + 1, row) * u;
    const int lower =
        lattice(seed, column, row + 1) * (size - u) + lattice(seed, column + 1, row + 1) * u;

    return (upper * (size - v) + lower * v) >> 2 * shift;
}

/* Two layers that move apart, so that no other frame is a shifted copy. Positions are subpixels. */
static int footage_luma(uint32_t footage, int frame, int x, int y)
{
    const uint32_t shot = 4 * (footage * 100 + frame / SHOT_FRAMES);
    const int step = frame % SHOT_FRAMES * SUBPIXEL;

    return 16 + (3 * value_noise(shot, x + 2 * step, y + step, 9) +
                 2 * value_noise(shot + 1, x + 2 * step, y + step, 7) +
                 value_noise(shot + 2, x, y + 2 * step, 8)) *
                    219 / (6 * 255);
}

Clip plain_clip(uint32_t footage, int count)
{
    Clip clip = { WHOLE_FOOTAGE, footage, .frame_rate = 25, .count = count };

    for (int i = 0; i < count; i++)
        clip.shows[i] = i;
    return clip;
}

static int clip_luma(const Clip *clip, int frame, int x, int y)
{
    const FoveaRect area = clip->framing.area, place = clip->framing.place;

    x -= place.x;
    y -= place.y;
    if (clip->shows[frame] == BLACK_FRAME || x < 0 || y < 0 || x >= place.width ||
        y >= place.height)
        return 16;
    return footage_luma(clip->footage, clip->shows[frame],
                        SUBPIXEL * area.x + SUBPIXEL * (2 * x + 1) * area.width / (2 * place.width),
                        SUBPIXEL * area.y +
                            SUBPIXEL * (2 * y + 1) * area.height / (2 * place.height)) +
           (lattice(frame, x, y) - 128) * clip->noise / 128;
}

Video clip_picture(const Clip *clip, int frame)
{
    const int width = clip->framing.width, height = clip->framing.height;
    const Video video = { 1, realloc(NULL, sizeof(FoveaPicture)) };

    if (!video.pictures)
        abort();
    const FoveaPicture picture = *video.pictures = picture_new(width, height, 8, VIDEO_420);
    uint8_t *luma = (uint8_t *)picture.data[0];

    for (int i = 0; i < width * height; i++) {
        const int value = clip_luma(clip, frame, i % width, i / width);

        luma[i] =
            (uint8_t)CLAMP(clip->is_full_range ? ((value - 16) * 255 + 109) / 219 : value, 0, 255);
    }
    for (int i = 0; i < (width + 1) / 2 * ((height + 1) / 2); i++)
        ((uint8_t *)picture.data[1])[i] = ((uint8_t *)picture.data[2])[i] = 128;
    return video;
}

/* ---- Pairing ---- */

typedef struct Frame {
    Video video;
    int number;
} Frame;

typedef struct Session {
    FoveaPairing *pairing;
    const Clip *clips[2];
    int added[2];
    Frame frames[2][MAX_EDITED_FRAMES];
    Paired result;
} Session;

static int get_picture(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture)
{
    (void)opaque;
    (void)side;
    *picture = *((Frame *)frame)->video.pictures;
    return FOVEA_OK;
}

static void release(void *session, void *frame)
{
    ((Session *)session)->result.kept--;
    video_free(&((Frame *)frame)->video);
}

static int add_frame(Session *s, FoveaSide side)
{
    const Clip *clip = s->clips[side];
    const int number = s->added[side];

    if (number == clip->count) {
        fovea_pairing_end(s->pairing, side);
        return FOVEA_OK;
    }
    Frame *frame = &s->frames[side][s->added[side]++];

    *frame = (Frame){ clip_picture(clip, number), number };
    s->result.kept++;
    s->result.max_kept = MAX(s->result.max_kept, s->result.kept);
    return fovea_pairing_add(
        s->pairing, side,
        &(FoveaPairingFrame){ FOVEA_PAIRING_FRAME_INIT, frame,
                              .time = number / clip->frame_rate + clip->times[number],
                              .duration = 1 / clip->frame_rate, .width = clip->framing.width,
                              .height = clip->framing.height, .tags = clip->tags });
}

static int take_step(Session *s, int lead)
{
    const FoveaPairingStep *step = NULL;
    int status = fovea_pairing_next(s->pairing, &step);

    if (status == FOVEA_OK && step->reference) {
        s->result.partners[step->number] =
            step->distorted ? ((Frame *)step->distorted)->number : NO_PARTNER;
        s->result.is_held[step->number] = step->is_held;
    }
    if (status != FOVEA_AGAIN)
        return status;
    status = FOVEA_OK;
    for (FoveaSide side = 0; side < 2; side++)
        for (int left = fovea_pairing_wants(s->pairing, side) ? 1 + lead : 0; left && status >= 0;
             left--)
            status = add_frame(s, side);
    return status;
}

Paired pair_clips(FoveaPairingParams params, const Clip *distorted, const Clip *reference, int lead)
{
    Session s = { .clips = { distorted, reference } };
    const FoveaRegistration *registration = NULL;

    params.struct_size = sizeof(params);
    params.frame_rates[FOVEA_DISTORTED] = distorted->frame_rate;
    params.frame_rates[FOVEA_REFERENCE] = reference->frame_rate;
    params.opaque = &s;
    params.get_picture = get_picture;
    params.release = release;
    int status = fovea_pairing_open(&s.pairing, &params);

    while (status == FOVEA_OK)
        status = take_step(&s, lead);
    if (s.pairing)
        s.result.stats = *fovea_pairing_stats(s.pairing);
    if (status == FOVEA_END && fovea_pairing_register(s.pairing, &registration) == FOVEA_OK)
        s.result.registration = *registration;
    fovea_pairing_close(&s.pairing);
    s.result.status = status;
    return s.result;
}
