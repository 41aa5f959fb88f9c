#include "assay/show/stages.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/matrix/case_data.h"
#include "assay/onnx/inference.h"
#include "assay/picture/svg.h"

namespace assay {
namespace {

constexpr char kFaker[] = "random";
constexpr char kOracle[] = "reference";

// The host of everything that runs, which picks out what was asked for.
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

  // The first stage that was asked for and has not come.
  std::optional<std::string> Missing() const {
    for (const std::string& stage : request_.stages) {
      if (std::ranges::count(offered_, stage) == 0) return stage;
    }
    return std::nullopt;
  }

  const std::vector<std::string>& offered() const { return offered_; }

 private:
  // Returns whether it is wanted.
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

int LevelFor(const ShowRequest& request, Backend& backend) {
  const std::vector<int> levels = backend.Traits(request.backend.options).levels;
  if (levels.empty()) return 0;
  const int level = request.level.value_or(levels.back());
  if (std::ranges::count(levels, level) == 0) {
    throw InvalidInput("backend ", request.backend.name, " has no level ", level, "; it has ",
                       StrJoin(levels, ", "));
  }
  return level;
}

Model AfterPasses(const Model& model, const ShowRequest& request, Registry& registry, Host& host) {
  if (request.passes.empty()) return model;
  PassContext context{.host = host};
  context.evaluator = [&](const Graph& constant) {
    Host silent;
    return registry.GetBackend(kOracle)->Compile(constant, {}, silent)->Run({}, silent);
  };
  Graph graph = model.graph();
  for (const ComponentSpec& spec : request.passes) {
    registry.CheckOptions(ComponentKind::kPass, spec.name, spec.options);
    context.required.insert(spec.name);
    ApplyPass(registry.GetPass(spec.name)(spec.options), graph, context);
  }
  return graph;
}

}  // namespace

GraphFormat ParseGraphFormat(const std::string& name) {
  const std::vector<std::string> names = {"text", "onnxtxt", "svg"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InvalidInput(UnknownName("format", name, names));
  return static_cast<GraphFormat>(found - names.begin());
}

void ShowStages(const CaseSource& source, const ShowRequest& request, Registry& registry,
                const std::function<void(const Stage&)>& show) {
  const CaseData data = LoadCase(source);
  Viewer viewer(request, registry, show);
  viewer.ShowCase(data.model.graph());
  if (!viewer.Missing()) return;

  registry.CheckOptions(ComponentKind::kBackend, request.backend.name, request.backend.options);
  const std::shared_ptr<Backend> backend = registry.GetBackend(request.backend.name);
  const CompileOptions options{.level = LevelFor(request, *backend),
                               .options = request.backend.options};
  const Faker faker = registry.GetFaker(kFaker);
  FakeRequest fake{data.model, data.data_sets[0].inputs, 0, source.has_placeholder_weights()};
  fake.model = faker.model(fake, {}).value_or(data.model);
  const Model model = AfterPasses(fake.model, request, registry, viewer);
  const bool by_pass = std::ranges::count(request.stages, kEveryPassStage) > 0;
  if (!viewer.Missing() && !by_pass) return;

  const std::unique_ptr<Executable> executable = backend->Compile(model, options, viewer);
  if (!viewer.Missing()) return;

  // Code is generated only once the shapes are known.
  const std::vector<Value> faked = faker.inputs(fake, {});
  std::vector<Value> inputs;
  size_t next = 0;
  for (const std::optional<Value>& stored : fake.inputs)
    inputs.push_back(stored ? *stored : faked.at(next++));
  executable->Prepare(inputs, viewer);
  viewer.ShowCode();
  if (const std::optional<std::string> missing = viewer.Missing()) {
    throw InvalidInput(request.backend.name, " at level ", options.level, " gives no stage '",
                       *missing, "' for this case; it gives ", StrJoin(viewer.offered(), ", "));
  }
}

}  // namespace assay
