// CANN's functions, as lists from which a loader, the simulator and a stub are all made. The
// prototypes that cann.h makes of them are public, with their parameters' names; the macros are
// not. A line is X(return type, name, (parameters), (arguments)). The types are in types.h. C11.
#ifndef ASSAY_BACKENDS_ASCEND_CANN_FUNCTIONS_H_
#define ASSAY_BACKENDS_ASCEND_CANN_FUNCTIONS_H_

// clang-format off

// In libacl_rt.so, and in libascendcl.so, its older name. They also hold aclAppLog, which is
// variadic and so cannot be forwarded: cann.h declares it.
#define ASSAY_CANN_RUNTIME_FUNCTIONS(X) \
  X(aclError, aclInit, (const char* configPath), (configPath)) \
  X(aclError, aclFinalize, (void), ()) \
  X(aclError, aclrtGetDeviceCount, (uint32_t* count), (count)) \
  X(aclError, aclrtGetDevice, (int32_t* deviceId), (deviceId)) \
  X(aclError, aclrtSetDevice, (int32_t deviceId), (deviceId)) \
  X(aclError, aclrtResetDevice, (int32_t deviceId), (deviceId)) \
  X(aclError, aclrtResetDeviceForce, (int32_t deviceId), (deviceId)) \
  X(aclError, aclrtSynchronizeDevice, (void), ()) \
  X(aclError, aclrtSynchronizeDeviceWithTimeout, (int32_t timeout), (timeout)) \
  X(aclError, aclrtCreateContext, (aclrtContext* context, int32_t deviceId), (context, deviceId)) \
  X(aclError, aclrtDestroyContext, (aclrtContext context), (context)) \
  X(aclError, aclrtSetCurrentContext, (aclrtContext context), (context)) \
  X(aclError, aclrtGetCurrentContext, (aclrtContext* context), (context)) \
  X(aclError, aclrtCreateStream, (aclrtStream* stream), (stream)) \
  X(aclError, aclrtCreateStreamWithConfig, (aclrtStream* stream, uint32_t priority, uint32_t flag), (stream, priority, flag)) \
  X(aclError, aclrtDestroyStream, (aclrtStream stream), (stream)) \
  X(aclError, aclrtDestroyStreamForce, (aclrtStream stream), (stream)) \
  X(aclError, aclrtSynchronizeStream, (aclrtStream stream), (stream)) \
  X(aclError, aclrtSynchronizeStreamWithTimeout, (aclrtStream stream, int32_t timeout), (stream, timeout)) \
  X(aclError, aclrtStreamQuery, (aclrtStream stream, aclrtStreamStatus* status), (stream, status)) \
  X(aclError, aclrtSetStreamFailureMode, (aclrtStream stream, uint64_t mode), (stream, mode)) \
  X(aclError, aclrtLaunchHostFunc, (aclrtStream stream, aclrtHostFunc fn, void* args), (stream, fn, args)) \
  X(aclError, aclrtLaunchCallback, (aclrtCallback fn, void* userData, aclrtCallbackBlockType blockType, aclrtStream stream), (fn, userData, blockType, stream)) \
  X(aclError, aclrtSubscribeReport, (uint64_t threadId, aclrtStream stream), (threadId, stream)) \
  X(aclError, aclrtUnSubscribeReport, (uint64_t threadId, aclrtStream stream), (threadId, stream)) \
  X(aclError, aclrtProcessReport, (int32_t timeout), (timeout)) \
  X(aclError, aclrtCreateEvent, (aclrtEvent* event), (event)) \
  X(aclError, aclrtCreateEventWithFlag, (aclrtEvent* event, uint32_t flag), (event, flag)) \
  X(aclError, aclrtCreateEventExWithFlag, (aclrtEvent* event, uint32_t flag), (event, flag)) \
  X(aclError, aclrtRecordEvent, (aclrtEvent event, aclrtStream stream), (event, stream)) \
  X(aclError, aclrtStreamWaitEvent, (aclrtStream stream, aclrtEvent event), (stream, event)) \
  X(aclError, aclrtSynchronizeEvent, (aclrtEvent event), (event)) \
  X(aclError, aclrtSynchronizeEventWithTimeout, (aclrtEvent event, int32_t timeout), (event, timeout)) \
  X(aclError, aclrtQueryEventStatus, (aclrtEvent event, aclrtEventRecordedStatus* status), (event, status)) \
  X(aclError, aclrtEventElapsedTime, (float* ms, aclrtEvent startEvent, aclrtEvent endEvent), (ms, startEvent, endEvent)) \
  X(aclError, aclrtDestroyEvent, (aclrtEvent event), (event)) \
  X(aclError, aclrtMalloc, (void** devPtr, size_t size, aclrtMemMallocPolicy policy), (devPtr, size, policy)) \
  X(aclError, aclrtFree, (void* devPtr), (devPtr)) \
  X(aclError, aclrtMallocHost, (void** hostPtr, size_t size), (hostPtr, size)) \
  X(aclError, aclrtFreeHost, (void* hostPtr), (hostPtr)) \
  X(aclError, aclrtMemcpy, (void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind), (dst, destMax, src, count, kind)) \
  X(aclError, aclrtMemcpyAsync, (void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, aclrtStream stream), (dst, destMax, src, count, kind, stream)) \
  X(aclError, aclrtMemset, (void* devPtr, size_t maxCount, int32_t value, size_t count), (devPtr, maxCount, value, count)) \
  X(aclError, aclrtMemsetAsync, (void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream), (devPtr, maxCount, value, count, stream)) \
  X(aclError, aclrtGetMemInfo, (aclrtMemAttr attr, size_t* freeBytes, size_t* totalBytes), (attr, freeBytes, totalBytes)) \
  X(const char*, aclrtGetSocName, (void), ()) \
  X(aclError, aclrtGetVersion, (int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion), (majorVersion, minorVersion, patchVersion)) \
  X(aclError, aclrtGetRunMode, (aclrtRunMode* runMode), (runMode)) \
  X(const char*, aclGetRecentErrMsg, (void), ()) \
  X(size_t, aclDataTypeSize, (aclDataType dataType), (dataType))

