/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a Vulkan device or takes the caller's, and checks that it has what the kernels need. */
#include <pthread.h>
#include <stdio.h>

#include "base/abi.h"
#include "gpu/vulkan.h"

enum {
    MAX_FAMILIES = 32,
    MAX_SUBGROUP = 128, /* see subgroup_sum() */
};

static void format_error(char *name, size_t size, VkResult result)
{
    static const char *const names[] = {
        [-VK_ERROR_OUT_OF_HOST_MEMORY] = "VK_ERROR_OUT_OF_HOST_MEMORY",
        [-VK_ERROR_OUT_OF_DEVICE_MEMORY] = "VK_ERROR_OUT_OF_DEVICE_MEMORY",
        [-VK_ERROR_INITIALIZATION_FAILED] = "VK_ERROR_INITIALIZATION_FAILED",
        [-VK_ERROR_DEVICE_LOST] = "VK_ERROR_DEVICE_LOST",
        [-VK_ERROR_INCOMPATIBLE_DRIVER] = "VK_ERROR_INCOMPATIBLE_DRIVER: no driver is installed",
    };

    if (result < 0 && -result < COUNT_OF(names) && names[-result])
        snprintf(name, size, "%s", names[-result]);
    else
        snprintf(name, size, "error %d", result);
}

int fovea_vulkan_check(Gpu *gpu, VkResult result, const char *call)
{
    char cause[64];

    if (result == VK_SUCCESS)
        return 1;
    format_error(cause, sizeof(cause), result);
    fovea_gpu_fail_call(
        gpu, result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY, call,
        cause);
    return 0;
}

/* ---- The instance ---- */

