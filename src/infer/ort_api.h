/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The subset of ONNX Runtime's C API that Fovea calls, so that the build needs none of its files.
 */
#ifndef FOVEA_INFER_ORT_API_H
#define FOVEA_INFER_ORT_API_H

#include <stddef.h>
#include <stdint.h>

enum {
    ORT_API_VERSION = 17, /* ONNX Runtime 1.17 */
    ORT_LOGGING_LEVEL_FATAL = 4,
    ORT_INVALID_PROTOBUF = 7,
    ONNX_FLOAT = 1,
    ONNX_INT64 = 7,
};

/* NULL means success. Every other object is passed as a plain pointer. */
typedef struct OrtStatus OrtStatus;

typedef void (*OrtLogger)(void *opaque, int severity, const char *category, const char *id,
                          const char *location, const char *message);
typedef void (*OrtFunction)(void);
typedef const char *const *OrtStrings;

typedef struct OrtApiBase {
    const OrtFunction *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
} OrtApiBase;

/* Each function's position in the table that GetApi() returns. Releases only append to it. */
#define ORT_FUNCTIONS(F)                                                                           \
    F(1, int, GetErrorCode, const OrtStatus *)                                                     \
    F(2, const char *, GetErrorMessage, const OrtStatus *)                                         \
    F(4, OrtStatus *, CreateEnvWithCustomLogger, OrtLogger, void *, int, const char *, void **)    \
    F(6, OrtStatus *, DisableTelemetryEvents, void *)                                              \
    F(7, OrtStatus *, CreateSession, void *, const char *, void *, void **)                        \
    F(8, OrtStatus *, CreateSessionFromArray, void *, const void *, size_t, void *, void **)       \
    F(9, OrtStatus *, Run, void *, void *, OrtStrings, void *const *, size_t, OrtStrings, size_t,  \
      void **)                                                                                     \
    F(10, OrtStatus *, CreateSessionOptions, void **)                                              \
    F(24, OrtStatus *, SetIntraOpNumThreads, void *, int)                                          \
    F(30, OrtStatus *, SessionGetInputCount, void *, size_t *)                                     \
    F(31, OrtStatus *, SessionGetOutputCount, void *, size_t *)                                    \
    F(33, OrtStatus *, SessionGetInputTypeInfo, void *, size_t, void **)                           \
    F(34, OrtStatus *, SessionGetOutputTypeInfo, void *, size_t, void **)                          \
    F(36, OrtStatus *, SessionGetInputName, void *, size_t, void *, char **)                       \
    F(37, OrtStatus *, SessionGetOutputName, void *, size_t, void *, char **)                      \
    F(49, OrtStatus *, CreateTensorWithDataAsOrtValue, void *, void *, size_t, const int64_t *,    \
      size_t, int, void **)                                                                        \
    F(51, OrtStatus *, GetTensorMutableData, void *, void **)                                      \
    F(55, OrtStatus *, CastTypeInfoToTensorInfo, void *, void **)                                  \
    F(60, OrtStatus *, GetTensorElementType, void *, int *)                                        \
    F(61, OrtStatus *, GetDimensionsCount, void *, size_t *)                                       \
    F(62, OrtStatus *, GetDimensions, void *, int64_t *, size_t)                                   \
    F(65, OrtStatus *, GetTensorTypeAndShape, void *, void **)                                     \
    F(69, OrtStatus *, CreateCpuMemoryInfo, int, int, void **)                                     \
    F(76, OrtStatus *, AllocatorFree, void *, void *)                                              \
    F(78, OrtStatus *, GetAllocatorWithDefaultOptions, void **)                                    \
    F(93, void, ReleaseStatus, OrtStatus *)                                                        \
    F(95, void, ReleaseSession, void *)                                                            \
    F(96, void, ReleaseValue, void *)                                                              \
    F(98, void, ReleaseTypeInfo, void *)                                                           \
    F(99, void, ReleaseTensorTypeAndShapeInfo, void *)                                             \
    F(100, void, ReleaseSessionOptions, void *)                                                    \
    F(111, OrtStatus *, SessionGetModelMetadata, void *, void **)                                  \
    F(116, OrtStatus *, ModelMetadataLookupCustomMetadataMap, void *, void *, const char *,        \
      char **)                                                                                     \
    F(118, void, ReleaseModelMetadata, void *)                                                     \
    F(125, OrtStatus *, GetAvailableProviders, char ***, int *)                                    \
    F(126, OrtStatus *, ReleaseAvailableProviders, char **, int)                                   \
    F(130, OrtStatus *, AddSessionConfigEntry, void *, const char *, const char *)                 \
    F(170, OrtStatus *, SessionOptionsAppendExecutionProvider_TensorRT_V2, void *, void *)         \
    F(171, OrtStatus *, CreateTensorRTProviderOptions, void **)                                    \
    F(172, OrtStatus *, UpdateTensorRTProviderOptions, void *, OrtStrings, OrtStrings, size_t)     \
    F(174, void, ReleaseTensorRTProviderOptions, void *)                                           \
    F(204, OrtStatus *, SessionOptionsAppendExecutionProvider_CUDA_V2, void *, void *)             \
    F(205, OrtStatus *, CreateCUDAProviderOptions, void **)                                        \
    F(206, OrtStatus *, UpdateCUDAProviderOptions, void *, OrtStrings, OrtStrings, size_t)         \
    F(208, void, ReleaseCUDAProviderOptions, void *)                                               \
    F(216, OrtStatus *, SessionOptionsAppendExecutionProvider, void *, const char *, OrtStrings,   \
      OrtStrings, size_t)                                                                          \
    F(239, OrtStatus *, SessionOptionsAppendExecutionProvider_Dnnl, void *, void *)                \
    F(240, OrtStatus *, CreateDnnlProviderOptions, void **)                                        \
    F(243, void, ReleaseDnnlProviderOptions, void *)

typedef struct OrtApi {
#define ORT_MEMBER(position, type, name, ...) type (*name)(__VA_ARGS__);
    ORT_FUNCTIONS(ORT_MEMBER)
#undef ORT_MEMBER
} OrtApi;

#endif
