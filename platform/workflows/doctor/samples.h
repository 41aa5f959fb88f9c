// Makes the models that the doctor tries a component on.
#ifndef ASSAY_WORKFLOWS_DOCTOR_SAMPLES_H_
#define ASSAY_WORKFLOWS_DOCTOR_SAMPLES_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/host/host.h"
#include "assay/onnx/model.h"

namespace assay::doctor {

struct Sample {
  // Messages use this, which is such as "a model of Relu".
  std::string description;
  Model model;
  // These are the stored values of the first inputs. The other inputs get random values.
  std::vector<std::optional<Value>> stored;

  // Each seed gives other floats.
  std::vector<Value> Inputs(uint64_t seed) const;
};

// Returns small models of float32. Any backend should accept at least one of them.
std::vector<Sample> CommonSamples();
// Returns valid models with types and shapes that a backend may lack.
std::vector<Sample> UnusualSamples();
// Returns a sample for each case that a CASE argument names.
std::vector<Sample> SamplesOfCases(const std::string& argument);

// Returns one node, such as "com.example::Scale", with float32 inputs and no attribute.
Sample SampleOfNode(const std::string& qualified_op, int inputs);
// Returns a sample for each node of that operator. The host must know the custom operators.
std::vector<Sample> NodesIn(const std::vector<Sample>& samples, const std::string& qualified_op,
                            Host& host);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_SAMPLES_H_
