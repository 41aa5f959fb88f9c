// Writes the function body of one node, in operators that exist at that node's opset.
#ifndef ASSAY_ONNX_BODY_WRITER_H_
#define ASSAY_ONNX_BODY_WRITER_H_

#include <span>
#include <string>
#include <vector>

#include "assay/ir/writer.h"

namespace assay {

// Methods take and return the names of values.
class BodyWriter : public GraphWriter {
 public:
  // The call has its default attributes, and each input that it has is of a known element type.
  BodyWriter(const Node& call, std::span<const Type> input_types);

  const Node& call() const { return call_; }
  const Type& type(size_t input) const { return input_types_[input]; }
  std::string In(size_t input) const { return graph().inputs.at(input); }

  // The type to compute in: float64 if the first input is that or an integer, and else float32.
  DType working() const { return working_; }
  // An input, as the working type.
  std::string Wide(size_t input);
  // A value of the working type, as `dtype`.
  std::string Narrow(const std::string& value, DType dtype);
  std::string Cast(const std::string& value, DType dtype);

  // A scalar of the working type.
  std::string Real(double number);
  // A scalar and a vector of int64.
  std::string Int(int64_t number);
  std::string Ints(const Dims& numbers);
  // A float attribute of the call, as Real() gives it.
  std::string RealAttribute(const char* name);

  // The sizes of the axes from `start` up to `end`. It needs opset 15.
  std::string Sizes(const std::string& value, int64_t start, int64_t end = INT32_MAX);
  // To the sizes in these vectors, one after another. It needs opset 14.
  std::string Reshape(const std::string& value, const std::vector<std::string>& sizes);
  // ReduceMean or ReduceMax. The axes stay, with size 1. No axes means all of them.
  std::string Reduce(const std::string& op, const std::string& value, const Dims& axes);

 private:
  const Node& call_;
  std::span<const Type> input_types_;
  DType working_;
};

}  // namespace assay

#endif  // ASSAY_ONNX_BODY_WRITER_H_
