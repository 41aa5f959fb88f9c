#include "assay/op/argument_table.h"

#include <algorithm>

#include "assay/base/error.h"

namespace assay {
namespace {

bool IsOnHost(const ArgumentTable::Slot& slot) {
  return slot.argument && slot.argument->placement == Placement::kHost;
}

void CheckValueIsKnown(int parameter, const std::optional<Argument>& argument) {
  if (argument && argument->value_dependent && argument->value.is_none())
    throw InvalidInput("parameter ", parameter, " is value-dependent, and has no value");
}

}  // namespace

ArgumentTable::ArgumentTable(std::vector<ParamKind> descriptors)
    : descriptors_(std::move(descriptors)),
      ranges_(descriptors_.size()),
      fixed_(num_non_dynamic() == num_parameters()) {
  constexpr int kRoomForLists = 20;
  slots_.resize(num_parameters() + (fixed_ ? 0 : kRoomForLists));
  for (int i = 0; i < num_parameters(); ++i)
    ranges_[i].length = descriptors_[i] == ParamKind::kDynamic ? 0 : 1;
  if (fixed_) PlaceSkippedBefore(num_parameters());
}

int ArgumentTable::num_required() const {
  return static_cast<int>(std::ranges::count(descriptors_, ParamKind::kRequired));
}

int ArgumentTable::num_non_dynamic() const {
  return num_parameters() - static_cast<int>(std::ranges::count(descriptors_, ParamKind::kDynamic));
}

int ArgumentTable::num_host_inputs() const {
  return static_cast<int>(std::ranges::count_if(slots_, IsOnHost));
}

size_t ArgumentTable::host_input_bytes() const {
  size_t bytes = 0;
  for (const Slot& slot : slots_) {
    if (IsOnHost(slot) && slot.argument->value.is_tensor())
      bytes += slot.argument->value.tensor().byte_size();
  }
  return bytes;
}

void ArgumentTable::CheckIndex(int parameter) const {
  if (parameter < 0 || parameter >= num_parameters())
    throw InvalidInput("there is no parameter ", parameter, ", of ", num_parameters());
}

void ArgumentTable::CheckNoneRequiredBefore(int parameter) const {
  for (int i = next_; i < parameter; ++i) {
    if (descriptors_[i] == ParamKind::kRequired)
      throw InvalidInput("required parameter ", i, " has no argument");
  }
}

void ArgumentTable::CheckArrival(int parameter, bool as_list) const {
  CheckIndex(parameter);
  if (parameter < next_)
    throw InvalidInput("parameter ", parameter, " is out of order: it comes after parameter ",
                       next_ - 1);
  if (as_list != (descriptors_[parameter] == ParamKind::kDynamic)) {
    throw InvalidInput("parameter ", parameter, as_list ? " takes no list" : " takes a list");
  }
  CheckNoneRequiredBefore(parameter);
}

void ArgumentTable::Place(int parameter, int length) {
  ranges_[parameter] = {used_, length};
  if (length > 0)
    (descriptors_[parameter] == ParamKind::kOptional ? slots_[used_].optional
                                                     : slots_[used_].required) = true;
  used_ += length;
  placed_ = parameter + 1;
}

void ArgumentTable::PlaceSkippedBefore(int parameter) {
  while (placed_ < parameter) Place(placed_, ranges_[placed_].length);
}

void ArgumentTable::Add(int parameter, std::optional<Argument> argument) {
  CheckArrival(parameter, /*as_list=*/false);
  CheckValueIsKnown(parameter, argument);
  if (!argument) CheckNoneRequiredBefore(parameter + 1);
  PlaceSkippedBefore(parameter + 1);
  slots_[start(parameter)].argument = std::move(argument);
  next_ = parameter + 1;
}

void ArgumentTable::AddList(int parameter, std::span<const std::optional<Argument>> arguments) {
  CheckArrival(parameter, /*as_list=*/true);
  for (const std::optional<Argument>& argument : arguments) CheckValueIsKnown(parameter, argument);
  next_ = parameter + 1;
  if (arguments.empty()) return;
  listed_ += static_cast<int>(arguments.size());
  if (num_non_dynamic() + listed_ >= capacity()) Extend();
  PlaceSkippedBefore(parameter);
  Place(parameter, static_cast<int>(arguments.size()));
  for (size_t i = 0; i < arguments.size(); ++i)
    slots_[start(parameter) + i].argument = arguments[i];
}

void ArgumentTable::Finish() const { CheckNoneRequiredBefore(num_parameters()); }

void ArgumentTable::Extend() {
  slots_.resize(std::max(capacity(), 2 * (num_non_dynamic() + listed_)));
}

int ArgumentTable::start(int parameter) const {
  CheckIndex(parameter);
  return ranges_[parameter].start;
}

int ArgumentTable::length(int parameter) const {
  CheckIndex(parameter);
  return ranges_[parameter].length;
}

const Argument* ArgumentTable::Find(int parameter, int item) const {
  if (item < 0 || item >= length(parameter) || parameter >= placed_) return nullptr;
  const std::optional<Argument>& argument = slots_[start(parameter) + item].argument;
  return argument ? &*argument : nullptr;
}

}  // namespace assay
