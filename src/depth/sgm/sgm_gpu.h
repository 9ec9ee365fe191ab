/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the kernels of shaders/depth/sgm.h. */
#ifndef FOVEA_DEPTH_SGM_SGM_GPU_H
#define FOVEA_DEPTH_SGM_SGM_GPU_H

#include "gpu/gpu.h"
#include "shaders/depth/sgm.h"

/*
 * Runs a kernel that includes sgm_path.h once for each direction, and then sgm_choose. `direction`
 * points into `args`. Kernel variants that are `variant_step` apart handle increasing numbers of
 * labels.
 */
static inline void fovea_sgm_run_on_gpu(Gpu *gpu, Kernel kernel, int variant_step, const void *args,
                                        size_t size, int *direction, SgmChooseArgs choose)
{
    const SgmGrid grid = choose.grid;

    while (fovea_gpu_threads(kernel) < sgm_words(grid))
        kernel += variant_step;
    for (*direction = grid.first_direction; *direction < SGM_DIRECTIONS; ++*direction)
        fovea_gpu_run(gpu, kernel, (Grid){ *direction < SGM_RIGHT ? grid.width : grid.height, 1 },
                      args, size);
    GPU_RUN(gpu, KERNEL_sgm_choose_0,
            grid_of_columns(KERNEL_sgm_choose_0, grid.width, grid.height, 1), choose);
}

#endif
