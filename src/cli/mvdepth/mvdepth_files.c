/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What lies where in OUT, and how a file gets there whole. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavutil/adler32.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/output.h"
#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"
#include "config.h"

/* ---- Paths ---- */

static int stays_inside(const char *name)
{
    return *name && *name != '/' && !strchr(name, ':') && strncmp(name, "../", 3) != 0 &&
           !strstr(name, "/../");
}

/* Of a path it is the shortest end that tells the view from the others. */
const char *name_of(const Job *job, int view)
{
    const FoveaSceneView *given = view_of(job, view);

    if (job->is_colmap && stays_inside(given->name))
        return given->name;
    const char *shortest = given->file_name;

    for (const char *end = shortest; stays_inside(end);) {
        shortest = end;
        if (end == given->name || fovea_scene_find(job->scene, end) == view)
            break;
        for (end--; end > given->name && end[-1] != '/';)
            end--;
    }
    return shortest;
}

Path view_path(const Job *job, int view, ViewFile file)
{
    static const struct {
        const char *before, *after;
        int is_by_id;
    } places[VIEW_FILES] = {
        [FILE_PICTURE] = { "images/", "", 0 },
        [FILE_DEPTH] = { "stereo/depth_maps/", ".photometric.bin", 0 },
        [FILE_NORMAL] = { "stereo/normal_maps/", ".photometric.bin", 0 },
        [FILE_EXR_DEPTH] = { "meshroom/", "_depthMap.exr", 1 },
        [FILE_EXR_SIMILARITY] = { "meshroom/", "_simMap.exr", 1 },
        [FILE_RECORD] = { "fovea/", ".view", 1 },
        [FILE_CONFIRMED_DEPTH] = { "stereo/depth_maps/", ".geometric.bin", 0 },
        [FILE_CONFIRMED_NORMAL] = { "stereo/normal_maps/", ".geometric.bin", 0 },
    };

    if (places[file].is_by_id)
        return path_of(job->out, "%s%u%s", places[file].before, view_of(job, view)->id,
                       places[file].after);
    return path_of(job->out, "%s%s%s", places[file].before, name_of(job, view), places[file].after);
}

/* A model's folders may have been left behind. */
Path photo_path(const Job *job, int view)
{
    const Path whole = path_of(job->images, "%s", name_of(job, view)),
               short_one = path_of(job->images, "%s", view_of(job, view)->file_name);

    return access(whole.text, F_OK) && fovea_scene_find(job->scene, short_one.text) == view &&
                   !access(short_one.text, F_OK)
               ? short_one
               : whole;
}

/* ---- Whose files they are. An empty mark is made before each of ours. ---- */

static Path mark_of(const Job *job, Path path)
{
    return path_of(job->out, "fovea/wrote%s", path.text + strlen(job->out));
}

int is_foreign(const Job *job, Path path)
{
    return !access(path.text, F_OK) && access(mark_of(job, path).text, F_OK);
}

static int has_users_model(const Job *job)
{
    return is_foreign(job, path_of(job->out, "sparse/cameras.bin")) ||
           is_foreign(job, path_of(job->out, "sparse/cameras.txt"));
}

/* Our own pictures are the user's once they are given as the photographs. */
static int has_users_pictures(const Job *job)
{
    for (int view = 0; view_of(job, view); view++) {
        const Path picture = view_path(job, view, FILE_PICTURE);

        if (is_foreign(job, picture) || is_same_file(picture.text, photo_path(job, view).text))
            return 1;
    }
    return 0;
}

static int has_distortion(const Job *job)
{
    for (int view = 0; view_of(job, view); view++) {
        const FoveaLens *lens = &view_of(job, view)->lens;
        int is_bent = lens->is_fisheye || lens->tangential[0] != 0 || lens->tangential[1] != 0;

        for (int i = 0; i < COUNT_OF(lens->radial); i++)
            is_bent |= lens->radial[i] != 0;
        if (is_bent)
            return 1;
    }
    return 0;
}

static int refuse_foreign(const Job *job, Path path)
{
    return is_foreign(job, path) ? cli_fail("'%s' would be replaced, and nothing shows that this "
                                            "command wrote it. Move it away, or choose another OUT",
                                            path.text)
                                 : 0;
}