#define FIND(vk, name)                                                                             \
    ((PFN_##name)((PFN_vkGetInstanceProcAddr)(vk)->params.get_instance_proc_addr)(                 \
        (vk)->params.instance, #name))

static int load_api(VulkanDevice *vk, FoveaDeviceInfo *info)
{
    int found_all = 1;

#define LOAD(name) found_all &= !!(vk->api.name = FIND(vk, name));
    VULKAN_FUNCTIONS(LOAD)
#undef LOAD
    if (!found_all)
        fovea_gpu_add_missing(info, "a loader for Vulkan 1.2");
    return found_all;
}

static int create_instance(VulkanDevice *vk, FoveaDeviceInfo *info)
{
    static const char *const names[] = { "vkGetInstanceProcAddr", NULL };
    const VkApplicationInfo application = { TYPED(APPLICATION_INFO), .pEngineName = "Fovea",
                                            .apiVersion = VK_API_VERSION_1_2 };
    const VkInstanceCreateInfo create = { TYPED(INSTANCE_CREATE_INFO),
                                          .pApplicationInfo = &application };
    VkInstance instance = VK_NULL_HANDLE;
    char cause[64];

    if (!fovea_gpu_load_library("libvulkan.so.1", names, &vk->params.get_instance_proc_addr, info))
        return 0;
    const VkResult result = FIND(vk, vkCreateInstance)(&create, NULL, &instance);

    if (result != VK_SUCCESS) {
        format_error(cause, sizeof(cause), result);
        snprintf(info->fault, sizeof(info->fault), "vkCreateInstance returned %s", cause);
        return 0;
    }
    vk->params.instance = instance;
    return 1;
}

/*
 * The process has one instance, and never destroys it. NVIDIA's driver is reported to compute wrong
 * subgroup sums once about eleven instances have been created and destroyed.
 */
static int use_own_instance(VulkanDevice *vk, FoveaDeviceInfo *info)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static FoveaVulkan shared;

    pthread_mutex_lock(&lock);
    if (!shared.instance && create_instance(vk, info))
        shared = vk->params;
    vk->params = shared;
    pthread_mutex_unlock(&lock);
    vk->owns_device = 1;
    return vk->params.instance && load_api(vk, info);
}

/* ---- Device features ---- */

/* The features that the kernels use. */
typedef struct Features {
    VkBool32 int64, storage16, storage8, addresses;
} Features;

/* A feature can be in the struct of its Vulkan version or in that of its extension. */
static Features read_features(const VkPhysicalDeviceFeatures2 *chain)
{
    Features f = { .int64 = chain && chain->features.shaderInt64 };

#define READ_FEATURE(type, name, member, field)                                                    \
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name##_FEATURES)                        \
    f.field |= ((const VkPhysicalDevice##type##Features *)link)->member
    for (const VkBaseInStructure *link = chain ? chain->pNext : NULL; link; link = link->pNext) {
        READ_FEATURE(Vulkan11, VULKAN_1_1, storageBuffer16BitAccess, storage16);
        READ_FEATURE(16BitStorage, 16BIT_STORAGE, storageBuffer16BitAccess, storage16);
        READ_FEATURE(Vulkan12, VULKAN_1_2, storageBuffer8BitAccess, storage8);
        READ_FEATURE(8BitStorage, 8BIT_STORAGE, storageBuffer8BitAccess, storage8);
        READ_FEATURE(Vulkan12, VULKAN_1_2, bufferDeviceAddress, addresses);
        READ_FEATURE(BufferDeviceAddress, BUFFER_DEVICE_ADDRESS, bufferDeviceAddress, addresses);
    }
#undef READ_FEATURE
    return f;
}

typedef struct FeatureChain {
    VkPhysicalDeviceFeatures2 first;
    VkPhysicalDeviceVulkan11Features vulkan11;
    VkPhysicalDeviceVulkan12Features vulkan12;
} FeatureChain;

/* Builds a chain with the features that the kernels use enabled. */
static void link_features(FeatureChain *c)
{
    *c = (FeatureChain){
        { TYPED(PHYSICAL_DEVICE_FEATURES_2), .pNext = &c->vulkan11, .features.shaderInt64 = 1 },
        { TYPED(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &c->vulkan12,
          .storageBuffer16BitAccess = 1 },
        { TYPED(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .storageBuffer8BitAccess = 1,
          .bufferDeviceAddress = 1 },
    };
}

static VkPhysicalDeviceProperties properties_of(const VulkanDevice *vk, VkPhysicalDevice physical,
                                                void *more)
{
    VkPhysicalDeviceProperties2 all = { TYPED(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = more };

    vk->api.vkGetPhysicalDeviceProperties2(physical, &all);
    return all.properties;
}

/* For the caller's device, only the features that it was created with count. */
static void describe(const VulkanDevice *vk, VkPhysicalDevice physical, FoveaDeviceInfo *info)
{
    VkPhysicalDeviceSubgroupProperties subgroups = { TYPED(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) };
    const VkPhysicalDeviceProperties p = properties_of(vk, physical, &subgroups);
    FeatureChain chain;

    snprintf(info->name, sizeof(info->name), "%s", p.deviceName);
    if (p.apiVersion < VK_API_VERSION_1_2) {
        fovea_gpu_add_missing(info, "Vulkan 1.2");
        return;
    }
    link_features(&chain);
    vk->api.vkGetPhysicalDeviceFeatures2(physical, &chain.first);
    const Features f = read_features(vk->owns_device ? &chain.first : vk->params.features);
    const struct {
        int is_supported;
        const char *name;
    } needs[] = {
        { !!f.int64, "shaderInt64" },
        { !!f.storage16, "storageBuffer16BitAccess" },
        { !!f.storage8, "storageBuffer8BitAccess" },
        { !!f.addresses, "bufferDeviceAddress" },
        { subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT &&
              subgroups.subgroupSize <= MAX_SUBGROUP,
          "subgroup arithmetic" },
        { p.limits.maxComputeSharedMemorySize >= GPU_MAX_SHARED, "32 KiB of shared memory" },
        { MIN(p.limits.maxComputeWorkGroupInvocations, p.limits.maxComputeWorkGroupSize[0]) >=
              GPU_MAX_THREADS,
          "workgroups of 256 threads" },
    };

    for (int i = 0; i < COUNT_OF(needs); i++)
        if (!needs[i].is_supported)
            fovea_gpu_add_missing(info, needs[i].name);
}

static int find_devices(const VulkanDevice *vk, VkPhysicalDevice *devices)
{
    static const VkPhysicalDeviceType order[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,  VK_PHYSICAL_DEVICE_TYPE_OTHER,
        VK_PHYSICAL_DEVICE_TYPE_CPU,
    };
    VkPhysicalDevice found[GPU_MAX_DEVICES];
    uint32_t found_count = GPU_MAX_DEVICES;
    int count = 0;

    if (vk->api.vkEnumeratePhysicalDevices(vk->params.instance, &found_count, found) < 0)
        return 0;
    for (int k = 0; k < COUNT_OF(order); k++)
        for (uint32_t i = 0; i < found_count; i++)
            if (properties_of(vk, found[i], NULL).deviceType == order[k])
                devices[count++] = found[i];
    return count;
}

int fovea_vulkan_list(FoveaDeviceInfo *infos)
{
    VkPhysicalDevice devices[GPU_MAX_DEVICES];
    VulkanDevice vk = { .owns_device = 0 };
    const int count = use_own_instance(&vk, infos) ? find_devices(&vk, devices) : 0;

    for (int i = 0; i < count; i++)
        describe(&vk, devices[i], &infos[i]);
    return count;
}

/* ---- Opening ---- */

/* A queue that cannot draw leaves the display responsive during long kernels. */
static int rank_family(const VkQueueFamilyProperties *family)
{
    if (!(family->queueFlags & VK_QUEUE_COMPUTE_BIT))
        return 0;
    return family->queueFlags & VK_QUEUE_GRAPHICS_BIT || !family->timestampValidBits ? 1 : 2;
}

static void create_device(VulkanDevice *vk, Gpu *gpu, const VkQueueFamilyProperties *families,
                          uint32_t count)
{
    const float priority = 1;
    uint32_t *family = &vk->params.queue_family;
    FeatureChain features;

    for (uint32_t i = 1; i < count; i++)
        if (rank_family(&families[i]) > rank_family(&families[*family]))
            *family = i;
    const VkDeviceQueueCreateInfo queue = { TYPED(DEVICE_QUEUE_CREATE_INFO),
                                            .queueFamilyIndex = *family, .queueCount = 1,
                                            .pQueuePriorities = &priority };
    const VkDeviceCreateInfo create = { TYPED(DEVICE_CREATE_INFO), .pNext = &features,
                                        .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue };

    link_features(&features);
    (void)CALL(vkCreateDevice(vk->physical, &create, NULL, &vk->handle));
}

static int find_physical(VulkanDevice *vk, Gpu *gpu, const FoveaDevice *device)
{
    VkPhysicalDevice devices[GPU_MAX_DEVICES];

    if (!device->context) {
        if (use_own_instance(vk, &gpu->info) && device->index < find_devices(vk, devices))
            vk->physical = devices[device->index];
    } else if (!IMPORT_STRUCT(FoveaVulkan, &vk->params, device->vulkan, release)) {
        fovea_gpu_add_missing(&gpu->info, "its FoveaVulkan");
    } else if (load_api(vk, &gpu->info)) {
        vk->physical = device->physical;
        vk->handle = device->context;
    }
    if (vk->physical)
        describe(vk, vk->physical, &gpu->info);
    else if (!*gpu->info.fault)
        fovea_gpu_add_missing(&gpu->info, "its VkPhysicalDevice");
    return !*gpu->info.fault;
}

void fovea_vulkan_open(VulkanDevice *vk, Gpu *gpu, const FoveaDevice *device)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;

    if (!find_physical(vk, gpu, device))
        return;
    vk->api.vkGetPhysicalDeviceQueueFamilyProperties(vk->physical, &count, families);
    if (vk->owns_device)
        create_device(vk, gpu, families, count);
    if (gpu->status < 0)
        return;
    if (vk->params.queue_family >= count) {
        fovea_gpu_add_missing(&gpu->info, "its queue family");
        return;
    }
    const VkDeviceQueueInfo2 queue = { TYPED(DEVICE_QUEUE_INFO_2), .flags = vk->params.queue_flags,
                                       .queueFamilyIndex = vk->params.queue_family };
    const uint32_t tick_bits = families[vk->params.queue_family].timestampValidBits;

    vk->api.vkGetDeviceQueue2(vk->handle, &queue, &vk->queue);
    if (!vk->queue)
        fovea_gpu_add_missing(&gpu->info, "its compute queue");
    vk->api.vkGetPhysicalDeviceMemoryProperties(vk->physical, &vk->memory);
    vk->tick_ns = properties_of(vk, vk->physical, NULL).limits.timestampPeriod;
    vk->tick_mask = tick_bits ? UINT64_MAX >> (64 - tick_bits) : 0;
}

void fovea_vulkan_close(const VulkanDevice *vk)
{
    if (vk->owns_device && vk->handle)
        vk->api.vkDestroyDevice(vk->handle, NULL);
}
