/* A backend in plain C11 that runs one elementwise operator on float32. It needs only two headers:
 *
 *   cc -std=c11 -shared -fPIC -I PREFIX/include plain_backend.c -o plain.so
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "assay/plugin/abi.h"

enum { kAbs, kNeg, kRelu, kAdd, kSub, kMul, kDiv, kNumOps };
static const char* const kOps[kNumOps] = {"Abs", "Neg", "Relu", "Add", "Sub", "Mul", "Div"};

static float Compute(ptrdiff_t op, float a, float b) {
  const float results[kNumOps] = {a < 0 ? -a : a, -a, a < 0 ? 0 : a, a + b, a - b, a * b, a / b};
  return results[op];
}

static AssayString Text(const char* text) { return (AssayString){text, strlen(text)}; }

static int Same(AssayString a, AssayString b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* ---- As much protobuf as it takes. The field numbers are those of onnx.proto. ---- */

enum { kModelGraph = 7, kGraphNode = 1, kGraphWeight = 5, kGraphInput = 11, kGraphOutput = 12 };
enum { kNodeInput = 1, kNodeOutput = 2, kNodeOp = 4, kNodeAttribute = 5, kNodeDomain = 7 };
enum { kValueName = 1 };

static uint64_t ReadVarint(AssayString* rest) {
  uint64_t number = 0;
  for (int shift = 0; rest->size > 0 && shift < 64; shift += 7) {
    const unsigned char byte = (unsigned char)*rest->data++;
    --rest->size;
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return number;
}

/* The nth string or message with this field number. Its data is null if there is none. */
static AssayString Field(AssayString message, uint64_t number, size_t nth) {
  while (message.size > 0) {
    const uint64_t key = ReadVarint(&message);
    const uint64_t wire_type = key & 7;
    uint64_t size = wire_type == 1 ? 8 : wire_type == 5 ? 4 : ReadVarint(&message);
    if (wire_type == 0) size = 0;
    if (size > message.size) break;
    if (key == (number << 3 | 2) && nth-- == 0) return (AssayString){message.data, size};
    message = (AssayString){message.data + size, message.size - size};
  }
  return (AssayString){NULL, 0};
}

/* Whether a node's inputs, or its outputs, are just the graph's. */
static int SamePorts(AssayString node, uint64_t ports, AssayString graph, uint64_t values) {
  for (size_t i = 0; Field(node, ports, i).data || Field(graph, values, i).data; ++i) {
    if (!Same(Field(node, ports, i), Field(Field(graph, values, i), kValueName, 0))) return 0;
  }
  return 1;
}

/* ---- The backend ---- */

static AssayStatus Compile(const AssayCall* call, AssayCompileArgs* args) {
  const AssayString graph = Field(args->model->bytes, kModelGraph, 0);
  if (!graph.data) return call->fail(call, ASSAY_INVALID_INPUT, Text("not an ONNX model"));
  const AssayString node = Field(graph, kGraphNode, 0);
  if (!node.data || Field(graph, kGraphNode, 1).data || Field(graph, kGraphWeight, 0).data ||
      !SamePorts(node, kNodeInput, graph, kGraphInput) ||
      !SamePorts(node, kNodeOutput, graph, kGraphOutput)) {
    return call->fail(call, ASSAY_UNSUPPORTED, Text("a graph that is more than one node"));
  }
  const AssayString op = Field(node, kNodeOp, 0);
  const int plain = Field(node, kNodeDomain, 0).size == 0 && !Field(node, kNodeAttribute, 0).data;
  for (int i = 0; plain && i < kNumOps; ++i) {
    if (!Same(op, Text(kOps[i]))) continue;
    args->executable = (void*)&kOps[i]; /* The model's bytes last only for this call. */
    return ASSAY_OK;
  }
  char why[100];
  snprintf(why, sizeof why, "operator %.*s", (int)op.size, op.data ? op.data : "");
  return call->fail(call, ASSAY_UNSUPPORTED, Text(why));
}

/* Null unless the value is a tensor of float32. */
static const DLTensor* Floats(const AssayValue* value) {
  if (value->kind != ASSAY_VALUE_TENSOR) return NULL;
  const DLTensor* tensor = &value->tensors[0]->dl_tensor;
  return tensor->dtype.code == kDLFloat && tensor->dtype.bits == 32 ? tensor : NULL;
}

static float Element(const DLTensor* tensor, size_t i) {
  return ((const float*)((const char*)tensor->data + tensor->byte_offset))[i];
}

static AssayStatus Run(const AssayCall* call, void* executable, AssayValues inputs) {
  const ptrdiff_t op = (const char* const*)executable - kOps;
  if (inputs.size != (op < kAdd ? 1 : 2))
    return call->fail(call, ASSAY_INVALID_INPUT, Text("the wrong number of inputs"));
  const DLTensor* a = Floats(inputs.items[0]);
  const DLTensor* b = Floats(inputs.items[inputs.size - 1]);
  if (!a || !b) return call->fail(call, ASSAY_UNSUPPORTED, Text("a type other than float32"));
  size_t count = 1;
  int same_shape = a->ndim == b->ndim;
  for (int axis = 0; same_shape && axis < a->ndim; ++axis) {
    same_shape = a->shape[axis] == b->shape[axis];
    count *= (size_t)a->shape[axis];
  }
  if (!same_shape) return call->fail(call, ASSAY_UNSUPPORTED, Text("broadcasting"));

  float* data = malloc((count + 1) * sizeof(float));
  if (!data) return call->fail(call, ASSAY_UNAVAILABLE, Text("out of memory"));
  for (size_t i = 0; i < count; ++i) data[i] = Compute(op, Element(a, i), Element(b, i));
  /* Without a deleter the tensor is only lent, and Assay copies it. */
  DLManagedTensorVersioned result = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                     .dl_tensor = {data, a->device, a->ndim, a->dtype, a->shape}};
  DLManagedTensorVersioned* slot = &result;
  AssayValue value = {sizeof value, ASSAY_VALUE_TENSOR, &slot, 1};
  const AssayStatus status = call->return_value(call, &value);
  free(data);
  return status;
}

static void Destroy(void* executable) { (void)executable; }

const AssayPlugin* AssayGetPlugin(void) {
  static const AssayBackend kTable = {sizeof kTable, Compile, Run, Destroy};
  static const AssayComponent kPlain = {sizeof kPlain, ASSAY_BACKEND, "plain",
                                        "One elementwise operator, in C", .table = &kTable};
  static const AssayComponent* const kComponents[] = {&kPlain};
  static const AssayPlugin kPlugin = {sizeof kPlugin, ASSAY_ABI_VERSION, kComponents, 1};
  return &kPlugin;
}
