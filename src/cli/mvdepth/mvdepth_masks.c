/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/mvdepth/mvdepth_masks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <libavfilter/fovea/api/frames.h>

#include "cli/common/errors.h"
#include "cli/media/pictures.h"
#include "cli/mvdepth/mvdepth_files.h"

/* COLMAP appends ".png" to the photograph's name. Most other programs replace its extension. */
Path mask_path(const Job *job, int view)
{
    const char *name = name_of(job, view), *dot = strrchr(name, '.');
    const int whole = (int)strlen(name),
              stem = dot && !strchr(dot, '/') ? (int)(dot - name) : whole;
    Path path = { "" };

    if (!job->masks && !job->matte && view_of(job, view)->mask_path)
        snprintf(path.text, sizeof(path.text), "%s", view_of(job, view)->mask_path);
    for (int i = 0; job->masks && i < 2; i++) {
        const Path candidate = path_of(job->masks, "%.*s.png", i ? stem : whole, name);

        if (!access(candidate.text, F_OK))
            return candidate;
    }
    return path;
}

int masks_check(const Job *job)
{
    int posed = 0, masked = 0, example = 0;

    for (int view = 0; view_of(job, view); view++) {
        const Path path = mask_path(job, view);

        if (!view_of(job, view)->has_pose)
            continue;
        if (*path.text && access(path.text, R_OK))
            return cli_fail("cannot read the mask '%s': %s", path.text, strerror(errno));
        posed++;
        masked += *path.text != 0;
        example = *path.text ? example : view;
    }
    if (job->masks && !masked)
        return cli_fail("'%s' has no mask for any photograph. That of '%s' would be '%s.png'",
                        job->masks, name_of(job, example), name_of(job, example));
    if (masked && masked < posed && !job->is_quiet)
        fprintf(stderr, "%d of %d views have no mask, such as '%s'\n", posed - masked, posed,
                name_of(job, example));
    return 0;
}

int masks_open_model(Job *job)
{
    const FoveaInferParams params = { FOVEA_INFER_PARAMS_INIT, FOVEA_TASK_MATTE, job->matte_model,
                                      .threads = job->params.threads, .log = cli_log };
    Path path;

    if (!job->matte_model)
        return 0;
    if (fovea_infer_open(&job->matte, &params) < 0)
        return EXIT_BAD_INPUT;
    snprintf(path.text, sizeof(path.text), "%s", fovea_infer_info(job->matte)->path);
    job->matte_checksum = hash_file(path);
    return 0;
}

static int compute_mask(const Job *job, int view, AVFrame *frame)
{
    const FoveaInferResult *result = NULL;

    if (picture_read(frame, photo_path(job, view).text))
        return EXIT_BAD_INPUT;
    const FoveaPicture photo = avfilter_fovea_picture(frame);

    if (fovea_infer_run(job->matte, &photo, NULL, &result) < 0)
        return EXIT_BAD_INPUT;
    av_frame_unref(frame);
    frame->width = photo.width;
    frame->height = photo.height;
    frame->format = AV_PIX_FMT_GRAY8;
    if (av_frame_get_buffer(frame, 0) < 0)
        return cli_fail("out of memory");
    const FoveaInferDrawing drawing = { FOVEA_INFER_DRAWING_INIT, FOVEA_INFER_MASK,
                                        .data = { frame->data[0] },
                                        .stride = { frame->linesize[0] } };

    return fovea_infer_draw(job->matte, &drawing) < 0 ? EXIT_BAD_INPUT : 0;
}

int mask_apply(const Job *job, int view, const FoveaDepthMap *map)
{
    const Path path = mask_path(job, view);

    if (!*path.text && !job->matte)
        return 0;
    AVFrame *frame = av_frame_alloc();

    if (!frame)
        return cli_fail("out of memory");
    int status = job->matte ? compute_mask(job, view, frame) : picture_read_mask(frame, path.text);

    if (!status) {
        const FoveaPicture mask = avfilter_fovea_picture(frame);

        status = fovea_multiview_mask(job->multiview, view, map, &mask) < 0 ? EXIT_BAD_INPUT : 0;
    }
    av_frame_free(&frame);
    return status;
}
