// The models that the doctor tries a component on.
#ifndef ASSAY_WORKFLOWS_DOCTOR_SAMPLES_H_
#define ASSAY_WORKFLOWS_DOCTOR_SAMPLES_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/host/host.h"
#include "assay/onnx/model.h"

namespace assay::doctor {

struct Sample {
  // "a model of Relu".
  std::string occasion;
  Model model;
  // Those that cannot be made up, by input. It may be short.
  std::vector<std::optional<Value>> stored;

  // Each seed gives other floats.
  std::vector<Value> Inputs(uint64_t seed) const;
};

// Small models of float32, of which any backend should take one.
std::vector<Sample> CommonSamples();
// Valid models with types and shapes that a backend may lack.
std::vector<Sample> UnusualSamples();
// Of a CASE argument.
std::vector<Sample> SamplesOfCases(const std::string& argument);

// A node of "com.example::Scale", with this many inputs of float32 and no attribute.
Sample SampleOfNode(const std::string& qualified_op, int inputs);
// Each node of that operator in the samples, alone. The host knows the custom operators.
std::vector<Sample> NodesIn(const std::vector<Sample>& samples, const std::string& qualified_op,
                            Host& host);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_SAMPLES_H_
