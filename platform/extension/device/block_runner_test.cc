#include "assay/device/block_runner.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/device/format.h"

namespace assay::internal {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Role = KernelBuffer::Role;

// A kernel of four blocks, with the input {0, 1, ..., 7}, an output like it, a workspace of 16
// bytes and one float of tiling data.
class BlockRunnerTest : public ::testing::Test {
 protected:
  struct Block {
    int first() const { return 2 * index; }
    void Copy() const { std::copy_n(x + first(), 2, y + first()); }

    int index;
    float* x;
    float* y;
    float* workspace;
    float* tiling;
  };

  void Run(const std::function<void(const Block&)>& body) {
    const KernelBuffer buffers[] = {
        {Role::kInput, 0, DType::kFloat32, {8}, Format::kND, true, x.mutable_data()},
        {Role::kOutput, 0, DType::kFloat32, {8}, Format::kND, false, y.mutable_data()},
        {Role::kWorkspace, 0, DType::kUint8, {16}, Format::kND, false, workspace},
        {Role::kTilingData, 0, DType::kUint8, {4}, Format::kND, false, &tiling}};
    RunBlocks(buffers, 4, [&](const BlockRun& run) {
      const auto at = [&](int buffer) { return static_cast<float*>(run.addresses[buffer]); };
      body({run.index, at(0), at(1), at(2), at(3)});
    });
  }

  // Every block copies its share, and block 2 then makes the mistake.
  std::string ReportOf(const std::function<void(const Block&)>& mistake) {
    return MessageOf(ErrorKind::kBackendFailure, [&] {
      Run([&](const Block& block) {
        block.Copy();
        if (block.index == 2) mistake(block);
      });
    });
  }

