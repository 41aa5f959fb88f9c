// The forms that a case takes on its way through a backend, for people to read.
#ifndef ASSAY_WORKFLOWS_SHOW_STAGES_H_
#define ASSAY_WORKFLOWS_SHOW_STAGES_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/options/settings.h"
#include "assay/plugin/registry.h"

namespace assay {

inline constexpr char kCaseStage[] = "graph";
inline constexpr char kEveryPassStage[] = "passes";

enum class GraphFormat { kText, kOnnxText, kSvg };

GraphFormat ParseGraphFormat(const std::string& name);

struct ShowRequest {
  // Each is one of the two names above, a phase, or the extension of files that the backend dumps.
  std::vector<std::string> stages;
  GraphFormat format = GraphFormat::kText;
  // The faker and the passes use these settings, as in a run.
  RunSettings settings;
  ComponentSpec backend;
  // Without a level, the backend's highest is used.
  std::optional<int> level;
  std::vector<AxisValue> axes;
};

struct Stage {
  std::string name;
  // The stage's file gets this extension. It is empty if the name has one.
  std::string extension;
  std::string text;
  bool is_code = false;
};

// Hands over each stage as soon as it exists, and does no more work than the request needs. Throws
// if the backend fails, or if a stage never came.
void ShowStages(const CaseSource& source, const ShowRequest& request, Registry& registry,
                const std::function<void(const Stage&)>& show);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_SHOW_STAGES_H_
