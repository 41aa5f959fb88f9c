// Checks one node of a contrib operator, and writes its function body.
#ifndef ASSAY_CONTRIB_WRITER_H_
#define ASSAY_CONTRIB_WRITER_H_

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/error.h"
#include "assay/contrib/definition.h"
#include "assay/ir/writer.h"

namespace assay::contrib {

using Names = std::vector<std::string>;

// This stands for a size that is not known yet. In a Reshape, it takes what the others leave.
inline constexpr int64_t kUnknown = -1;

// Throws InvalidInput with the message unless the condition holds.
template <typename... Parts>
void Expect(bool condition, const Parts&... message) {
  if (!condition) throw InvalidInput(message...);
}

// One input of the node. Its checks pass if it is left out, or if too little is known of it. The
// oracle knows every size, so it makes them all.
struct Operand {
  bool present() const { return !value.empty(); }
  // Throws Unsupported if the rank is unknown.
  int64_t Rank() const;
  bool HasRank(int64_t rank) const { return type.shape && std::ssize(*type.shape) == rank; }
  // These two may return kUnknown. A negative axis counts from the back.
  int64_t Size(int64_t axis) const;
  int64_t Count() const;

  // A size of kUnknown allows any.
  void ExpectShape(const Dims& dims) const;
  void ExpectCount(int64_t count) const;
  void ExpectRank(int64_t least, int64_t most) const;

  // This is its name in the schema.
  std::string port;
  // This is its name in the body, which is empty if the node leaves it out.
  std::string value;
  Type type;
};

// Methods take and return the names of values.
class Writer : public GraphWriter {
 public:
  // The call has its default attributes.
  Writer(const Definition& definition, const Node& call, std::span<const Type> input_types);

  const Node& call() const { return call_; }
  const Operand& operator[](std::string_view port) const;
  const Operand& At(size_t input) const { return operands_.at(input); }
  bool Wants(std::string_view output) const;

  int64_t Int(const char* key) const { return call_.Get<int64_t>(key); }
  // Throws InvalidInput unless the attribute is a size from 1 up to what an int32 holds.
  int64_t Positive(const char* key) const;
  // Throws InvalidInput unless the attribute is 0 or 1.
  bool Flag(const char* key) const;
  // Returns those of the attributes that the call has.
  Attributes Pick(std::initializer_list<const char*> keys) const;

  // Each throws Unsupported, naming what the node has and the body lacks.
  [[noreturn]] void Refuse(const std::string& what) const;
  void RefuseInput(std::string_view port) const;
  void RefuseOutput(std::string_view output) const;
  void RefuseUnlessDefault(const char* key) const;

  std::string Number(DType dtype, double number);
  // These two are a scalar and a vector of int64.
  std::string Index(int64_t number);
  std::string Indices(const Dims& numbers);
  // Returns the one element of the operand as a scalar, or an empty name if it is left out.
  std::string Scalar(const Operand& operand);

  std::string Cast(const std::string& value, DType dtype);
  // Casts only if the types differ.
  std::string Convert(const std::string& value, DType from, DType to);
  // Adds the operand, unless it is left out.
  std::string Plus(const std::string& value, const Operand& operand);
  std::string Reshape(const std::string& value, const Dims& dims);
  std::string Unsqueeze(const std::string& value, const Dims& axes);
  std::string Transpose(const std::string& value, const Dims& order);
  std::string Slice(const std::string& value, int64_t axis, int64_t start, int64_t end);
  std::string Concat(const Names& values, int64_t axis);
  // Returns the size of an axis when the graph runs, as a scalar.
  std::string SizeOf(const std::string& value, int64_t axis);
  // Returns the numbers from 0 up to a scalar, which is not included.
  std::string CountTo(const std::string& end);
  // Returns the same numbers. A run fails unless each is from 0 up to `end`, which is not included,
  // and its message then names the check.
  std::string Checked(const std::string& numbers, const std::string& end, const std::string& check);
  // Gives the node of this value an older opset than the body's.
  void SetOpset(const std::string& value, int opset) { opsets_[value] = opset; }

  Graph Finish(Names outputs) const;

 private:
  const Definition& definition_;
  const Node& call_;
  std::vector<Operand> operands_;
  // These two are by the node's first output.
  std::map<std::string, std::string> node_names_;
  std::map<std::string, int> opsets_;
};

}  // namespace assay::contrib

#endif  // ASSAY_CONTRIB_WRITER_H_