  Tensor x = Tensor::FromDoubles(DType::kFloat32, {8}, {0, 1, 2, 3, 4, 5, 6, 7});
  Tensor y = Tensor(DType::kFloat32, {8});
  float workspace[4] = {};
  float tiling = 10;
};

TEST_F(BlockRunnerTest, ABlockMayReadWhatItHasWritten) {
  Run([](const Block& b) {
    b.workspace[b.index] = *b.tiling;
    b.Copy();
    for (const int i : {b.first(), b.first() + 1}) b.y[i] *= b.workspace[b.index];
  });
  EXPECT_THAT(y.ToDoubles(), ElementsAre(0, 10, 20, 30, 40, 50, 60, 70));
}

TEST_F(BlockRunnerTest, NamesTheBlockThatWritesWhereItMayNot) {
  EXPECT_EQ(ReportOf([](const Block& b) { b.y[8] = 0; }),
            "block 2 wrote up to 4 bytes past the end of output 0, which has 32 bytes");
  EXPECT_THAT(ReportOf([](const Block& b) { b.y[-3] = 0; }),
              HasSubstr("block 2 wrote up to 12 bytes before the start of output 0"));
  EXPECT_THAT(ReportOf([](const Block& b) { b.workspace[10'000] = 0; }),
              HasSubstr("block 2 wrote up to 39988 bytes past the end of workspace 0"));
  EXPECT_EQ(ReportOf([](const Block& b) { b.x[7] = 0; }), "block 2 wrote to input 0, at [7]");
  EXPECT_THAT(ReportOf([](const Block& b) { b.x[8] = 0; }), HasSubstr("past the end of input 0"));
  EXPECT_THAT(ReportOf([](const Block& b) { *b.tiling = 0; }),
              HasSubstr("block 2 wrote to the tiling data"));
  EXPECT_EQ(x.GetDouble(7), 7);
}

TEST_F(BlockRunnerTest, SeesACopyFromBeyondOneBufferToBeyondAnother) {
  EXPECT_THAT(ReportOf([](const Block& b) { b.y[8] = b.x[8]; }), HasSubstr("end of output 0"));
  EXPECT_THAT(ReportOf([](const Block& b) { b.workspace[4] = b.x[8]; }),
              HasSubstr("end of workspace 0"));
  EXPECT_THAT(ReportOf([](const Block& b) { b.y[8] = b.workspace[4]; }),
              HasSubstr("end of output 0"));
}

TEST_F(BlockRunnerTest, TwoBlocksMayNotWriteOneElementEvenAlike) {
  EXPECT_EQ(ReportOf([](const Block& b) { b.y[1] = b.x[1]; }),
            "block 2 wrote 1 element of output 0 that block 0 also wrote, from [1]");
  EXPECT_ERROR(Run([](const Block& b) {
                 b.workspace[0] = 1;
                 b.Copy();
               }),
               kBackendFailure,
               "block 1 wrote 4 bytes of workspace 0 that block 0 also wrote, from offset 0");
}

TEST_F(BlockRunnerTest, NamesTheBlockNextToAGap) {
  const auto without = [&](int low, int high) {
    return MessageOf(ErrorKind::kBackendFailure, [&] {
      Run([&](const Block& b) {
        if (b.index < low || b.index > high) b.Copy();
      });
    });
  };
  EXPECT_EQ(without(2, 2),
            "no block wrote 2 elements of output 0, from [4]; block 1 stopped at [3]");
  EXPECT_THAT(without(0, 2), HasSubstr("from [0]; block 3, the last, started at [6]"));
  EXPECT_THAT(without(0, 3), HasSubstr("8 elements of output 0, from [0]; blocks 0 to 3 wrote"));
}

TEST_F(BlockRunnerTest, SaysWhichUndefinedMemoryAResultDependsOn) {
  EXPECT_EQ(ReportOf([](const Block& b) { b.y[5] = b.x[8]; }),
            "what block 2 wrote to output 0 at [5] depends on memory outside input 0");
  EXPECT_THAT(ReportOf([](const Block& b) { b.y[4] += b.workspace[0]; }),
              HasSubstr("at [4] depends on a part of workspace 0 that the block has not written"));
  // Block 0 has written that element, but on a device it need not have run yet.
  EXPECT_THAT(ReportOf([](const Block& b) { b.y[4] = std::fmax(b.y[4], b.y[0]); }),
              HasSubstr("depends on a part of output 0 that the block has not written"));
  float calls = 0;
  EXPECT_THAT(ReportOf([&](const Block& b) { b.y[4] = ++calls; }),
              HasSubstr("changes when the block runs again on the same memory"));
}

TEST(BlockRunner, UndefinedMemoryWinsAMaximumAndAMinimumOfEveryType) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64,
                            DType::kInt8, DType::kUint8, DType::kInt32, DType::kUint32}) {
    for (const bool largest : {false, true}) {
      Tensor x = Tensor::FromDoubles(
          dtype, {1}, {largest || !(IsFloat(dtype) || IsSignedInteger(dtype)) ? 100.0 : -100});
      Tensor y(dtype, {1});
      const KernelBuffer buffers[] = {
          {Role::kInput, 0, dtype, {1}, Format::kND, true, x.mutable_data()},
          {Role::kOutput, 0, dtype, {1}, Format::kND, false, y.mutable_data()}};
      const auto block = [&](const BlockRun& run) {
        const Tensor in(dtype, {2}, {std::shared_ptr<void>(), run.addresses[0]});
        Tensor out(dtype, {1}, {std::shared_ptr<void>(), run.addresses[1]});
        out.SetDouble(0, largest ? std::fmax(in.GetDouble(0), in.GetDouble(1))
                                 : std::fmin(in.GetDouble(0), in.GetDouble(1)));
      };
      SCOPED_TRACE(StrCat(dtype, largest ? " maximum" : " minimum"));
      EXPECT_ERROR(RunBlocks(buffers, 1, block), kBackendFailure, "memory outside input 0");
    }
  }
}

TEST_F(BlockRunnerTest, WhatABlockThrowsIsItsFailure) {
  EXPECT_EQ(ReportOf([](const Block&) { throw InvalidInput("no luck"); }),
            "block 2 failed: no luck");
}

// One block maps each stored element of a float32[1,3,1,1] in NC1HWC0, or only the first `count`.
std::string ReportOnPadding(const Tensor& stored, bool input_zero, bool output_zero, int count,
                            float (*function)(const float* x, int i)) {
  Tensor x = stored;
  Tensor y = stored.Clone();
  const Dims dims = {1, 3, 1, 1};
  const KernelBuffer buffers[] = {
      {Role::kInput, 0, DType::kFloat32, dims, Format::kNC1HWC0, input_zero, x.mutable_data()},
      {Role::kOutput, 0, DType::kFloat32, dims, Format::kNC1HWC0, output_zero, y.mutable_data()}};
  return MessageOf(ErrorKind::kBackendFailure, [&] {
    RunBlocks(buffers, 1, [&](const BlockRun& run) {
      for (int i = 0; i < count; ++i)
        static_cast<float*>(run.addresses[1])[i] =
            function(static_cast<float*>(run.addresses[0]), i);
    });
  });
}

TEST(BlockRunner, HoldsAKernelToWhatItDeclaresOfPadding) {
  Tensor x =
      ToFormat(Tensor::FromDoubles(DType::kFloat32, {1, 3, 1, 1}, {1, 2, 3}), Format::kNC1HWC0);
  const auto negate = [](const float* in, int i) { return -in[i]; };
  const auto add_one = [](const float* in, int i) { return in[i] + 1; };
  const auto add_last = [](const float* in, int i) { return in[i] + in[15]; };
  EXPECT_EQ(ReportOnPadding(x, true, true, 16, negate), "NO ERROR");
  EXPECT_EQ(ReportOnPadding(x, true, false, 3, add_last), "NO ERROR");
  EXPECT_EQ(ReportOnPadding(x, false, false, 16, add_one), "NO ERROR");
  EXPECT_EQ(
      ReportOnPadding(x, true, true, 16, add_one),
      "block 0 wrote 1 to the padding of output 0, which is declared to be zero, at [0,0,0,0,3]");
  EXPECT_THAT(ReportOnPadding(x, true, true, 3, negate),
              HasSubstr("no block wrote 13 elements of the padding of output 0"));
  for (const auto& [output_zero, function] : {std::pair(true, +negate), {false, +add_last}}) {
    EXPECT_THAT(ReportOnPadding(x, false, output_zero, 16, function),
                HasSubstr("or on its padding, which it is declared to ignore"));
  }
  x.SetDouble(9, 5);
  EXPECT_THAT(ReportOnPadding(x, true, false, 16, negate),
              HasSubstr("zeros in the padding of input 0, but was given 5 at [0,0,0,0,9]"));
}

// The output has bytes, and the blocks write the very values with which the runner fills it.
TEST(BlockRunner, AgreesWithACountOfTheWritersOfEachElement) {
  std::map<std::string, int> outcomes;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Rng rng(seed);
    const auto size = static_cast<int>(rng.Int(1, seed % 10 == 0 ? 10'000 : 12));
    const auto count = static_cast<int>(rng.Int(1, 5));
    const std::vector<int> fills = {0xff, 0xfd, 0};
    std::vector<int64_t> values(size + 2);
    for (int64_t& value : values) value = fills[rng.Int(0, 2)];
    std::vector<std::vector<int>> writes(count);
    for (int i = 0; i < size; ++i) writes[rng.Int(0, count - 1)].push_back(i);
    std::vector<int>& changed = writes[rng.Int(0, count - 1)];
    const int64_t change = rng.Int(0, 3);
    if (change == 0 && !changed.empty()) changed.pop_back();
    if (change == 1 || change == 2) changed.push_back(static_cast<int>(rng.Int(-1, size)));

    std::string kind = "NO ERROR";
    std::string culprit;
    std::map<int, int> writer;
    for (int block = 0; block < count && culprit.empty(); ++block) {
      for (const int i : writes[block]) {
        const bool outside = i < 0 || i >= size;
        if (!outside && writer.emplace(i, block).first->second == block) continue;
        kind = outside ? "wrote up to" : "also wrote";
        culprit = StrCat("block ", block, " wrote");
      }
    }
    if (culprit.empty() && std::ssize(writer) < size) kind = "no block wrote 1 element";

    Tensor y(DType::kUint8, {size});
    const KernelBuffer buffer{Role::kOutput, 0,     DType::kUint8,   {size},
                              Format::kND,   false, y.mutable_data()};
    const std::string report = MessageOf(ErrorKind::kBackendFailure, [&] {
      RunBlocks({&buffer, 1}, count, [&](const BlockRun& run) {
        for (const int i : writes[run.index])
          static_cast<uint8_t*>(run.addresses[0])[i] = static_cast<uint8_t>(values[i + 1]);
      });
    });
    ASSERT_THAT(report, AllOf(HasSubstr(kind), HasSubstr(culprit))) << "seed " << seed;
    if (kind == "NO ERROR") {
      ASSERT_EQ(y.ToInts(), std::vector(values.begin() + 1, values.end() - 1)) << "seed " << seed;
    }
    ++outcomes[kind];
  }
  EXPECT_EQ(outcomes.size(), 4);
}

}  // namespace
}  // namespace assay::internal
