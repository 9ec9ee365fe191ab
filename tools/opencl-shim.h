/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * FFmpeg finds this as <CL/cl.h>, so that it starts on a machine with no OpenCL loader. The build
 * adds a line for each function, which makes its name look the function up.
 */
#pragma once
#pragma GCC system_header

#include_next <CL/cl.h>
#include <dlfcn.h>

/* Without a loader there is no platform, and so nothing but clGetPlatformIDs() is ever called. */
static inline cl_int fovea_opencl_no_platform(cl_uint room, cl_platform_id *platforms,
                                              cl_uint *count)
{
    const cl_int platform_not_found = -1001;

    return platform_not_found;
}

static inline void *fovea_opencl_function(const char *name)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NODELETE);
    void *function = loader ? dlsym(loader, name) : (void *)fovea_opencl_no_platform;

    if (loader)
        dlclose(loader);
    return function;
}
