#include "assay/ir/editor.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/edges.h"

namespace assay {

GraphEditor::GraphEditor(Graph& graph)
    : graph_(graph), outputs_(graph.outputs.begin(), graph.outputs.end()) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    const auto place = nodes_.insert(nodes_.end(), std::move(node));
    places_[&*place] = {place, next_serial_++};
    Link(*place);
  }
}

GraphEditor::~GraphEditor() {
  graph_.nodes.assign(std::make_move_iterator(nodes_.begin()),
                      std::make_move_iterator(nodes_.end()));
  for (const Node& node : removed_) {
    for (const std::string& output : node.outputs) {
      if (!producers_.contains(output)) graph_.types.erase(output);
    }
  }
}

std::vector<const Node*> GraphEditor::nodes() const {
  std::vector<const Node*> all;
  for (const Node& node : nodes_) all.push_back(&node);
  return all;
}

const Node* GraphEditor::ProducerOf(const std::string& value) const {
  const auto found = producers_.find(value);
  return found == producers_.end() ? nullptr : found->second;
}

std::vector<const Node*> GraphEditor::ConsumersOf(const std::string& value) const {
  std::vector<const Node*> all;
  if (const auto found = consumers_.find(value); found != consumers_.end()) {
    for (const auto& [serial, node] : found->second) all.push_back(node);
  }
  return all;
}

int GraphEditor::CountUses(const std::string& value) const {
  const auto found = consumers_.find(value);
  return (found == consumers_.end() ? 0 : static_cast<int>(found->second.size())) +
         (IsOutput(value) ? 1 : 0);
}

const GraphEditor::Place& GraphEditor::PlaceOf(const Node& node) const {
  const auto found = places_.find(&node);
  if (found == places_.end()) throw InvalidInput(Describe(node), " is not in the edited graph");
  return found->second;
}

void GraphEditor::Link(const Node& node) {
  const int64_t serial = PlaceOf(node).serial;
  for (const std::string& value : ValuesRead(node)) consumers_[value][serial] = &node;
  for (const std::string& output : node.outputs) {
    if (!output.empty()) producers_[output] = &node;
  }
}

void GraphEditor::Unlink(const Node& node) {
  const int64_t serial = PlaceOf(node).serial;
  for (const std::string& value : ValuesRead(node)) consumers_[value].erase(serial);
  for (const std::string& output : node.outputs) producers_.erase(output);
}

void GraphEditor::RequireFree(const std::string& value) const {
  if (producers_.contains(value) || graph_.constants.contains(value))
    throw InvalidInput("the graph has a value '", value, "' already");
}

const Node& GraphEditor::InsertBefore(const Node& place, Node node) {
  for (const std::string& output : node.outputs) RequireFree(output);
  const auto inserted = nodes_.insert(PlaceOf(place).node, std::move(node));
  places_[&*inserted] = {inserted, next_serial_++};
  Link(*inserted);
  return *inserted;
}

void GraphEditor::AddConstant(const std::string& name, const Tensor& tensor) {
  RequireFree(name);
  graph_.constants[name] = tensor;
}

void GraphEditor::Update(const Node& node, Node changed) {
  Unlink(node);
  *PlaceOf(node).node = std::move(changed);
  Link(node);
}

void GraphEditor::ReplaceUses(const std::string& value, const std::string& other) {
  if (value == other) return;
  const Renames renames = {{value, other}};
  for (const auto& [serial, consumer] : std::exchange(consumers_[value], {})) {
    // A node that is put after a value, and gives its replacement, still reads the value.
    const bool gives_other = consumer == ProducerOf(other);
    if (!gives_other) RenameUses(*PlaceOf(*consumer).node, renames);
    consumers_[gives_other ? value : other][serial] = consumer;
  }
}

void GraphEditor::Remove(const Node& node) {
  Unlink(node);
  removed_.splice(removed_.end(), nodes_, PlaceOf(node).node);
  places_.erase(&node);
}

bool GraphEditor::RemoveIfUnused(const Node& node) {
  const auto is_used = [&](const std::string& output) { return CountUses(output) > 0; };
  if (std::ranges::any_of(node.outputs, is_used)) return false;
  Remove(node);
  return true;
}

}  // namespace assay
