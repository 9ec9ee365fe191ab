/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"
#include "cli/mvdepth/mvdepth_files.h"
#include "cli/mvdepth/mvdepth_masks.h"

typedef struct RecordHeader {
    char kind[16];
    uint64_t job;               /* a hash of everything that the map depends on */
    int64_t sizes[FILE_RECORD]; /* of the view's files that are written before the record */
} RecordHeader;

enum {
    BYTES_PER_PIXEL = 2 * sizeof(float) + 3
};

#define HASH(sum, object) hash(sum, &(object), sizeof(object))

/* FNV-1a. */
static uint64_t hash(uint64_t sum, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return sum;
}

static uint64_t hash_photo(const Job *job, int view)
{
    if (!job->photo_checksums[view])
        job->photo_checksums[view] = hash_file(photo_path(job, view));
    return job->photo_checksums[view];
}

static uint64_t hash_job(const Job *job, int view)
{
    const FoveaViewPlan *plan = plan_of(job, view);
    const float depths[] = { (float)plan->min_depth, (float)plan->max_depth };
    uint64_t sum =
        HASH(HASH(HASH(HASH(0xcbf29ce484222325, job->params.preset), job->params.tile), depths),
             plan->planes);

    for (int n = -1; n < plan->neighbour_count; n++) {
        const int other = n < 0 ? view : plan->neighbours[n];
        const FoveaSceneView *given = view_of(job, other);
        const uint64_t photo = hash_photo(job, other);

        sum = HASH(sum, photo);
        sum = HASH(HASH(HASH(sum, plan_of(job, other)->camera), given->lens.radial),
                   given->lens.tangential);
        sum = hash(HASH(sum, given->lens.is_fisheye), given->name, strlen(given->name));
    }
    const uint64_t mask = job->matte ? job->matte_checksum : hash_file(mask_path(job, view));

    return HASH(sum, mask);
}

static int64_t size_of(Path path)
{
    struct stat file;
    return stat(path.text, &file) ? -1 : file.st_size;
}

static RecordHeader header_of(const Job *job, int view)
{
    RecordHeader header = { "fovea view 2", .job = hash_job(job, view) };

    for (ViewFile file = 0; file < FILE_RECORD; file++)
        header.sizes[file] = size_of(view_path(job, view, file));
    return header;
}

int record_new(Record *record, const Job *job, int view)
{
    const size_t pixels = pixels_of(job, view);
    float *floats = malloc(pixels * BYTES_PER_PIXEL);

    if (!floats)
        return cli_fail("out of memory");
    *record = (Record){ { floats, floats + pixels }, (uint8_t *)(floats + 2 * pixels) };
    return 0;
}

void record_free(Record *record)
{
    free(record->map.depth);
    *record = (Record){ .rgb = NULL };
}

int record_write(const Record *record, const Job *job, int view)
{
    const RecordHeader header = header_of(job, view);
    Output output;

    if (workspace_output(&output, job, view_path(job, view, FILE_RECORD)))
        return EXIT_BAD_INPUT;
    fwrite(&header, sizeof(header), 1, output.file);
    fwrite(record->map.depth, BYTES_PER_PIXEL, pixels_of(job, view), output.file);
    return output_close(&output, 0);
}

/* Returns the file positioned after its header, or NULL if the record is not valid. */
static FILE *open_record(const Job *job, int view)
{
    const Path path = view_path(job, view, FILE_RECORD);
    const RecordHeader expected = header_of(job, view);
    FILE *file =
        size_of(path) == (int64_t)(sizeof(RecordHeader) + pixels_of(job, view) * BYTES_PER_PIXEL)
            ? fopen(path.text, "rbe")
            : NULL;
    RecordHeader header;

    if (file && (fread(&header, sizeof(header), 1, file) != 1 ||
                 memcmp(&header, &expected, sizeof(header)) != 0)) {
        fclose(file);
        return NULL;
    }
    return file;
}

int view_is_solved(const Job *job, int view)
{
    FILE *file = open_record(job, view);

    return file && !fclose(file);
}

int record_read(Record *record, const Job *job, int view)
{
    if (record_new(record, job, view))
        return EXIT_BAD_INPUT;
    FILE *file = open_record(job, view);
    const int is_complete = file && fread(record->map.depth, BYTES_PER_PIXEL, pixels_of(job, view),
                                          file) == pixels_of(job, view);

    if (file)
        fclose(file);
    return is_complete ? 0
                       : cli_fail("cannot read '%s', or another run has changed it",
                                  view_path(job, view, FILE_RECORD).text);
}
