// What each input is to a neural network. The graph decides that, and a name only where it cannot.
#ifndef ASSAY_FAKER_INPUT_ROLES_H_
#define ASSAY_FAKER_INPUT_ROLES_H_

#include <map>
#include <optional>
#include <string>

#include "assay/faker/input_limits.h"
#include "assay/ir/graph.h"

namespace assay {

struct InputRole {
  enum Kind {
    kPlain,
    kMask,
    // They pick rows of a table, as token ids and token types do.
    kTokens,
    kPositions,
    // It has the keys or values of past tokens.
    kCache,
    // Windows slide over it. A sound is one too.
    kImage
  };

  Kind kind = kPlain;
  // A mask has this number for padding, and so may tokens.
  std::optional<double> padding;
  // A mask has this number elsewhere.
  double kept = 1;
  // A cache grows along this axis.
  size_t past_axis = 0;
};

using InputRoles = std::map<std::string, InputRole>;

// It uses the types that the graph has, but needs no sizes.
InputRoles FindInputRoles(const Graph& graph, const std::map<std::string, InputLimits>& limits);

// Returns whether the node is a convolution or a pooling.
bool SlidesAWindow(const Node& node);

}  // namespace assay

#endif  // ASSAY_FAKER_INPUT_ROLES_H_
