// Public: seeded weights for a model whose own are absent or say too little.
#ifndef ASSAY_FAKER_WEIGHTS_H_
#define ASSAY_FAKER_WEIGHTS_H_

#include <cstdint>

#include "assay/host/host.h"
#include "assay/ir/graph.h"

namespace assay {

// Draws new floats for each constant, or ConstantOfShape, that is the weight, bias or scale of a
// layer. Other constants stay. Each weight is scaled to an estimate of its layer's input, so that
// activations keep a variance near 1 at any depth. A host says what its custom operators' types
// are.
Graph FakeWeights(Graph graph, uint64_t seed, Host* host = nullptr);

}  // namespace assay

#endif  // ASSAY_FAKER_WEIGHTS_H_
