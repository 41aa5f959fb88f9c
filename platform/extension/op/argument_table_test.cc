#include "assay/op/argument_table.h"

#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/op/contexts.h"

namespace assay {
namespace {

using enum ParamKind;
using List = std::vector<std::optional<Argument>>;

// It can be told from any other by its size.
Argument Tagged(int64_t tag) { return Type::Of(DType::kInt8, {tag}); }

TEST(ArgumentTable, WithoutADynamicParameterSlotsAreFixed) {
  ArgumentTable table({kOptional, kRequired, kOptional});
  EXPECT_EQ(table.num_required(), 1);
  EXPECT_EQ(table.num_non_dynamic(), 3);
  EXPECT_EQ(table.used(), 3);
  EXPECT_EQ(table.capacity(), 3);
  EXPECT_EQ(table.start(2), 2);
  EXPECT_TRUE(table.slots()[0].optional && table.slots()[1].required);
  EXPECT_ERROR(table.AddList(0, {}), kInvalidInput, "parameter 0 takes no list");
  EXPECT_ERROR(table.start(3), kInvalidInput, "there is no parameter 3, of 3");
}

TEST(ArgumentTable, GrowsAndNeverShrinks) {
  std::vector<ParamKind> descriptors(30, kOptional);
  descriptors[0] = kDynamic;
  descriptors[1] = kRequired;
  ArgumentTable table(descriptors);
  EXPECT_EQ(table.capacity(), 50);
  table.Extend();
  EXPECT_EQ(table.capacity(), 58);
  for (const ArgumentTable::Slot& slot : table.slots())
    EXPECT_FALSE(slot.argument || slot.required || slot.optional);
  EXPECT_ERROR(table.Add(0, Tagged(1)), kInvalidInput, "parameter 0 takes a list");

  ArgumentTable small({kDynamic});
  small.Extend();
  EXPECT_EQ(small.capacity(), 21);
}

TEST(ArgumentTable, ASkippedOptionalKeepsItsSlotAndANullListUsesNone) {
  ArgumentTable table({kOptional, kRequired, kOptional, kDynamic});
  table.Add(1, Tagged(1));
  table.AddList(3, List{Tagged(2)});
  EXPECT_EQ(table.used(), 4);
  EXPECT_EQ(table.start(3), 3);
  EXPECT_FALSE(table.Find(2));

  ArgumentTable empty({kDynamic});
  empty.AddList(0, {});
  EXPECT_EQ(empty.used(), 0);
}

TEST(ArgumentTable, RefusesAMissingRequiredArgumentAndOneOutOfOrder) {
  ArgumentTable table({kOptional, kRequired, kOptional, kRequired});
  EXPECT_ERROR(table.Add(2, Tagged(1)), kInvalidInput, "required parameter 1 has no argument");
  EXPECT_ERROR(table.Add(1, std::nullopt), kInvalidInput, "required parameter 1 has no argument");
  table.Add(1, Tagged(1));
  EXPECT_ERROR(table.Add(0, Tagged(1)), kInvalidInput, "parameter 0 is out of order");
  EXPECT_ERROR(table.Finish(), kInvalidInput, "required parameter 3 has no argument");
}

TEST(ArgumentTable, CountsHostInputsAndHoldsTheValuesThatItDependsOn) {
  Argument on_device = Tagged(100);
  on_device.placement = Placement::kDevice;
  Argument axes = Tensor::FromInts(DType::kInt64, {3}, {0, 2, 1});
  axes.value_dependent = true;
  Argument unknown_axes = axes.type;
  unknown_axes.value_dependent = true;

  ArgumentTable table({kRequired, kOptional, kRequired, kDynamic});
  table.Add(0, on_device);
  EXPECT_ERROR(table.Add(2, unknown_axes), kInvalidInput, "parameter 2 is value-dependent");
  table.Add(2, axes);
  EXPECT_ERROR(table.AddList(3, List{unknown_axes}), kInvalidInput, "3 is value-dependent");
  table.AddList(3, List{on_device, Tensor(DType::kFloat16, {})});
  EXPECT_EQ(table.num_host_inputs(), 2);
  EXPECT_EQ(table.host_input_bytes(), 3 * 8 + 2);
  EXPECT_TRUE(table.Find(2)->value_dependent);
  EXPECT_FALSE(table.Find(3, 1)->value_dependent);
}

TEST(ArgumentTable, LaysOutANodesInputs) {
  const List inputs = {Tagged(1), Tagged(2), Tagged(3), Tagged(4)};
  EXPECT_EQ(internal::LayOut({kRequired, kDynamic, kRequired}, {}, inputs).Find(2)->type,
            Tagged(4).type);
  EXPECT_EQ(
      internal::LayOut({kDynamic, kDynamic}, {.attributes = {{"list_sizes", Dims{1, 3}}}}, inputs)
          .length(1),
      3);
  EXPECT_ERROR(internal::LayOut({kDynamic, kDynamic}, {}, inputs), kInvalidInput,
               "list_sizes must have 2 sizes");
  EXPECT_ERROR(internal::LayOut({kRequired}, {}, inputs), kInvalidInput, "3 inputs too many");
}

// The model: a row of tags, with 0 for a skipped optional, less those after the last argument.
TEST(ArgumentTable, AgreesWithASimpleModel) {
  Rng rng(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<ParamKind> descriptors(rng.Int(0, 8));
    for (ParamKind& descriptor : descriptors) descriptor = static_cast<ParamKind>(rng.Int(0, 2));
    ArgumentTable table(descriptors);
    std::vector<int64_t> row;
    std::vector<std::pair<int, int>> given;
    for (int i = 0; i < std::ssize(descriptors); ++i) {
      const int64_t count = descriptors[i] == kDynamic ? rng.Int(0, 3) * rng.Int(0, 15)
                                                       : rng.Int(descriptors[i] == kRequired, 1);
      if (count > 0) given.emplace_back(i, row.size());
      if (count == 0 && descriptors[i] == kOptional) row.push_back(0);
      List list;
      for (int64_t item = 0; item < count; ++item)
        list.push_back(Tagged(row.emplace_back(row.size() + 1)));
      const int capacity = table.capacity();
      if (descriptors[i] == kDynamic) table.AddList(i, list);
      if (descriptors[i] != kDynamic && count > 0) table.Add(i, list[0]);
      ASSERT_GE(table.capacity(), std::max(capacity, table.used()));
    }
    table.Finish();
    while (table.num_non_dynamic() < table.num_parameters() && !row.empty() && row.back() == 0)
      row.pop_back();
    ASSERT_EQ(table.used(), row.size());
    row.resize(table.capacity());
    for (size_t slot = 0; slot < row.size(); ++slot) {
      const std::optional<Argument>& argument = table.slots()[slot].argument;
      ASSERT_EQ(argument ? argument->type.dims()[0] : 0, row[slot]);
    }
    for (const auto& [parameter, start] : given) ASSERT_EQ(table.start(parameter), start);
  }
}

}  // namespace
}  // namespace assay
