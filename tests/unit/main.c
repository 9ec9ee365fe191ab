/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    return remove(path);
}

/* An argument is a pattern, such as "*threads*", for the names of the tests to run. */
int main(int argc, char **argv)
{
    char folder[] = "/tmp/fovea-unit-XXXXXX";

    if (!mkdtemp(folder) || chdir(folder)) {
        perror(folder);
        return 1;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failed =
        test_scores() + test_metric_scores() + test_metric_rules() + test_float_metrics() +
        test_equality() + test_queue() + test_models() + test_reports() + test_verdicts() +
        test_ladders() + test_alignment() + test_pairing() + test_reals() + test_sgm() +
        test_stereo() + test_stereo_geometry() + test_rigs() + test_scenes() + test_multiview() +
        test_clouds() + test_lidar() + test_diagnostics() + test_memory() + test_rows() +
        test_skipping() + test_scaler() + test_ictcp() + test_hdr() + test_xpsnr() + test_compat() +
        test_compat_misuse() + test_calibration_files() + test_infer();
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) || failed;
}
