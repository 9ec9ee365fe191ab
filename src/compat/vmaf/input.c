/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "compat/vmaf/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINE = 4096
};

#define FAIL_INPUT(input, format, ...)                                                             \
    FAIL((input)->log, FOVEA_ERROR_IO, "Cannot read '%s': " format, (input)->path, __VA_ARGS__)

static int fail_short(const Input *input)
{
    if (ferror(input->file))
        return FAIL_INPUT(input, "%s", strerror(errno));
    return FAIL_INPUT(input, "it ends inside frame %u%s%s", input->frames,
                      input->is_y4m ? "" : ". Check that it is ",
                      input->is_y4m ? "" : compat_format_text(input->format).text);
}

/* Returns 0 for anything but a whole number up to the limit. */
static unsigned parse_number(const char *text, unsigned limit)
{
    char *end = NULL;
    const unsigned long number = strtoul(text, &end, 10);

    return *end || number > limit ? 0 : (unsigned)number;
}

static int parse_color_space(Input *input, const char *text)
{
    static const struct {
        const char *name, *before_depth;
        enum VmafPixelFormat layout;
    } spaces[] = {
        { "420", "420p", VMAF_PIX_FMT_YUV420P },      { "420jpeg", "420p", VMAF_PIX_FMT_YUV420P },
        { "420mpeg2", "420p", VMAF_PIX_FMT_YUV420P }, { "420paldv", "420p", VMAF_PIX_FMT_YUV420P },
        { "422", "422p", VMAF_PIX_FMT_YUV422P },      { "444", "444p", VMAF_PIX_FMT_YUV444P },
        { "mono", "mono", VMAF_PIX_FMT_YUV400P },
    };

    for (int i = 0; i < COUNT_OF(spaces); i++) {
        const size_t length = strlen(spaces[i].before_depth);

        input->format.layout = spaces[i].layout;
        input->format.depth = strcmp(text, spaces[i].name) ? 0 : 8;
        if (!input->format.depth && !strncmp(text, spaces[i].before_depth, length))
            input->format.depth = parse_number(text + length, FOVEA_MAX_DEPTH);
        if (input->format.depth >= FOVEA_MIN_DEPTH)
            return FOVEA_OK;
    }
    return FAIL_INPUT(input, "its colour space, C%s, is not 420, 422, 444 or mono of 8 to 16 bits",
                      text);
}

static int read_y4m_header(Input *input)
{
    char line[MAX_LINE], *rest = NULL;

    input->format = (PictureFormat){ .layout = VMAF_PIX_FMT_YUV420P, .depth = 8 };
    if (!fgets(line, sizeof(line), input->file) || !strchr(line, '\n'))
        return FAIL_INPUT(input, "%s", "its Y4M header has no end");
    for (char *tag = strtok_r(line, " \n", &rest); tag; tag = strtok_r(NULL, " \n", &rest)) {
        if (*tag == 'W')
            input->format.width = parse_number(tag + 1, FOVEA_MAX_SIDE);
        else if (*tag == 'H')
            input->format.height = parse_number(tag + 1, FOVEA_MAX_SIDE);
        else if (*tag == 'C' && parse_color_space(input, tag + 1) < 0)
            return FOVEA_ERROR_IO;
    }
    if (!input->format.width || !input->format.height)
        return FAIL_INPUT(input, "its Y4M header needs a width and a height from 1 to %d",
                          FOVEA_MAX_SIDE);
    return FOVEA_OK;
}

int input_open(Input *input, const char *path, PictureFormat raw, const Log *log)
{
    *input = (Input){ .path = path, .log = log, .file = fopen(path, "rbe"), .format = raw };
    if (input->file)
        input->head_size = fread(input->head, 1, sizeof(input->head), input->file);
    if (!input->file || ferror(input->file))
        return FAIL_INPUT(input, "%s", strerror(errno));
    input->is_y4m = !memcmp(input->head, Y4M_SIGNATURE, sizeof(input->head));
    if (!input->is_y4m && !raw.layout)
        return FAIL_INPUT(input, "%s",
                          "it is not a Y4M file. For raw YUV, give --width, --height, "
                          "--pixel_format and --bitdepth");
    if (!input->is_y4m)
        return FOVEA_OK;
    input->head_size = 0;
    const int status = read_y4m_header(input);

    if (status == FOVEA_OK && raw.layout && !same_format(raw, input->format))
        return FAIL_INPUT(input, "its Y4M header says %s, but the options say %s",
                          compat_format_text(input->format).text, compat_format_text(raw).text);
    return status;
}

static int read_bytes(Input *input, uint8_t *bytes, size_t size)
{
    const size_t early = MIN(size, input->head_size - input->head_used);

    memcpy(bytes, input->head + input->head_used, early);
    input->head_used += early;
    return fread(bytes + early, 1, size - early, input->file) == size - early;
}

/* Shifts a row up in place. It runs backwards, since bytes can become words. */
static void deepen(uint8_t *row, int width, unsigned from, unsigned to)
{
    uint16_t *words = (uint16_t *)row;

    for (int x = width - 1; x >= 0; x--)
        words[x] = (uint16_t)((from > 8 ? words[x] : row[x]) << (to - from));
}

static int read_plane(Input *input, const VmafPicture *picture, int plane)
{
    const PictureFormat format = input->format;
    const int width = ceil_shift((int)format.width, plane && log2_chroma_width(format.layout));
    const int height = ceil_shift((int)format.height, plane && log2_chroma_height(format.layout));
    const ptrdiff_t length = width << (format.depth > 8);
    uint8_t *row = picture->data[plane];

    if (length == picture->stride[plane] && format.depth == picture->bpc)
        return read_bytes(input, row, length * height);
    for (int y = 0; y < height; y++, row += picture->stride[plane]) {
        if (!read_bytes(input, row, length))
            return 0;
        if (format.depth < picture->bpc)
            deepen(row, width, format.depth, picture->bpc);
    }
    return 1;
}

static int read_frame_header(Input *input)
{
    char line[MAX_LINE] = "";

    if (!fgets(line, sizeof(line), input->file) || feof(input->file))
        return fail_short(input);
    if (strncmp(line, "FRAME", strlen("FRAME")) != 0 || !strchr(line, '\n'))
        return FAIL_INPUT(input, "frame %u does not start with a line FRAME", input->frames);
    return FOVEA_OK;
}

int input_read(Input *input, VmafPicture *picture)
{
    if (input->head_used == input->head_size && ungetc(getc(input->file), input->file) == EOF)
        return ferror(input->file) ? fail_short(input) : FOVEA_END;
    if (input->is_y4m && read_frame_header(input) < 0)
        return FOVEA_ERROR_IO;
    for (int p = 0; p < 3 && picture->data[p]; p++)
        if (!read_plane(input, picture, p))
            return fail_short(input);
    picture->ref->has_last_chroma = 1;
    input->frames++;
    return FOVEA_OK;
}

void input_close(Input *input)
{
    if (input->file)
        fclose(input->file);
    input->file = NULL;
}