int workspace_open(Job *job)
{
    const int has_pictures = has_users_pictures(job);
    const int has_model =
        has_users_model(job) || !access(path_of(job->out, "sparse/cameras.bin").text, F_OK);
    int status = refuse_foreign(job, path_of(job->out, "points.ply"));

    for (int view = 0; view_of(job, view) && !status; view++)
        for (ViewFile file = FILE_DEPTH;
             file < VIEW_FILES && !status && view_of(job, view)->has_pose; file++)
            status = refuse_foreign(job, view_path(job, view, file));
    if (status)
        return status;
    if (!HAVE_OPENEXR)
        fputs("fovea: warning: this build lacks OpenEXR, so Meshroom's maps are not written\n",
              stderr);
    job->owns_workspace = !has_pictures && !has_users_model(job);
    if (!job->owns_workspace && (!has_pictures || !has_model || has_distortion(job)))
        fprintf(stderr,
                "fovea: warning: the pictures or the model in '%s' are left as they are, and "
                "colmap stereo_fusion needs both there, without lens distortion. For that, choose "
                "another OUT\n",
                job->out);
    return 0;
}

int workspace_output(Output *output, const Job *job, Path path)
{
    const Path mark = mark_of(job, path);

    make_parent_folders(path);
    make_parent_folders(mark);
    FILE *marked = fopen(mark.text, "ae");

    *output = (Output){ .file = NULL };
    if (!marked || fclose(marked))
        return cli_fail("cannot write in '%s': %s", job->out, strerror(errno));
    return output_open(output, path.text, FOVEA_OUTPUT_OWNED);
}

/*
 * ---- Records: a head, and then depths, similarities and colours, in this machine's byte order
 * ----
 */

typedef struct Head {
    char kind[16];
    uint64_t job;               /* a hash of all that the map depends on */
    int64_t sizes[FILE_RECORD]; /* of the files before it */
} Head;

enum {
    BYTES_A_PIXEL = 2 * sizeof(float) + 3
};

/* FNV-1a. */
static uint64_t hash(uint64_t sum, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return sum;
}

#define HASH(sum, object) hash(sum, &(object), sizeof(object))

/* Of the file's bytes, of which one that cannot be read has none. */
static uint64_t hash_photo(const Job *job, int view)
{
    uint64_t *sum = &job->photo_sums[view];
    FILE *file = *sum ? NULL : fopen(photo_path(job, view).text, "rbe");
    uint8_t piece[1 << 16];
    AVAdler checksum = 1;
    uint64_t length = 0;

    if (!file)
        return *sum;
    for (size_t size; (size = fread(piece, 1, sizeof(piece), file)); length += size)
        checksum = av_adler32_update(checksum, piece, size);
    fclose(file);
    return *sum = length << 32 | checksum;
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
    return sum;
}

static int64_t size_of(Path path)
{
    struct stat file;
    return stat(path.text, &file) ? -1 : file.st_size;
}

static Head head_of(const Job *job, int view)
{
    Head head = { "fovea view 1", .job = hash_job(job, view) };

    for (ViewFile file = 0; file < FILE_RECORD; file++)
        head.sizes[file] = size_of(view_path(job, view, file));
    return head;
}

int record_new(Record *r, const Job *job, int view)
{
    const size_t pixels = pixels_of(job, view);
    float *floats = malloc(pixels * BYTES_A_PIXEL);

    if (!floats)
        return cli_fail("out of memory");
    *r = (Record){ { floats, floats + pixels }, (uint8_t *)(floats + 2 * pixels) };
    return 0;
}

void record_free(Record *r)
{
    free(r->map.depth);
    *r = (Record){ .rgb = NULL };
}

int record_write(const Record *r, const Job *job, int view)
{
    const Head head = head_of(job, view);
    Output output;

    if (workspace_output(&output, job, view_path(job, view, FILE_RECORD)))
        return EXIT_BAD_INPUT;
    fwrite(&head, sizeof(head), 1, output.file);
    fwrite(r->map.depth, BYTES_A_PIXEL, pixels_of(job, view), output.file);
    return output_close(&output, 0);
}

/* Stands after the head; or is NULL, unless the record is sound. */
static FILE *open_record(const Job *job, int view)
{
    const Path path = view_path(job, view, FILE_RECORD);
    const Head expected = head_of(job, view);
    FILE *file = size_of(path) == (int64_t)(sizeof(Head) + pixels_of(job, view) * BYTES_A_PIXEL)
                     ? fopen(path.text, "rbe")
                     : NULL;
    Head head;

    if (file &&
        (fread(&head, sizeof(head), 1, file) != 1 || memcmp(&head, &expected, sizeof(head)) != 0)) {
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

int record_read(Record *r, const Job *job, int view)
{
    if (record_new(r, job, view))
        return EXIT_BAD_INPUT;
    FILE *file = open_record(job, view);
    const int is_whole = file && fread(r->map.depth, BYTES_A_PIXEL, pixels_of(job, view), file) ==
                                     pixels_of(job, view);

    if (file)
        fclose(file);
    return is_whole ? 0
                    : cli_fail("cannot read '%s', or another run has changed it",
                               view_path(job, view, FILE_RECORD).text);
}