// In libnnopbase.so.
#define ASSAY_CANN_META_FUNCTIONS(X) \
  X(aclnnStatus, aclnnInit, (const char* configPath), (configPath)) \
  X(aclnnStatus, aclnnFinalize, (void), ()) \
  X(aclTensor*, aclCreateTensor, (const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride, int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData), (viewDims, viewDimsNum, dataType, stride, offset, format, storageDims, storageDimsNum, tensorData)) \
  X(aclScalar*, aclCreateScalar, (void* value, aclDataType dataType), (value, dataType)) \
  X(aclIntArray*, aclCreateIntArray, (const int64_t* value, uint64_t size), (value, size)) \
  X(aclFloatArray*, aclCreateFloatArray, (const float* value, uint64_t size), (value, size)) \
  X(aclBoolArray*, aclCreateBoolArray, (const bool* value, uint64_t size), (value, size)) \
  X(aclTensorList*, aclCreateTensorList, (const aclTensor* const* value, uint64_t size), (value, size)) \
  X(aclScalarList*, aclCreateScalarList, (const aclScalar* const* value, uint64_t size), (value, size)) \
  X(aclnnStatus, aclDestroyTensor, (const aclTensor* tensor), (tensor)) \
  X(aclnnStatus, aclDestroyScalar, (const aclScalar* scalar), (scalar)) \
  X(aclnnStatus, aclDestroyIntArray, (const aclIntArray* array), (array)) \
  X(aclnnStatus, aclDestroyFloatArray, (const aclFloatArray* array), (array)) \
  X(aclnnStatus, aclDestroyBoolArray, (const aclBoolArray* array), (array)) \
  X(aclnnStatus, aclDestroyTensorList, (const aclTensorList* list), (list)) \
  X(aclnnStatus, aclDestroyScalarList, (const aclScalarList* list), (list)) \
  X(aclnnStatus, aclGetViewShape, (const aclTensor* tensor, int64_t** dims, uint64_t* count), (tensor, dims, count)) \
  X(aclnnStatus, aclGetStorageShape, (const aclTensor* tensor, int64_t** dims, uint64_t* count), (tensor, dims, count)) \
  X(aclnnStatus, aclGetViewStrides, (const aclTensor* tensor, int64_t** strides, uint64_t* count), (tensor, strides, count)) \
  X(aclnnStatus, aclSetAclOpExecutorRepeatable, (aclOpExecutor* executor), (executor)) \
  X(aclnnStatus, aclDestroyAclOpExecutor, (aclOpExecutor* executor), (executor)) \
  X(aclnnStatus, aclSetInputTensorAddr, (aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr), (executor, index, tensor, addr)) \
  X(aclnnStatus, aclSetOutputTensorAddr, (aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr), (executor, index, tensor, addr)) \
  X(aclnnStatus, aclSetTensorAddr, (aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr), (executor, index, tensor, addr))

