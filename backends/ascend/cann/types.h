// Public: the types and constants of CANN's C interface, in our own words. C11. The macros
// that begin with ASSAY_ are private.
#ifndef ASSAY_BACKENDS_ASCEND_CANN_TYPES_H_
#define ASSAY_BACKENDS_ASCEND_CANN_TYPES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN: CANN fixes the names, and the language is C.

// In C++ too, an enum must be able to hold whatever number a C caller passes.
#ifdef __cplusplus
#define ASSAY_CANN_ENUM(name) enum name : int
#else
#define ASSAY_CANN_ENUM(name) enum name
#endif

typedef int aclError;
typedef int32_t aclnnStatus;
typedef uint16_t aclFloat16;

typedef void* aclrtContext;
typedef void* aclrtStream;
typedef void* aclrtEvent;

typedef void (*aclrtCallback)(void* userData);
typedef void (*aclrtHostFunc)(void* args);

typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalarList aclScalarList;
typedef struct aclOpExecutor aclOpExecutor;

// clang-format off
typedef ASSAY_CANN_ENUM(aclDataType) {
  ACL_DT_UNDEFINED = -1,
  ACL_FLOAT = 0,
  ACL_FLOAT16 = 1,
  ACL_INT8 = 2,
  ACL_INT32 = 3,
  ACL_UINT8 = 4,
  ACL_INT16 = 6,
  ACL_UINT16 = 7,
  ACL_UINT32 = 8,
  ACL_INT64 = 9,
  ACL_UINT64 = 10,
  ACL_DOUBLE = 11,
  ACL_BOOL = 12,
  ACL_STRING = 13,
  ACL_COMPLEX64 = 16,
  ACL_COMPLEX128 = 17,
  ACL_BF16 = 27,
  ACL_INT4 = 29,
  ACL_UINT1 = 30,
  ACL_COMPLEX32 = 33,
  ACL_HIFLOAT8 = 34,
  ACL_FLOAT8_E5M2 = 35,
  ACL_FLOAT8_E4M3FN = 36,
} aclDataType;

typedef ASSAY_CANN_ENUM(aclFormat) {
  ACL_FORMAT_UNDEFINED = -1,
  ACL_FORMAT_NCHW = 0,
  ACL_FORMAT_NHWC = 1,
  ACL_FORMAT_ND = 2,
  ACL_FORMAT_NC1HWC0 = 3,
  ACL_FORMAT_FRACTAL_Z = 4,
  ACL_FORMAT_NC1HWC0_C04 = 12,
  ACL_FORMAT_HWCN = 16,
  ACL_FORMAT_NDHWC = 27,
  ACL_FORMAT_FRACTAL_NZ = 29,
  ACL_FORMAT_NCDHW = 30,
  ACL_FORMAT_NDC1HWC0 = 32,
  ACL_FORMAT_NC = 35,
  ACL_FORMAT_NCL = 47,
} aclFormat;

typedef ASSAY_CANN_ENUM(aclrtMemcpyKind) {
  ACL_MEMCPY_HOST_TO_HOST = 0,
  ACL_MEMCPY_HOST_TO_DEVICE = 1,
  ACL_MEMCPY_DEVICE_TO_HOST = 2,
  ACL_MEMCPY_DEVICE_TO_DEVICE = 3,
  ACL_MEMCPY_DEFAULT = 4,
  ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE = 5,
  ACL_MEMCPY_INNER_DEVICE_TO_DEVICE = 6,
  ACL_MEMCPY_INTER_DEVICE_TO_DEVICE = 7,
} aclrtMemcpyKind;

typedef ASSAY_CANN_ENUM(aclrtMemMallocPolicy) {
  ACL_MEM_MALLOC_HUGE_FIRST = 0,
  ACL_MEM_MALLOC_HUGE_ONLY = 1,
  ACL_MEM_MALLOC_NORMAL_ONLY = 2,
  ACL_MEM_MALLOC_HUGE_FIRST_P2P = 3,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P = 4,
  ACL_MEM_MALLOC_NORMAL_ONLY_P2P = 5,
  ACL_MEM_MALLOC_HUGE1G_ONLY = 6,
  ACL_MEM_MALLOC_HUGE1G_ONLY_P2P = 7,
} aclrtMemMallocPolicy;

typedef ASSAY_CANN_ENUM(aclrtMemAttr) {
  ACL_DDR_MEM = 0,
  ACL_HBM_MEM = 1,
} aclrtMemAttr;

typedef ASSAY_CANN_ENUM(aclrtRunMode) {
  ACL_DEVICE = 0,
  ACL_HOST = 1,
} aclrtRunMode;

typedef ASSAY_CANN_ENUM(aclrtStreamStatus) {
  ACL_STREAM_STATUS_COMPLETE = 0,
  ACL_STREAM_STATUS_NOT_READY = 1,
} aclrtStreamStatus;

// The reverse of a stream's status.
typedef ASSAY_CANN_ENUM(aclrtEventRecordedStatus) {
  ACL_EVENT_RECORDED_STATUS_NOT_READY = 0,
  ACL_EVENT_RECORDED_STATUS_COMPLETE = 1,
} aclrtEventRecordedStatus;

