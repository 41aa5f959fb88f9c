// Public: the arguments of one call of an operator, laid out in slots.
#ifndef ASSAY_OP_ARGUMENT_TABLE_H_
#define ASSAY_OP_ARGUMENT_TABLE_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "assay/ir/annotations.h"
#include "assay/ir/value.h"

namespace assay {

// How a parameter is declared. A dynamic one takes a list.
enum class ParamKind { kOptional = 0, kRequired = 1, kDynamic = 2 };

enum class Placement { kHost, kDevice };

struct Argument {
  // NOLINTBEGIN(google-explicit-constructor): either is an argument.
  Argument(Type known_type) : type(std::move(known_type)) {}
  Argument(Tensor tensor) : type(Type::Of(tensor)), value(std::move(tensor)) {}
  // NOLINTEND(google-explicit-constructor)

  Type type;
  // None before the graph runs, unless it is a constant; and none if it is on the device.
  Value value;
  Format format = Format::kND;
  Placement placement = Placement::kHost;
  // The elements as they lie at that placement, in that format. Null unless they were placed.
  std::shared_ptr<void> storage;
  // Whether shapes or tiling depend on its elements, so that `value` must hold them.
  bool value_dependent = false;
  // The device runtime's own description of it, such as an aclTensor. It may be null.
  std::shared_ptr<void> descriptor;
};

// Without a dynamic parameter, parameter i has slot i. With one, slots are assigned as arguments
// arrive, and an optional parameter that is skipped still keeps its slot.
class ArgumentTable {
 public:
  struct Slot {
    std::optional<Argument> argument;
    bool required = false;
    bool optional = false;
  };

  explicit ArgumentTable(std::vector<ParamKind> descriptors);

  // Parameters arrive in rising order. Each throws if that is broken, if the parameter is of the
  // other kind, if a required one is left without an argument, or if a value-dependent argument
  // has no value.
  void Add(int parameter, std::optional<Argument> argument);
  // An empty list uses no slot.
  void AddList(int parameter, std::span<const std::optional<Argument>> arguments);
  // Throws if a required parameter is still to come.
  void Finish() const;

  // Makes room for twice the arguments that are declared or listed so far. It never shrinks.
  void Extend();

  int num_parameters() const { return static_cast<int>(descriptors_.size()); }
  int num_required() const;
  int num_non_dynamic() const;
  // The arguments that are placed on the host, which a launch has to carry to the device, and the
  // bytes of those whose elements are known.
  int num_host_inputs() const;
  size_t host_input_bytes() const;
  int used() const { return used_; }
  int capacity() const { return static_cast<int>(slots_.size()); }
  // A parameter's first slot, and how many it has.
  int start(int parameter) const;
  int length(int parameter) const;
  const std::vector<Slot>& slots() const { return slots_; }

  // Null if there is none. `item` counts within a list.
  const Argument* Find(int parameter, int item = 0) const;

 private:
  struct Range {
    int start = 0;
    int length = 0;
  };

  void CheckIndex(int parameter) const;
  void CheckArrival(int parameter, bool as_list) const;
  void CheckNoneRequiredBefore(int parameter) const;
  void PlaceSkippedBefore(int parameter);
  void Place(int parameter, int length);

  std::vector<ParamKind> descriptors_;
  std::vector<Range> ranges_;
  std::vector<Slot> slots_;
  bool fixed_;
  int used_ = 0;
  int listed_ = 0;
  int next_ = 0;
  // The parameters before this one have their slots.
  int placed_ = 0;
};

}  // namespace assay

#endif  // ASSAY_OP_ARGUMENT_TABLE_H_
