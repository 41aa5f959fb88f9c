#include "assay/workflows/show/stages.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/cases/case_data.h"
#include "assay/engine/steps/catalog.h"
#include "assay/engine/steps/prepared_case.h"
#include "assay/onnx/inference.h"
#include "assay/picture/svg.h"

namespace assay {
namespace {

// This host of the passes and the backend shows the stages that were asked for.
class Viewer : public Host {
 public:
  Viewer(const ShowRequest& request, Registry& registry,
         const std::function<void(const Stage&)>& show)
      : request_(request), registry_(registry), show_(show) {}

  void ShowCase(const Graph& graph) {
    latest_ = graph;
    if (Offer(kCaseStage)) ShowGraph(kCaseStage, graph);
  }

  bool WantsSnapshot(std::string_view phase) override {
    const bool each = Offer(kEveryPassStage);
    return Offer(std::string(phase)) || each;
  }

  void Snapshot(std::string_view phase, const Graph& graph) override {
    // Types alone are no change, since they are inferred for each picture anyway.
    const bool changed =
        !shown_any_ || graph.nodes != latest_.nodes || graph.constants != latest_.constants;
    if (Offer(std::string(phase)) || changed) ShowGraph(std::string(phase), graph);
    latest_ = graph;
  }

  std::string DumpFolder() override { return dumps_.path(); }

  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    return registry_.FindOperator(name);
  }

  void ShowCode() {
    // A numbered file comes after those with shorter numbers.
    std::set<std::pair<size_t, std::filesystem::path>> files;
    for (const auto& entry : std::filesystem::directory_iterator(dumps_.path()))
      files.emplace(entry.path().stem().string().size(), entry.path());
    for (const auto& [length, file] : files) {
      if (file.has_extension() && Offer(file.extension().string().substr(1)))
        show_({file.filename(), "", ReadFile(file), /*is_code=*/true});
    }
  }

  // Returns the first stage that was asked for and has not come.
  std::optional<std::string> Missing() const {
    for (const std::string& stage : request_.stages) {
      if (std::ranges::count(offered_, stage) == 0) return stage;
    }
    return std::nullopt;
  }

  const std::vector<std::string>& offered() const { return offered_; }

 private:
  // Records that the stage exists, and returns whether it was asked for.
  bool Offer(const std::string& stage) {
    if (std::ranges::count(offered_, stage) == 0) offered_.push_back(stage);
    return std::ranges::count(request_.stages, stage) > 0;
  }

  void ShowGraph(const std::string& name, const Graph& graph) {
    shown_any_ = true;
    Graph typed = graph;
    try {
      InferTypes(typed, *this);
    } catch (const Error& error) {
      // A broken graph is the one that most needs to be seen.
      std::fprintf(stderr, "assay: %s: some types are missing: %s\n", Printable(name).c_str(),
                   OneLine(Printable(error.what())).c_str());
      typed = graph;
    }
    switch (request_.format) {
      case GraphFormat::kText:
        return show_({name, ".txt", ToString(typed) + "\n"});
      case GraphFormat::kOnnxText:
        return show_({name, ".onnxtxt", Model(typed).ToText() + "\n"});
      case GraphFormat::kSvg:
        return show_({name, ".svg", GraphToSvg(typed)});
    }
  }

  const ShowRequest& request_;
  Registry& registry_;
  const std::function<void(const Stage&)>& show_;
  TemporaryFolder dumps_;
  std::vector<std::string> offered_;
  Graph latest_;
  bool shown_any_ = false;
};

}  // namespace

GraphFormat ParseGraphFormat(const std::string& name) {
  const std::vector<std::string> names = {"text", "onnxtxt", "svg"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InvalidInput(UnknownName("format", name, names));
  return static_cast<GraphFormat>(found - names.begin());
}

void ShowStages(const CaseSource& source, const ShowRequest& request, Registry& registry,
                const std::function<void(const Stage&)>& show) {
  RunListener listener;
  BaseHost host(registry, listener);
  Mode mode{request.backend, 0, request.axes};
  const Variant variant = MakeVariant(LoadCase(source), mode, request.settings.spec.inputs, host);
  if (!variant.skip_reason.empty()) throw InvalidInput(source.name, ": ", variant.skip_reason);
  Viewer viewer(request, registry, show);
  viewer.ShowCase(WithSizes(variant.data.model, variant.sizes).graph());
  if (!viewer.Missing()) return;

  const RunSettings& settings = request.settings;
  const ComponentSpec spec = BackendOf(mode);
  BuildCatalog({.backends = {spec}}, settings, registry);  // This checks names and options.
  const BackendTraits traits = registry.GetBackend(spec.name)->Traits(spec.options);
  if (!traits.levels.empty()) mode.level = request.level.value_or(traits.highest_level());

  DevicePool devices;
  const RunContext context{settings, registry, devices, listener, host};
  PreparedCase prepared = FakeWhatIsLacking(source, variant, mode, context);
  if (const std::optional<Outcome> failure = ApplyPasses(prepared, context, &viewer))
    throw BackendFailure(failure->message);
  const bool by_pass = std::ranges::count(request.stages, kEveryPassStage) > 0;
  if (!viewer.Missing() && !by_pass) return;

  const CompileTarget target(spec, mode.level, context, settings.spec.skip_passes);
  const std::unique_ptr<Executable> executable = target.Compile(prepared.model, viewer);
  if (!viewer.Missing()) return;

  // Code is generated only once the shapes are known.
  if (prepared.obstacle) throw InvalidInput(source.name, ": ", prepared.obstacle->message);
  executable->Prepare(Clones(InputsOf(prepared.data.data_sets[0])), viewer);
  viewer.ShowCode();
  if (const std::optional<std::string> missing = viewer.Missing()) {
    throw InvalidInput(request.backend.name, " at level ", mode.level, " gives no stage '",
                       *missing, "' for this case; it gives ", StrJoin(viewer.offered(), ", "));
  }
}

}  // namespace assay
