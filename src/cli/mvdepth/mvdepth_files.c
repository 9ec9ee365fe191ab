/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <libavutil/adler32.h>

#include "base/file.h"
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

/*
 * For a view that is named by a path, this is the shortest suffix that tells it from the other
 * views.
 */
const char *name_of(const Job *job, int view)
{
    const FoveaSceneView *given = view_of(job, view);

    if (fovea_scene_format(job->scene) == FOVEA_SCENE_COLMAP && stays_inside(given->name))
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
    } layout[VIEW_FILES] = {
        [FILE_PICTURE] = { "images/", "", 0 },
        [FILE_DEPTH] = { "stereo/depth_maps/", ".photometric.bin", 0 },
        [FILE_NORMAL] = { "stereo/normal_maps/", ".photometric.bin", 0 },
        [FILE_EXR_DEPTH] = { "meshroom/", "_depthMap.exr", 1 },
        [FILE_EXR_SIMILARITY] = { "meshroom/", "_simMap.exr", 1 },
        [FILE_RECORD] = { "fovea/", ".view", 1 },
        [FILE_CONFIRMED_DEPTH] = { "stereo/depth_maps/", ".geometric.bin", 0 },
        [FILE_CONFIRMED_NORMAL] = { "stereo/normal_maps/", ".geometric.bin", 0 },
    };

    if (layout[file].is_by_id)
        return path_of(job->out, "%s%u%s", layout[file].before, view_of(job, view)->id,
                       layout[file].after);
    return path_of(job->out, "%s%s%s%s", file == FILE_PICTURE ? job->workspace : "",
                   layout[file].before, name_of(job, view), layout[file].after);
}

/* IMAGES may lack the folders that the scene names, or be the folder that holds them. */
Path photo_path(const Job *job, int view)
{
    const Path usual = path_of(job->images, "%s", name_of(job, view)),
               bare = path_of(job->images, "%s", view_of(job, view)->file_name),
               whole = path_of(job->images, "%s", view_of(job, view)->name);

    if (!access(usual.text, F_OK))
        return usual;
    if (fovea_scene_find(job->scene, bare.text) == view && !access(bare.text, F_OK))
        return bare;
    return stays_inside(view_of(job, view)->name) && !access(whole.text, F_OK) ? whole : usual;
}

/* ---- Ownership: an empty marker file is created before each file that Fovea writes ---- */

static Path marker_path(const Job *job, Path path)
{
    return path_of(job->out, "fovea/wrote%s", path.text + strlen(job->out));
}

int is_foreign(const Job *job, Path path)
{
    return !access(path.text, F_OK) && access(marker_path(job, path).text, F_OK);
}

static int has_users_model(const Job *job)
{
    return is_foreign(job, path_of(job->out, "%ssparse/cameras.bin", job->workspace)) ||
           is_foreign(job, path_of(job->out, "%ssparse/cameras.txt", job->workspace));
}

/* Pictures that Fovea wrote count as the user's once they are given as IMAGES. */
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
        int is_distorted = lens->is_fisheye || lens->tangential[0] != 0 || lens->tangential[1] != 0;

        for (int i = 0; i < COUNT_OF(lens->radial); i++)
            is_distorted |= lens->radial[i] != 0;
        if (is_distorted)
            return 1;
    }
    return 0;
}

static int refuse_foreign(const Job *job, Path path)
{
    if (!is_foreign(job, path))
        return 0;
    return cli_fail("'%s' would be replaced, and nothing shows that this command wrote it. Move it "
                    "away, or choose another OUT",
                    path.text);
}

/* COLMAP needs a model in local coordinates, so the user's own gets a second workspace beside it.
 */
void workspace_choose(Job *job)
{
    if (job->needs_doubles && (has_users_pictures(job) || has_users_model(job)))
        job->workspace = "local/";
}

static int open_local_workspace(const Job *job)
{
    const Path link = path_of(job->out, "local/stereo");
    char target[sizeof("../stereo") + 1] = "";

    if (!job->owns_workspace)
        return cli_fail(
            "'%s/local' would be replaced, and nothing shows that this command wrote it. "
            "Move it away, or choose another OUT",
            job->out);
    fovea_make_parent_folders(link.text);
    if (symlink("../stereo", link.text) && errno != EEXIST)
        return cli_fail("cannot create the link '%s': %s. Choose another OUT", link.text,
                        strerror(errno));
    if (readlink(link.text, target, sizeof(target) - 1) < 0 || strcmp(target, "../stereo") != 0)
        return refuse_foreign(job, link) ? EXIT_BAD_INPUT
                                         : cli_fail("'%s' is a broken link", link.text);
    return 0;
}

int workspace_open(Job *job)
{
    const int has_pictures = has_users_pictures(job);
    const int has_model =
        has_users_model(job) || !access(path_of(job->out, "sparse/cameras.bin").text, F_OK);
    if (refuse_foreign(job, path_of(job->out, "points.ply")))
        return EXIT_BAD_INPUT;
    for (int view = 0; view_of(job, view); view++)
        for (ViewFile file = FILE_DEPTH; file < VIEW_FILES && view_of(job, view)->has_pose; file++)
            if (refuse_foreign(job, view_path(job, view, file)))
                return EXIT_BAD_INPUT;
    if (!HAVE_OPENEXR)
        fputs("fovea: warning: this build lacks OpenEXR, so Meshroom's maps are not written\n",
              stderr);
    job->owns_workspace = !has_pictures && !has_users_model(job);
    if (*job->workspace && open_local_workspace(job))
        return EXIT_BAD_INPUT;
    if (job->needs_doubles &&
        refuse_foreign(job, path_of(job->out, "%sorigin.txt", job->workspace)))
        return EXIT_BAD_INPUT;
    if (!job->owns_workspace &&
        (!has_pictures || !has_model || job->is_resized || has_distortion(job)))
        fprintf(stderr,
                "fovea: warning: the pictures or the model in '%s' are left as they are, and "
                "colmap stereo_fusion needs both there, at one size and without lens distortion. "
                "For that, choose "
                "another OUT\n",
                job->out);
    return 0;
}

int workspace_output(Output *output, const Job *job, Path path)
{
    const Path marker = marker_path(job, path);

    fovea_make_parent_folders(path.text);
    fovea_make_parent_folders(marker.text);
    FILE *marked = fopen(marker.text, "ae");

    *output = (Output){ .file = NULL };
    if (!marked || fclose(marked))
        return cli_fail("cannot write in '%s': %s", job->out, strerror(errno));
    return output_open(output, path.text, FOVEA_OUTPUT_OWNED);
}

uint64_t hash_file(Path path)
{
    FILE *file = fopen(path.text, "rbe");
    uint8_t piece[1 << 16];
    AVAdler checksum = 1;
    uint64_t length = 0;

    if (!file)
        return 0;
    for (size_t size; (size = fread(piece, 1, sizeof(piece), file)); length += size)
        checksum = av_adler32_update(checksum, piece, size);
    fclose(file);
    return length << 32 | checksum;
}
