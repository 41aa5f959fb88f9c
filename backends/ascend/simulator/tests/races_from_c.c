// A plain C program sees each race, whichever way it then synchronises. One stream computes
// t = relu(x), and another y = relu(t).
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_relu.h"
#include "assay/backends/ascend/simulator/control.h"

#define CHECK(condition)                                          \
  do {                                                            \
    if (!(condition)) {                                           \
      fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
      exit(1);                                                    \
    }                                                             \
  } while (0)
#define OK(call) CHECK((call) == ACL_SUCCESS)

enum Mistake { kNone, kReadsTooEarly, kOverwritesTooEarly, kMistakes };
enum Ending { kFirstThenSecond, kSecondThenFirst, kWholeDevice, kDestroy, kEndings };
enum { kX, kT, kY, kTensors };

static void Relu(aclTensor* from, aclTensor* to, aclrtStream stream) {
  uint64_t bytes = 0;
  aclOpExecutor* executor = NULL;
  OK(aclnnReluGetWorkspaceSize(from, to, &bytes, &executor));
  OK(aclnnRelu(NULL, bytes, executor, stream));
}

// Destroys both streams, and returns how many calls failed.
static int End(enum Ending ending, aclrtStream first, aclrtStream second) {
  int failures = 0;
  if (ending == kWholeDevice) failures += aclrtSynchronizeDevice() != ACL_SUCCESS;
  if (ending == kFirstThenSecond || ending == kSecondThenFirst) {
    failures += aclrtSynchronizeStream(ending == kFirstThenSecond ? first : second) != ACL_SUCCESS;
    failures += aclrtSynchronizeStream(ending == kFirstThenSecond ? second : first) != ACL_SUCCESS;
  }
  failures += aclrtDestroyStream(first) != ACL_SUCCESS;
  failures += aclrtDestroyStream(second) != ACL_SUCCESS;
  return failures;
}

static void Run(enum Mistake mistake, enum Ending ending) {
  static const char* const kReports[] = {
      "",
      "aclnnRelu: race: aclnnRelu (task 1 of stream 2) reads self, and aclnnRelu (task 1 of "
      "stream 1) writes out, at the same bytes of a block of 16 bytes. Missing: "
      "aclrtStreamWaitEvent on stream 2, for an event recorded on stream 1 after its task 1\n",
      "aclnnRelu: race: aclnnRelu (task 2 of stream 1) writes out, and aclnnRelu (task 1 of "
      "stream 2) reads self, at the same bytes of a block of 16 bytes. Missing: "
      "aclrtStreamWaitEvent on stream 1, for an event recorded on stream 2 after its task 1\n",
  };
  const int64_t length = 4;
  float values[] = {1, -2, 3, -4};
  void* memory[kTensors];
  aclTensor* tensors[kTensors];
  aclrtStream first = NULL;
  aclrtStream second = NULL;
  aclrtEvent written = NULL;
  OK(aclrtSetDevice(0));
  OK(aclrtCreateStream(&first));
  OK(aclrtCreateStream(&second));
  OK(aclrtCreateEvent(&written));
  for (int i = 0; i < kTensors; ++i) {
    OK(aclrtMalloc(&memory[i], sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST));
    tensors[i] = aclCreateTensor(&length, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, memory[i]);
  }
  OK(aclrtMemcpy(memory[kX], sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE));

  Relu(tensors[kX], tensors[kT], first);
  OK(aclrtRecordEvent(written, first));
  if (mistake != kReadsTooEarly) OK(aclrtStreamWaitEvent(second, written));
  Relu(tensors[kT], tensors[kY], second);
  if (mistake == kOverwritesTooEarly) Relu(tensors[kX], tensors[kT], first);
  CHECK(End(ending, first, second) == (mistake != kNone));
  CHECK(strcmp(assaySimListMisuse(NULL), kReports[mistake]) == 0);
  assaySimClearMisuse(NULL);

  OK(aclrtMemcpy(values, sizeof(values), memory[kY], sizeof(values), ACL_MEMCPY_DEVICE_TO_HOST));
  CHECK(mistake != kNone || (values[0] == 1 && values[1] == 0));
  for (int i = 0; i < kTensors; ++i) {
    OK(aclDestroyTensor(tensors[i]));
    OK(aclrtFree(memory[i]));
  }
  OK(aclrtDestroyEvent(written));
  OK(aclrtResetDevice(0));
}

int main(void) {
  OK(aclInit(NULL));
  for (int mistake = 0; mistake < kMistakes; ++mistake) {
    for (int ending = 0; ending < kEndings; ++ending) Run(mistake, ending);
  }
  OK(aclFinalize());
  return 0;
}
