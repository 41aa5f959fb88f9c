// Computes relu(x * w + b) with AscendCL and aclnn. Nothing here knows of the simulator: the same
// file builds against CANN.
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_relu.h"

#define CHECK(call) Check(call, #call)

static void Check(int status, const char* call) {
  if (status == ACL_SUCCESS) return;
  const char* message = aclGetRecentErrMsg();
  fprintf(stderr, "%s gave %d\n%s\n", call, status, message ? message : "");
  exit(EXIT_FAILURE);
}

typedef struct {
  void* memory;
  aclTensor* tensor;
} Matrix;

// Without values, the contents are undefined.
static Matrix NewMatrix(int64_t rows, int64_t columns, const float* values) {
  const int64_t dims[] = {rows, columns};
  const int64_t strides[] = {columns, 1};
  const size_t bytes = rows * columns * sizeof(float);
  Matrix matrix;
  CHECK(aclrtMalloc(&matrix.memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  if (values) CHECK(aclrtMemcpy(matrix.memory, bytes, values, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  matrix.tensor =
      aclCreateTensor(dims, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, dims, 2, matrix.memory);
  return matrix;
}

// Null if none is needed: aclrtMalloc refuses a size of 0.
static void* NewWorkspace(uint64_t bytes) {
  void* workspace = NULL;
  if (bytes > 0) CHECK(aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return workspace;
}

int main(void) {
  aclrtStream stream;
  CHECK(aclInit(NULL));
  CHECK(aclrtSetDevice(0));
  CHECK(aclrtCreateStream(&stream));

  const Matrix x = NewMatrix(2, 3, (const float[]){1, 2, 3, 4, 5, 6});
  const Matrix w = NewMatrix(3, 2, (const float[]){1, -1, 0, 2, 1, -2});
  const Matrix b = NewMatrix(1, 2, (const float[]){0.5f, 4});
  const Matrix product = NewMatrix(2, 2, NULL);
  const Matrix sum = NewMatrix(2, 2, NULL);
  const Matrix y = NewMatrix(2, 2, NULL);
  float one = 1;
  aclScalar* alpha = aclCreateScalar(&one, ACL_FLOAT);

  uint64_t bytes;
  aclOpExecutor* executor;
  void* workspaces[3];
  CHECK(aclnnMatmulGetWorkspaceSize(x.tensor, w.tensor, product.tensor, 0, &bytes, &executor));
  workspaces[0] = NewWorkspace(bytes);
  CHECK(aclnnMatmul(workspaces[0], bytes, executor, stream));
  CHECK(aclnnAddGetWorkspaceSize(product.tensor, b.tensor, alpha, sum.tensor, &bytes, &executor));
  workspaces[1] = NewWorkspace(bytes);
  CHECK(aclnnAdd(workspaces[1], bytes, executor, stream));
  CHECK(aclnnReluGetWorkspaceSize(sum.tensor, y.tensor, &bytes, &executor));
  workspaces[2] = NewWorkspace(bytes);
  CHECK(aclnnRelu(workspaces[2], bytes, executor, stream));

  // Without this line, the copy below finds nothing but NaN.
  CHECK(aclrtSynchronizeStream(stream));
  float got[4];
  CHECK(aclrtMemcpy(got, sizeof(got), y.memory, sizeof(got), ACL_MEMCPY_DEVICE_TO_HOST));
  printf("%s computed %g %g %g %g\n", aclrtGetSocName(), got[0], got[1], got[2], got[3]);

  const Matrix matrices[] = {x, w, b, product, sum, y};
  for (int i = 0; i < 6; ++i) {
    CHECK(aclDestroyTensor(matrices[i].tensor));
    CHECK(aclrtFree(matrices[i].memory));
  }
  for (int i = 0; i < 3; ++i) {
    if (workspaces[i]) CHECK(aclrtFree(workspaces[i]));
  }
  CHECK(aclDestroyScalar(alpha));
  CHECK(aclrtDestroyStream(stream));
  CHECK(aclrtResetDevice(0));
  // On the simulator this fails if anything has leaked.
  CHECK(aclFinalize());
  const int right = got[0] == 4.5f && got[1] == 1 && got[2] == 10.5f && got[3] == 0;
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
