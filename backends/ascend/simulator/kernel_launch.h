// The simulator's export that launches a custom kernel, in C11. CANN has no such function, because
// a device cannot run the host's code. Call it through queue_kernel.h.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_KERNEL_LAUNCH_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_KERNEL_LAUNCH_H_

#include <stddef.h>
#include <stdint.h>

#include "assay/backends/ascend/cann/types.h"

// NOLINTBEGIN: the language is C.

// These are the fields of a KernelBuffer, with the numbers of its enumerators.
typedef struct AssaySimKernelBuffer {
  int32_t role;
  int32_t index;
  int32_t dtype;
  int32_t format;
  int32_t zero_padding;
  const int64_t* dims;
  size_t rank;
  void* address;
} AssaySimKernelBuffer;

typedef struct AssaySimKernel {
  const AssaySimKernelBuffer* buffers;
  size_t num_buffers;
  const void* self;
  // The launch calls this for a state that outlasts it, which the next two functions get.
  void* (*keep)(const void* self);
  // It gets an address for each buffer, and returns null or the reason why it failed.
  const char* (*run_block)(void* kept, int32_t index, int32_t is_repeat, void* const* addresses);
  // This is called once, when no more blocks will run.
  void (*release)(void* kept);
} AssaySimKernel;

#ifdef __cplusplus
extern "C" {
#endif

// A mistake of the kernel fails the synchronisation that runs it.
aclError assaySimLaunchKernelAsync(const char* name, int32_t blocks, const AssaySimKernel* kernel,
                                   aclrtStream stream);

#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_KERNEL_LAUNCH_H_