// A line is OP(X, name, (parameters), (arguments)), without the two parameters that end every
// first phase. X is handed through untouched. Relu and Hardswish do write to their const `out`.
#define ASSAY_CANN_OPERATORS(OP, X) \
  OP(X, Add, (const aclTensor* self, const aclTensor* other, const aclScalar* alpha, aclTensor* out), (self, other, alpha, out)) \
  OP(X, Sub, (const aclTensor* self, const aclTensor* other, const aclScalar* alpha, aclTensor* out), (self, other, alpha, out)) \
  OP(X, Mul, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, Muls, (const aclTensor* self, const aclScalar* other, aclTensor* out), (self, other, out)) \
  OP(X, Div, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, DivMod, (const aclTensor* self, const aclTensor* other, int mode, aclTensor* out), (self, other, mode, out)) \
  OP(X, PowTensorTensor, (const aclTensor* self, const aclTensor* exponent, aclTensor* out), (self, exponent, out)) \
  OP(X, FmodTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, RemainderTensorTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, Maximum, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, Minimum, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, Abs, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Neg, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Exp, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Log, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Sqrt, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Reciprocal, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Floor, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Ceil, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Round, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Sign, (const aclTensor* self, aclTensor* result), (self, result)) \
  OP(X, Erf, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Sin, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Cos, (const aclTensor* input, aclTensor* out), (input, out)) \
  OP(X, Tanh, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, EqTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, GtTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, GeTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, LtTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, LeTensor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, LogicalAnd, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, LogicalOr, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, LogicalXor, (const aclTensor* self, const aclTensor* other, aclTensor* out), (self, other, out)) \
  OP(X, LogicalNot, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, SWhere, (const aclTensor* condition, const aclTensor* self, const aclTensor* other, aclTensor* out), (condition, self, other, out)) \
  OP(X, Clamp, (const aclTensor* self, const aclScalar* clipValueMin, const aclScalar* clipValueMax, aclTensor* out), (self, clipValueMin, clipValueMax, out)) \
  OP(X, Cast, (const aclTensor* self, aclDataType dtype, aclTensor* out), (self, dtype, out)) \
  OP(X, Relu, (const aclTensor* self, const aclTensor* out), (self, out)) \
  OP(X, LeakyRelu, (const aclTensor* self, const aclScalar* negativeSlope, aclTensor* out), (self, negativeSlope, out)) \
  OP(X, Prelu, (const aclTensor* self, const aclTensor* weight, aclTensor* out), (self, weight, out)) \
  OP(X, Sigmoid, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Elu, (const aclTensor* self, const aclScalar* alpha, const aclScalar* scale, const aclScalar* inputScale, aclTensor* out), (self, alpha, scale, inputScale, out)) \
  OP(X, GeluV2, (const aclTensor* x, int64_t approximate, aclTensor* y), (x, approximate, y)) \
  OP(X, Hardsigmoid, (const aclTensor* self, aclTensor* out), (self, out)) \
  OP(X, Hardswish, (const aclTensor* self, const aclTensor* out), (self, out)) \
  OP(X, Softplus, (const aclTensor* self, const aclScalar* beta, const aclScalar* threshold, aclTensor* out), (self, beta, threshold, out)) \
  OP(X, Softmax, (const aclTensor* self, int64_t dim, aclTensor* out), (self, dim, out)) \
  OP(X, LogSoftmax, (const aclTensor* self, int64_t dim, aclTensor* out), (self, dim, out)) \
  OP(X, ReduceSum, (const aclTensor* self, const aclIntArray* dims, bool keepDims, aclDataType dtype, aclTensor* out), (self, dims, keepDims, dtype, out)) \
  OP(X, Mean, (const aclTensor* self, const aclIntArray* dim, bool keepDim, aclDataType dtype, aclTensor* out), (self, dim, keepDim, dtype, out)) \
  OP(X, Amax, (const aclTensor* self, const aclIntArray* dim, bool keepDim, aclTensor* out), (self, dim, keepDim, out)) \
  OP(X, Amin, (const aclTensor* self, const aclIntArray* dim, bool keepDim, aclTensor* out), (self, dim, keepDim, out)) \
  OP(X, ProdDim, (const aclTensor* self, int64_t dim, bool keepDim, aclDataType dtype, aclTensor* out), (self, dim, keepDim, dtype, out)) \
  OP(X, LogSumExp, (const aclTensor* self, const aclIntArray* dim, bool keepDim, aclTensor* out), (self, dim, keepDim, out)) \
  OP(X, ArgMax, (const aclTensor* self, int64_t dim, bool keepdim, aclTensor* out), (self, dim, keepdim, out)) \
  OP(X, ArgMin, (const aclTensor* self, int64_t dim, bool keepdim, aclTensor* out), (self, dim, keepdim, out)) \
  OP(X, Topk, (const aclTensor* self, int64_t k, int64_t dim, bool largest, bool sorted, aclTensor* valuesOut, aclTensor* indicesOut), (self, k, dim, largest, sorted, valuesOut, indicesOut)) \
  OP(X, CumsumV2, (const aclTensor* self, int64_t dim, bool exclusive, bool reverse, aclTensor* out), (self, dim, exclusive, reverse, out)) \
  OP(X, Matmul, (const aclTensor* self, const aclTensor* mat2, aclTensor* out, int8_t cubeMathType), (self, mat2, out, cubeMathType)) \
  OP(X, BatchMatMul, (const aclTensor* self, const aclTensor* mat2, aclTensor* out, int8_t cubeMathType), (self, mat2, out, cubeMathType)) \
  OP(X, Gemm, (const aclTensor* A, const aclTensor* B, const aclTensor* C, float alpha, float beta, int64_t transA, int64_t transB, aclTensor* out, int8_t cubeMathType), (A, B, C, alpha, beta, transA, transB, out, cubeMathType)) \
  OP(X, Convolution, (const aclTensor* input, const aclTensor* weight, const aclTensor* bias, const aclIntArray* stride, const aclIntArray* padding, const aclIntArray* dilation, bool transposed, const aclIntArray* outputPadding, int64_t groups, aclTensor* output, int8_t cubeMathType), (input, weight, bias, stride, padding, dilation, transposed, outputPadding, groups, output, cubeMathType)) \
  OP(X, AvgPool2d, (const aclTensor* self, const aclIntArray* kernelSize, const aclIntArray* strides, const aclIntArray* paddings, bool ceilMode, bool countIncludePad, int64_t divisorOverride, int8_t cubeMathType, aclTensor* out), (self, kernelSize, strides, paddings, ceilMode, countIncludePad, divisorOverride, cubeMathType, out)) \
  OP(X, MaxPool, (const aclTensor* self, const aclIntArray* kernelShape, const aclIntArray* strides, int64_t autoPad, const aclIntArray* pads, const aclIntArray* dilations, int64_t ceilMode, aclTensor* out), (self, kernelShape, strides, autoPad, pads, dilations, ceilMode, out)) \
  OP(X, AdaptiveAvgPool2d, (const aclTensor* self, const aclIntArray* outputSize, aclTensor* out), (self, outputSize, out)) \
  OP(X, BatchNorm, (const aclTensor* input, const aclTensor* weight, const aclTensor* bias, aclTensor* runningMean, aclTensor* runningVar, bool training, double momentum, double eps, aclTensor* output, aclTensor* saveMean, aclTensor* saveInvstd), (input, weight, bias, runningMean, runningVar, training, momentum, eps, output, saveMean, saveInvstd)) \
  OP(X, LayerNorm, (const aclTensor* input, const aclIntArray* normalizedShape, const aclTensor* weightOptional, const aclTensor* biasOptional, double eps, aclTensor* out, aclTensor* meanOutOptional, aclTensor* rstdOutOptional), (input, normalizedShape, weightOptional, biasOptional, eps, out, meanOutOptional, rstdOutOptional)) \
  OP(X, GroupNorm, (const aclTensor* self, const aclTensor* gamma, const aclTensor* beta, int64_t N, int64_t C, int64_t HxW, int64_t group, double eps, aclTensor* out, aclTensor* meanOut, aclTensor* rstdOut), (self, gamma, beta, N, C, HxW, group, eps, out, meanOut, rstdOut)) \
  OP(X, Cat, (const aclTensorList* tensors, int64_t dim, aclTensor* out), (tensors, dim, out)) \
  OP(X, SplitWithSize, (const aclTensor* self, const aclIntArray* splitSize, int64_t dim, aclTensorList* out), (self, splitSize, dim, out)) \
  OP(X, SliceV2, (const aclTensor* self, const aclIntArray* starts, const aclIntArray* ends, const aclIntArray* axes, const aclIntArray* steps, aclTensor* out), (self, starts, ends, axes, steps, out)) \
  OP(X, Flip, (const aclTensor* self, const aclIntArray* dims, aclTensor* out), (self, dims, out)) \
  OP(X, Permute, (const aclTensor* self, const aclIntArray* dims, aclTensor* out), (self, dims, out)) \
  OP(X, Expand, (const aclTensor* self, const aclIntArray* size, aclTensor* out), (self, size, out)) \
  OP(X, Repeat, (const aclTensor* self, const aclIntArray* repeats, aclTensor* out), (self, repeats, out)) \
  OP(X, GatherV2, (const aclTensor* self, int64_t dim, const aclTensor* index, aclTensor* out), (self, dim, index, out)) \
  OP(X, Gather, (const aclTensor* self, int64_t dim, const aclTensor* index, aclTensor* out), (self, dim, index, out)) \
  OP(X, GatherNd, (const aclTensor* self, const aclTensor* indices, bool negativeIndexSupport, aclTensor* out), (self, indices, negativeIndexSupport, out)) \
  OP(X, Scatter, (const aclTensor* self, int64_t dim, const aclTensor* index, const aclTensor* src, int64_t reduce, aclTensor* out), (self, dim, index, src, reduce, out)) \
  OP(X, ScatterNd, (const aclTensor* data, const aclTensor* indices, const aclTensor* updates, aclTensor* out), (data, indices, updates, out)) \
  OP(X, ConstantPadNd, (const aclTensor* self, const aclIntArray* pad, const aclScalar* value, aclTensor* out), (self, pad, value, out)) \
  OP(X, ReflectionPad2d, (const aclTensor* self, const aclIntArray* padding, aclTensor* out), (self, padding, out)) \
  OP(X, ReplicationPad2d, (const aclTensor* self, const aclIntArray* padding, aclTensor* out), (self, padding, out)) \
  OP(X, Tril, (const aclTensor* self, int64_t diagonal, aclTensor* out), (self, diagonal, out)) \
  OP(X, Triu, (const aclTensor* self, int64_t diagonal, aclTensor* out), (self, diagonal, out)) \
  OP(X, Arange, (const aclScalar* start, const aclScalar* end, const aclScalar* step, aclTensor* out), (start, end, step, out)) \
  OP(X, UpsampleNearest2d, (const aclTensor* self, const aclIntArray* outputSize, aclTensor* out), (self, outputSize, out)) \
  OP(X, UpsampleBilinear2d, (const aclTensor* self, const aclIntArray* outputSize, bool alignCorners, double scalesH, double scalesW, aclTensor* out), (self, outputSize, alignCorners, scalesH, scalesW, out)) \
  OP(X, InplaceCopy, (aclTensor* selfRef, const aclTensor* src), (selfRef, src)) \
  OP(X, InplaceFillScalar, (aclTensor* selfRef, const aclScalar* value), (selfRef, value))

