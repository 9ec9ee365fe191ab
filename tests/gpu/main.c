/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>
#include <string.h>

#include "gpu/gpu_tests.h"

FoveaDevice device = { FOVEA_DEVICE_INIT };
int is_brief;

int main(int argc, char **argv)
{
    static const char test_option[] = "--test=";
    FoveaDeviceInfo info;

    if (argc > 2 && !strncmp(argv[argc - 1], test_option, strlen(test_option)))
        cmocka_set_test_filter(argv[--argc] + strlen(test_option));
    for (FoveaBackend b = FOVEA_BACKEND_CUDA; argc > 1 && fovea_backend_name(b); b++)
        if (!strcmp(argv[1], fovea_backend_name(b)))
            device.backend = b;
    is_brief = argc > 2 && !strcmp(argv[2], "brief");
    if (!device.backend || argc != 2 + is_brief) {
        fputs("Usage: gpu cuda|vulkan|opencl [brief] [--test=PATTERN]\n", stderr);
        return 2;
    }
    if (fovea_device_describe(device.backend, 0, &info) != FOVEA_OK || *info.fault) {
        printf("Skipped the tests on %s: %s\n", argv[1], info.fault);
        return 0;
    }
    printf("Testing %s on %s\n", argv[1], info.name);
    return test_scoring() || test_maps() || test_matching() || test_solving() ||
           test_calibrating() || (!strcmp(info.name, "stand-in") && test_failures());
}
