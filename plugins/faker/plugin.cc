#include "assay/plugin/plugin.h"

#include "assay/faker/graphs/graph_faker.h"
#include "assay/faker/random_inputs.h"
#include "assay/faker/weights.h"

namespace assay {
namespace {

std::optional<Model> FakeAllWeights(const FakeRequest& request, const Options& /*options*/) {
  Graph graph = FakeWeights(request.model.graph(), request.seed, request.host);
  return graph == request.model.graph() ? std::nullopt : std::optional<Model>(std::move(graph));
}

std::optional<Model> FakePlaceholders(const FakeRequest& request, const Options& options) {
  return request.placeholder_weights ? FakeAllWeights(request, options) : std::nullopt;
}

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  assay::ComponentInfo info = assay::RandomInputsInfo();
  plugin.AddFaker(info, {assay::FakeRandomInputs, assay::FakePlaceholders});
  info.name = "weights";
  info.summary = "The same, and new weights that keep activations finite; the oracle then judges";
  plugin.AddFaker(info, {assay::FakeRandomInputs, assay::FakeAllWeights});
  plugin.AddFaker(assay::GraphFakerInfo(), {.invent = assay::InventGraph});
}
