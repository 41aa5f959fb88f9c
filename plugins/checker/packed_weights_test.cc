// The oracle unpacks a large constant weight of MatMulNBits by itself. As an input, the same weight
// goes through the operator's function body.
#include <gtest/gtest.h>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/checker/simulated_backend.h"

namespace assay {
namespace {

struct PackedProduct {
  PackedProduct(DType dtype, int64_t bits, int64_t block, bool has_zeros_and_bias) {
    // The last block is not full, the blocks are odd in number, and so are the columns.
    const int64_t blocks = 1024 / block + 1;
    const int64_t rows = 1024 + 5;
    const int64_t columns = 2048 / bits + 3;
    inputs = {UniformTensor(dtype, {1, 2, rows}), Bytes({columns, blocks, block * bits / 8}),
              UniformTensor(dtype, {columns, blocks}, -0.01, 0.01)};
    Node node{.op = "MatMulNBits",
              .inputs = {"a", "b", "scales"},
              .outputs = {"y"},
              .attributes = {{"K", rows}, {"N", columns}, {"bits", bits}, {"block_size", block}},
              .domain = "com.microsoft",
              .opset = 1};
    by_body = {.inputs = node.inputs, .outputs = {"y"}};
    if (has_zeros_and_bias) {
      node.inputs.insert(node.inputs.end(), {"zeros", "", "bias"});
      by_body.constants = {{"zeros", Bytes({columns, (blocks * bits + 7) / 8})},
                           {"bias", UniformTensor(dtype, {columns})}};
    }
    by_body.nodes = {node};
    unpacked = by_body;
    unpacked.inputs = {"a"};
    unpacked.constants.insert({{"b", inputs[1].tensor()}, {"scales", inputs[2].tensor()}});
  }

  static Tensor Bytes(const Dims& dims) {
    Rng rng(NumElements(dims));
    Tensor tensor(DType::kUint8, dims);
    for (uint8_t& byte : tensor.mutable_elements<uint8_t>()) byte = rng.Int(0, 255);
    return tensor;
  }

  Verdict::Kind Judge(const std::vector<Value>& answer) const {
    return JudgeAnswer(unpacked, {inputs[0]}, answer).kind;
  }

  std::vector<Value> inputs;
  Graph by_body;
  Graph unpacked;
};

TEST(PackedWeights, GiveWhatTheFunctionBodyDoes) {
  for (const auto& [bits, block] : {std::pair(2, 128), {4, 32}, {8, 16}}) {
    for (const bool has_zeros_and_bias : {false, true}) {
      const PackedProduct product(DType::kFloat16, bits, block, has_zeros_and_bias);
      EXPECT_TRUE(reference::Evaluate(product.unpacked, {product.inputs.data(), 1}) ==
                  reference::Evaluate(product.by_body, product.inputs))
          << bits << " bits, " << has_zeros_and_bias;
    }
  }
}

TEST(PackedWeights, MayBeRoundedButNotMisread) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32}) {
    SCOPED_TRACE(StrCat(dtype));
    PackedProduct product(dtype, 4, 32, /*has_zeros_and_bias=*/true);
    for (const bool rounds : {false, true}) {
      const SimulatedBackend backend{.rounds = rounds};
      EXPECT_EQ(product.Judge(backend.Run(product.by_body, product.inputs)), Verdict::kPass);
    }
    Tensor zeros = product.by_body.constants.at("zeros").Clone();
    zeros.mutable_elements<uint8_t>()[40] ^= 0x88;
    product.by_body.constants["zeros"] = zeros;
    EXPECT_EQ(product.Judge(reference::Evaluate(product.by_body, product.inputs)), Verdict::kFail);
  }
}

}  // namespace
}  // namespace assay
