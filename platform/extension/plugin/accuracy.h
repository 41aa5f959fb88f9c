// Public: how near a backend came to one expected value.
#ifndef ASSAY_PLUGIN_ACCURACY_H_
#define ASSAY_PLUGIN_ACCURACY_H_

#include <string>

namespace assay {

// An error is relative to its element's expected size, or to the median size of the tensor's
// elements if that is larger. docs/accuracy.md explains each figure.
struct Accuracy {
  // This is the value's name in the graph.
  std::string value;
  // This operator gives the value. It is empty if no node does.
  std::string op;
  // A layer was compared with the oracle on the backend's own inputs to it. Any other value was
  // compared with what the whole graph should give.
  bool is_layer = false;
  double worst_error = 0;
  double cosine = 1;
  // This is in decibels, and infinite if there is no error.
  double signal_to_noise = 0;
  // A typical element could have had this error and passed. It is negative if it is not known.
  double bound = -1;

  bool operator==(const Accuracy&) const = default;
};

}  // namespace assay

#endif  // ASSAY_PLUGIN_ACCURACY_H_