#define ASSAY_CANN_UNPARENTHESIZE(...) __VA_ARGS__
#define ASSAY_CANN_FIRST_PHASE(X, name, parameters, arguments) \
  X(aclnnStatus, aclnn##name##GetWorkspaceSize, \
    (ASSAY_CANN_UNPARENTHESIZE parameters, uint64_t* workspaceSize, aclOpExecutor** executor), \
    (ASSAY_CANN_UNPARENTHESIZE arguments, workspaceSize, executor))
#define ASSAY_CANN_SECOND_PHASE(X, name, parameters, arguments) \
  X(aclnnStatus, aclnn##name, \
    (void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream), \
    (workspace, workspaceSize, executor, stream))

// In libopapi.so, or spread over libopapi_*.so: two functions for each operator.
#define ASSAY_CANN_OPERATOR_FUNCTIONS(X) \
  ASSAY_CANN_OPERATORS(ASSAY_CANN_FIRST_PHASE, X) ASSAY_CANN_OPERATORS(ASSAY_CANN_SECOND_PHASE, X)

#define ASSAY_CANN_FUNCTIONS(X) ASSAY_CANN_RUNTIME_FUNCTIONS(X) ASSAY_CANN_META_FUNCTIONS(X) ASSAY_CANN_OPERATOR_FUNCTIONS(X)

// clang-format on

#endif  // ASSAY_BACKENDS_ASCEND_CANN_FUNCTIONS_H_
