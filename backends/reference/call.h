// What a kernel is given, and what it gives back.
#ifndef ASSAY_BACKENDS_REFERENCE_CALL_H_
#define ASSAY_BACKENDS_REFERENCE_CALL_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/backends/reference/array.h"
#include "assay/backends/reference/layout.h"
#include "assay/backends/reference/require.h"
#include "assay/ir/graph.h"

namespace assay::operators {
struct OperatorRecord;
}

namespace assay::reference {

// The choices that ONNX leaves to a backend, as one run makes them. The oracle's own run has none.
class Latitude {
 public:
  virtual ~Latitude() = default;

  // Sees every node's inputs before it runs, and may put others in their place for it alone.
  // `on_host` says whether a host's kernel will compute it.
  virtual void Before(const Node& node, const operators::OperatorRecord& record, bool on_host,
                      std::span<Datum> inputs) = 0;
  // Whether the running node rounds each step to its type, or else keeps more digits.
  virtual bool RoundsHere() const = 0;
  // From -1 to 1.
  virtual double Draw() = 0;
};

// The interpreter around a running node.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // Runs the subgraph in one of the node's attributes.
  virtual Data RunSubgraph(const std::string& attribute, Data inputs) = 0;
  // That subgraph, with the types that ONNX infers in it from the node's inputs.
  virtual Graph InferSubgraph(const std::string& attribute, std::span<const Datum> inputs) = 0;
  // Whether the node is part of another operator's definition.
  virtual bool InFunctionBody() const = 0;
  // How often this node has run before in this run, as it does in a loop.
  virtual int64_t Repetition() const = 0;
  // For a size that depends on rounding. A run takes the usual one everywhere, or the other.
  virtual int64_t ChooseSize(int64_t usual, int64_t other) = 0;
  // Null in the oracle's own run.
  virtual Latitude* latitude() const = 0;
};

// One execution of a node. Every accessor throws InvalidInput if what it reads is missing or is of
// another type.
class Call {
 public:
  // The node has its schema's default attributes. An input that it leaves out is none.
  Call(const Node& node, std::span<const Datum> inputs, Surroundings& surroundings)
      : node_(node), inputs_(inputs), surroundings_(surroundings) {}

  const Node& node() const { return node_; }
  int opset() const { return node_.opset; }
  std::span<const Datum> inputs() const { return inputs_; }
  Surroundings& surroundings() const { return surroundings_; }

  bool Has(size_t input) const { return input < inputs_.size() && !inputs_[input].is_none(); }
  const Datum& Input(size_t input) const;
  const Array& operator[](size_t input) const { return Input(input).array(); }
  // Null if it is left out.
  const Array* Optional(size_t input) const { return Has(input) ? &(*this)[input] : nullptr; }
  Arrays AllArrays() const;
  Ints IntsOf(size_t input) const;

  bool HasAttribute(const char* name) const;
  int64_t Int(const char* name) const;
  int64_t Int(const char* name, int64_t fallback) const;
  // False if it is missing, as in the opsets from before it was added.
  bool Flag(const char* name) const { return Int(name, 0) != 0; }
  double Float(const char* name) const;
  double Float(const char* name, double fallback) const;
  DType ElementType(const char* name, DType fallback = DType::kUndefined) const;
  // One of `choices`, and the first if it is missing.
  std::string_view Choice(const char* name, std::initializer_list<std::string_view> choices) const;
  // Each list is empty if it is missing.
  Ints IntList(const char* name) const;
  std::vector<double> FloatList(const char* name) const;
  std::vector<std::string> StringList(const char* name) const;
  // A list of `count` numbers, which are all `fallback` if it is missing.
  Ints IntList(const char* name, size_t count, int64_t fallback) const;

  // For a list that was an attribute in early opsets and then became an input.
  std::optional<Ints> AttributeOrInput(const char* name, size_t input) const;

  // For a step that a backend may or may not round to its type. The oracle's own run rounds in the
  // first, since the result depends on the type, and not in the second.
  Array UsuallyRounded(const Array& x) const;
  Array PerhapsRounded(const Array& x) const;
  // For any other choice that is a backend's: from -1 to 1, and 0 in the oracle's own run.
  double Draw() const;

 private:
  const Node& node_;
  std::span<const Datum> inputs_;
  Surroundings& surroundings_;
};

// A kernel's outputs. There may be more than the node asks for.
struct Results {
  // NOLINTBEGIN(google-explicit-constructor): so that a kernel can `return y;`.
  Results(Array only);
  Results(std::initializer_list<Datum> all);
  Results(Data all);
  // NOLINTEND(google-explicit-constructor)

  Data data;
};

struct Kernel {
  std::string_view op;
  Results (*run)(const Call& call);
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_CALL_H_