typedef ASSAY_CANN_ENUM(aclrtCallbackBlockType) {
  ACL_CALLBACK_NO_BLOCK = 0,
  ACL_CALLBACK_BLOCK = 1,
} aclrtCallbackBlockType;

typedef ASSAY_CANN_ENUM(aclLogLevel) {
  ACL_DEBUG = 0,
  ACL_INFO = 1,
  ACL_WARNING = 2,
  ACL_ERROR = 3,
} aclLogLevel;

// clang-format on

// Flags of an event.
enum { ACL_EVENT_SYNC = 0x1, ACL_EVENT_CAPTURE_STREAM_PROGRESS = 0x2, ACL_EVENT_TIME_LINE = 0x8 };

// What a stream does once a task has failed.
enum { ACL_CONTINUE_ON_FAILURE = 0, ACL_STOP_ON_FAILURE = 1 };

// Every status but success, as X(name, number).
#define ASSAY_CANN_ERRORS(X)                      \
  X(ACL_ERROR_INVALID_PARAM, 100000)              \
  X(ACL_ERROR_UNINITIALIZE, 100001)               \
  X(ACL_ERROR_REPEAT_INITIALIZE, 100002)          \
  X(ACL_ERROR_REPEAT_FINALIZE, 100037)            \
  X(ACL_ERROR_BAD_ALLOC, 200000)                  \
  X(ACL_ERROR_API_NOT_SUPPORT, 200001)            \
  X(ACL_ERROR_INVALID_DEVICE, 200002)             \
  X(ACL_ERROR_INTERNAL_ERROR, 500000)             \
  X(ACL_ERROR_FAILURE, 500001)                    \
  X(ACL_ERROR_RT_PARAM_INVALID, 107000)           \
  X(ACL_ERROR_RT_INVALID_DEVICEID, 107001)        \
  X(ACL_ERROR_RT_CONTEXT_NULL, 107002)            \
  X(ACL_ERROR_RT_STREAM_CONTEXT, 107003)          \
  X(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, 107006) \
  X(ACL_ERROR_RT_ADDR_UNALIGNED, 107008)          \
  X(ACL_ERROR_RT_STREAM_SUBSCRIBE, 107011)        \
  X(ACL_ERROR_RT_THREAD_SUBSCRIBE, 107012)        \
  X(ACL_ERROR_RT_STREAM_NO_CB_REG, 107015)        \
  X(ACL_ERROR_RT_INVALID_HANDLE, 107017)          \
  X(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, 207000)     \
  X(ACL_ERROR_RT_MEMORY_ALLOCATION, 207001)       \
  X(ACL_ERROR_RT_MEMORY_FREE, 207002)             \
  X(ACL_ERROR_RT_NO_DEVICE, 207004)               \
  X(ACL_ERROR_RT_NO_EVENT_RESOURCE, 207007)       \
  X(ACL_ERROR_RT_NO_STREAM_RESOURCE, 207008)      \
  X(ACL_ERROR_RT_DEVICE_OOM, 207018)              \
  X(ACL_ERROR_RT_INTERNAL_ERROR, 507000)          \
  X(ACL_ERROR_RT_REPORT_TIMEOUT, 507012)          \
  X(ACL_ERROR_RT_AICORE_TIMEOUT, 507014)          \
  X(ACL_ERROR_RT_AICORE_EXCEPTION, 507015)        \
  X(ACL_ERROR_RT_AICPU_EXCEPTION, 507018)         \
  X(ACL_ERROR_RT_DEV_SETUP_ERROR, 507033)         \
  X(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, 507035)   \
  X(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, 507046)     \
  X(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, 507047)      \
  X(ACL_ERROR_RT_DRV_INTERNAL_ERROR, 507899)      \
  X(ACLNN_ERR_PARAM_NULLPTR, 161001)              \
  X(ACLNN_ERR_PARAM_INVALID, 161002)              \
  X(ACLNN_ERR_RUNTIME_ERROR, 361001)              \
  X(ACLNN_ERR_INNER, 561000)                      \
  X(ACLNN_ERR_INNER_INFERSHAPE_ERROR, 561001)     \
  X(ACLNN_ERR_INNER_TILING_ERROR, 561002)         \
  X(ACLNN_ERR_INNER_FIND_KERNEL_ERROR, 561003)    \
  X(ACLNN_ERR_INNER_CREATE_EXECUTOR, 561101)      \
  X(ACLNN_ERR_INNER_NULLPTR, 561103)              \
  X(ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND, 561107)   \
  X(ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND, 561112)

#define ASSAY_CANN_ENUMERATOR(name, number) name = number,
enum { ACL_SUCCESS = 0, ACLNN_SUCCESS = 0, ASSAY_CANN_ERRORS(ASSAY_CANN_ENUMERATOR) };
#undef ASSAY_CANN_ENUMERATOR

// NOLINTEND

#endif  // ASSAY_BACKENDS_ASCEND_CANN_TYPES_H_
