#include "assay/pass/pass.h"

#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/onnx/schema.h"
#include "assay/pass/pass_checks.h"

namespace assay {

bool IsEnabled(const Pass& pass, const PassContext& context) {
  if (context.disabled.contains(pass.name)) return false;
  return pass.level <= context.level || context.required.contains(pass.name);
}

bool ApplyPass(const Pass& pass, Graph& graph, const PassContext& context) {
  if (!IsEnabled(pass, context)) return false;
  const std::optional<Graph> before = context.verify ? std::optional(graph) : std::nullopt;
  if (before) CopyTensors(graph);
  bool changed = false;
  try {
    const ProfileRange range(context.host, pass.name);
    changed = pass.rewrite(graph, context);
  } catch (const Error& error) {
    throw error.In("pass ", pass.name);
  }

  if (before) ShareEqualConstants(*before, graph);
  if (before && !changed && graph != *before) {
    throw InternalError("pass ", pass.name, " changed the graph but said that it did not");
  }
  if (before && changed) {
    try {
      CheckRewrittenGraph(*before, graph, !pass.changes_outputs, context);
    } catch (const Error& error) {
      Verify(*before);  // Then the pass is not to blame.
      throw InternalError("pass ", pass.name, " left an invalid graph: ", error.what());
    }
  }
  if (context.host.WantsSnapshot(pass.name)) context.host.Snapshot(pass.name, graph);
  return changed;
}

Pass Sequential(std::vector<Pass> passes, std::string name) {
  std::vector<std::string> names;
  std::vector<std::string> parts;
  bool changes_outputs = false;
  for (const Pass& pass : passes) {
    changes_outputs |= pass.changes_outputs;
    names.push_back(pass.name);
    parts.push_back(pass.name);
    parts.insert(parts.end(), pass.parts.begin(), pass.parts.end());
  }
  return {.name = std::move(name),
          .summary = StrJoin(names, ", then "),
          .rewrite =
              [passes = std::move(passes)](Graph& graph, const PassContext& context) {
                bool changed = false;
                for (const Pass& pass : passes) changed |= ApplyPass(pass, graph, context);
                return changed;
              },
          .parts = std::move(parts),
          .changes_outputs = changes_outputs};
}

}  // namespace assay
