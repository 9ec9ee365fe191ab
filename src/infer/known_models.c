/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The models that have a name, and the search for a model's file. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "infer/infer.h"

#define MOGE_LICENCE "MIT, and Apache-2.0 for its DINOv2 part"

// clang-format off
static const FoveaKnownModel models[] = {
    { "moge-2-vits", "MoGe-2 ViT-S with normals, 141 MB", FOVEA_TASK_DEPTH,
      "https://huggingface.co/Ruicheng/moge-2-vits-normal-onnx/resolve/e50ffda41565591092adea54c6ac83d6212e1e23/model.onnx",
      MOGE_LICENCE, "24eacb5dc7a2c54c7bc98f7de085ffbed79ad006ea5b664c2c2cdc02ff3a52f0" },
    { "moge-2-vitb", "MoGe-2 ViT-B with normals, 419 MB", FOVEA_TASK_DEPTH,
      "https://huggingface.co/Ruicheng/moge-2-vitb-normal-onnx/resolve/2d247a122ada42ce700fe59273cd62e076da1f32/model.onnx",
      MOGE_LICENCE, "bbf14e07a30f11e69d36ab861590123f5598ababcbc8946a063eb4a966f35a21" },
    { "moge-2-vitl", "MoGe-2 ViT-L with normals, 1.3 GB", FOVEA_TASK_DEPTH,
      "https://huggingface.co/Ruicheng/moge-2-vitl-normal-onnx/resolve/main/model.onnx",
      MOGE_LICENCE, NULL },
    { "depth-anything-v2-small", "Depth Anything V2 Small, 99 MB", FOVEA_TASK_DEPTH,
      "https://github.com/fabio-sim/Depth-Anything-ONNX/releases/download/v2.0.0/depth_anything_v2_vits_dynamic.onnx",
      "Apache-2.0", "46c4e8eeda3a27f34701831b6a2ec7753d7b38779b215acb5633424703deed8f" },
    { "birefnet-lite", "BiRefNet with Swin-T, 224 MB", FOVEA_TASK_MATTE,
      "https://github.com/ZhengPeng7/BiRefNet/releases/download/v1/BiRefNet-general-bb_swin_v1_tiny-epoch_232.onnx",
      "MIT", "5600024376f572a557870a5eb0afb1e5961636bef4e1e22132025467d0f03333" },
    { "u2netp", "U2-Net-p as rembg exports it, 5 MB", FOVEA_TASK_MATTE,
      "https://github.com/danielgatis/rembg/releases/download/v0.0.0/u2netp.onnx",
      "Apache-2.0", "309c8469258dda742793dce0ebea8e6dd393174f89934733ecc8b14c76f4ddd8" },
    { "alicevision-spheres", "AliceVision's Mask R-CNN for spheres", FOVEA_TASK_DETECTION,
      "https://gitlab.com/alicevision/SphereDetectionModel/-/raw/main/sphereDetection_Mask-RCNN.onnx",
      "unknown; see https://gitlab.com/alicevision/SphereDetectionModel", NULL },
};
// clang-format on

const FoveaKnownModel *fovea_known_model(int index)
{
    return index >= 0 && index < COUNT_OF(models) ? &models[index] : NULL;
}

int fovea_known_model_path(char *path, size_t size, const FoveaKnownModel *model)
{
    char name[NAME_MAX];

    snprintf(name, sizeof(name), "models/%s.onnx", model->name);
    return fovea_cache_path(path, size, name);
}

static const FoveaKnownModel *find_known(const char *name, FoveaTask task)
{
    for (const FoveaKnownModel *model = models; model < models + COUNT_OF(models); model++)
        if (name ? !strcmp(name, model->name) : model->task == task)
            return model;
    return NULL;
}

static int check_file(const char *path, FoveaTask task, const Log *log)
{
    NameList names = { "" };
    struct stat file;

    if (!stat(path, &file) && !access(path, R_OK)) {
        if (S_ISREG(file.st_mode) && file.st_size)
            return FOVEA_OK;
        return FAIL(log, FOVEA_ERROR_IO, "Cannot read the model '%s': it is %s", path,
                    S_ISREG(file.st_mode) ? "empty" : "not a file");
    }
    const int error = errno;

    for (int i = 0; i < COUNT_OF(models) && !strpbrk(path, "./"); i++)
        if (task == FOVEA_TASK_AUTO || models[i].task == task)
            fovea_name_list_add(&names, models[i].name);
    return FAIL(log, FOVEA_ERROR_IO, "Cannot read the model '%s': %s%s%s", path, strerror(error),
                *names.text ? ". The known names are: " : "", names.text);
}

int fovea_find_model(FoveaInfer *infer)
{
    const FoveaInferParams *p = &infer->params;
    const FoveaKnownModel *known = find_known(p->model, p->task);
    char path[PATH_MAX];

    if (!known && !p->model)
        return FAIL(&infer->log, FOVEA_ERROR_INVALID, "Set model to an ONNX file");
    if (known && (!fovea_known_model_path(path, sizeof(path), known) || access(path, F_OK)))
        return FAIL(
            &infer->log, FOVEA_ERROR_IO,
            "The model %s is not installed. Run 'fovea models fetch %s', or set model to an "
            "ONNX file",
            known->name, known->name);
    infer->info.path = fovea_arena_printf(&infer->arena, "%s", known ? path : p->model);
    if (!infer->info.path)
        return FAIL_MEMORY(&infer->log);
    return check_file(infer->info.path, p->task, &infer->log);
}
