#include "assay/faker/graphs/graph_faker.h"

#include <algorithm>
#include <iterator>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/graphs/mutations.h"
#include "assay/faker/graphs/recipe_interpreter.h"
#include "assay/faker/graphs/signatures.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace graphs {
namespace {

constexpr int64_t kDefaultNodes = 10;
constexpr int64_t kMostNodes = 10000;
constexpr int kGraphAttempts = 40;
constexpr uint64_t kGraphsForEachLargeOne = 16;
// Each node gets this many attempts.
constexpr int kNodeAttempts = 60;

constexpr char kContribDomain[] = "com.microsoft";

constexpr int kFirstOpset = 7;
// Most runtimes lag behind ONNX, and most models are not very old.
constexpr int kOpsets[] = {9,  10, 11, 11, 12, 13, 13, 13, 14, 15, 16, 17, 17, 17,
                           18, 18, 18, 19, 19, 20, 20, 21, 21, 21, 22, 23, 23, 24};

// ONNX Runtime's domain stands for all its operators, and may be left out of a name that ONNX
// lacks.
std::vector<std::string> FullNames(const std::vector<std::string>& words) {
  const std::vector<std::string>& known = BuiltInRecipes().known_ops;
  std::vector<std::string> names;
  for (std::string word : words) {
    if (word == kContribDomain) {
      std::ranges::copy_if(known, std::back_inserter(names), IsContribOperator);
      continue;
    }
    if (const size_t colons = word.find("::"); colons != std::string::npos)
      word.replace(colons, 2, ".");
    const std::string full = StrCat(kContribDomain, ".", word);
    const bool is_short = !std::ranges::binary_search(known, word) && IsContribOperator(full);
    names.push_back(is_short ? full : word);
  }
  return names;
}

// A pattern that the base has already cannot be avoided.
std::vector<NodePattern> PatternsIn(const Options& options, const std::string& key,
                                    const InventRequest& request) {
  std::vector<NodePattern> patterns;
  for (const std::string& text : Split(options.GetString(key, ""), '+'))
    patterns.push_back(NodePattern::Parse(text));
  if (patterns.empty() || !request.base) return patterns;
  const std::vector<NodeFeatures> base =
      FeaturesOfNodes(request.base->model.graph(), request.base->inputs);
  std::erase_if(patterns, [&](const NodePattern& pattern) { return pattern.Matches(base); });
  return patterns;
}

Settings ReadSettings(const Options& options) {
  Settings settings{options.GetInt("nodes", kDefaultNodes),
                    FullNames(Split(options.GetString("ops", ""), '+'))};
  if (settings.nodes < 1 || settings.nodes > kMostNodes)
    throw InvalidInput("option nodes must be from 1 to ", kMostNodes);
  const std::vector<std::string>& known = BuiltInRecipes().known_ops;
  for (const std::string& op : settings.ops) {
    if (std::binary_search(known.begin(), known.end(), op)) continue;
    if (SignatureOf({.op = op, .opset = LatestOpset()}))
      throw InvalidInput("the graph faker has no recipe for ", op);
    throw InvalidInput(UnknownName("operator", op, known));
  }
  std::vector<std::string> names;
  for (const DType dtype : AllDTypes()) names.push_back(ToString(dtype));
  for (const std::string& name : Split(options.GetString("dtypes", ""), '+')) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw InvalidInput(UnknownName("dtype", name, names));
    settings.dtypes.push_back(AllDTypes()[found - names.begin()]);
  }
  return settings;
}

// Returns whether some input of an operator that was asked for takes a type that was.
bool OpsMayTakeDTypes(const Settings& settings) {
  for (const std::string& op : settings.ops) {
    const Signature* signature = FindSignature(op, LatestOpset());
    if (!signature) return true;
    for (const Signature::Input& input : signature->inputs) {
      for (const DType dtype : input.dtypes) {
        if (settings.Allows(dtype)) return true;
      }
    }
  }
  return settings.ops.empty() || settings.dtypes.empty();
}

class GraphGenerator {
 public:
  GraphGenerator(const InventRequest& request, const Options& options)
      : request_(request), settings_(ReadSettings(options)), random_(request.seed) {
    for (const Recipe& recipe : BuiltInRecipes().operators) {
      for (const std::string& op : recipe.names) {
        // Most backends lack ONNX Runtime's operators, so those come only on request.
        if (settings_.ops.empty() && IsContribOperator(op)) continue;
        if (settings_.Allows(op)) choices_.push_back({&recipe, &op});
      }
    }
    settings_.avoided = PatternsIn(options, "avoid", request);
    strictly_avoided_ = settings_.avoided.size();
    for (NodePattern& pattern : PatternsIn(options, "avoid_if_possible", request))
      settings_.avoided.push_back(std::move(pattern));
    settings_.is_large = !request.base && request.seed % kGraphsForEachLargeOne == 0;
    // A case keeps its size.
    if (request.base) settings_.nodes = kDefaultNodes;
    // The oracle never sees these as a finished graph, and a case may have custom operators.
    settings_.asks_oracle = request.base || settings_.sweeps();
  }

  FakeCase Invent() {
    std::optional<GrowingGraph> base;
    if (request_.base) base.emplace(request_, settings_);
    const int attempts = kGraphAttempts * (settings_.avoided.size() > strictly_avoided_ ? 2 : 1);
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (attempt == kGraphAttempts) settings_.avoided.resize(strictly_avoided_);
      try {
        FakeCase made = (base                 ? Mutant(*base)
                         : settings_.sweeps() ? SingleNode()
                                              : Grown())
                            .Finish(random_);
        Need(!base || !SameComputation(made.model.graph(), request_.base->model.graph()),
             "a change");
        return made;
      } catch (const Error& error) {
        reason_ = ReasonForGivingUp();
        // An oracle that lacks some operators has to choose the nodes itself.
        settings_.asks_oracle |= error.kind() == ErrorKind::kUnsupported;
      }
    }
    // One such case among many must not end the run.
    if (base) throw Unsupported("no valid mutation of the case was found: ", reason_);
    if (!OpsMayTakeDTypes(settings_)) {
      reason_ = StrCat("no input of ", StrJoin(settings_.ops, " or "), " takes ",
                       StrJoin(settings_.dtypes, " or "));
    }
    throw InvalidInput("no graph can be made of these operators and dtypes: ", reason_);
  }

 private:
  struct Choice {
    const Recipe* recipe;
    const std::string* op;
  };

  static bool SameComputation(const Graph& a, const Graph& b) {
    return a.nodes == b.nodes && a.outputs == b.outputs;
  }

  DType DrawMainType() {
    if (!settings_.dtypes.empty()) return random_.Pick(settings_.dtypes);
    constexpr DType kOthers[] = {DType::kFloat16, DType::kFloat16, DType::kFloat16, DType::kFloat64,
                                 DType::kFloat64, DType::kFloat64, DType::kInt32,   DType::kInt32,
                                 DType::kInt64,   DType::kInt64,   DType::kInt8,    DType::kUint8,
                                 DType::kBFloat16};
    return random_.Chance(0.8) ? DType::kFloat32 : random_.Pick(kOthers);
  }

  // Returns an opset that has the operator. Rare opsets come up seldom, unless it is in no other.
  int DrawOpset(const std::string& op) {
    for (int attempt = 0;; ++attempt) {
      const bool any = attempt > 20 || random_.Chance(settings_.sweeps() ? 0.1 : 0.01);
      const int opset =
          any ? static_cast<int>(random_.Int(kFirstOpset, LatestOpset())) : random_.Pick(kOpsets);
      if (op.empty() || FindSignature(op, opset)) return opset;
    }
  }

  // Returns whether the recipe added nodes, and left at most `most` in all.
  bool TryToApply(const Recipe& recipe, const std::string& op, DType main_type, bool may_be_new,
                  int64_t most, GrowingGraph& growing) {
    const size_t before = growing.nodes().size();
    try {
      ApplyRecipe({recipe, op, main_type, may_be_new}, growing, random_);
      Need(std::ssize(growing.nodes()) <= most, "more nodes");
      return growing.nodes().size() > before;
    } catch (const Error&) {
      reason_ = ReasonForGivingUp();
      growing.Cut(before);
      return false;
    }
  }

  GrowingGraph SingleNode() {
    Need(!choices_.empty(), "more than one node");
    const auto [recipe, op] = random_.Pick(choices_);
    for (int attempt = 0; attempt < kNodeAttempts; ++attempt) {
      GrowingGraph growing(request_, settings_, DrawOpset(*op));
      if (TryToApply(*recipe, *op, DType::kUndefined, true, 1, growing)) return growing;
    }
    throw InvalidInput(*op, ": ", reason_);
  }

  // Adds an operator or a mutated motif, or nothing if that fails.
  void Extend(GrowingGraph& growing, DType main_type, bool may_be_new, int64_t most) {
    const size_t first = growing.nodes().size();
    if (choices_.empty() || random_.Chance(first == 0 ? 0.6 : 0.25)) {
      const std::vector<Recipe>& motifs = BuiltInRecipes().motifs;
      const Recipe& motif = motifs[random_.Int(0, std::ssize(motifs) - 1)];
      if (!TryToApply(motif, "", main_type, may_be_new || random_.Chance(0.3), most, growing))
        return;
      for (int done = 0;
           std::ssize(growing.nodes()) < most && random_.Chance(done == 0 ? 0.6 : 0.3); ++done)
        Mutate(growing, first, random_);
      return;
    }
    // Without a second draw, the many operators that share one recipe would crowd out the others.
    Choice choice = random_.Pick(choices_);
    if (choice.recipe->names.size() > 12) choice = random_.Pick(choices_);
    if (TryToApply(*choice.recipe, *choice.op, main_type, may_be_new, most, growing) &&
        random_.Chance(0.03))
      growing.Expose(growing.nodes().back().outputs[0]);
  }

  GrowingGraph Grown() {
    GrowingGraph growing(request_, settings_,
                         DrawOpset(settings_.ops.empty() ? "" : random_.Pick(settings_.ops)));
    const DType main_type = DrawMainType();
    const int64_t most = settings_.nodes + (settings_.nodes + 2) / 4;
    for (int failures = 0; std::ssize(growing.nodes()) < settings_.nodes;) {
      const size_t before = growing.nodes().size();
      Extend(growing, main_type, before == 0 || failures > 8 || random_.Chance(0.04), most);
      failures = growing.nodes().size() > before ? 0 : failures + 1;
      if (failures > kNodeAttempts) throw InvalidInput(reason_);
    }
    return growing;
  }

  GrowingGraph Mutant(GrowingGraph growing) {
    do {
      // A case with nothing to change, such as one of sequences alone, can still grow.
      if (random_.Chance(0.9) && Mutate(growing, 0, random_)) continue;
      const DType main_type = DrawMainType();
      Extend(growing, main_type, random_.Chance(0.5), std::ssize(growing.nodes()) + 4);
    } while (random_.Chance(0.4));
    return growing;
  }

  const InventRequest& request_;
  Settings settings_;
  // So many of the settings' patterns hold even if no graph is found.
  size_t strictly_avoided_ = 0;
  RandomChoices random_;
  std::vector<Choice> choices_;
  // This says why the last attempt was given up.
  std::string reason_;
};

}  // namespace
}  // namespace graphs

FakeCase InventGraph(const InventRequest& request, const Options& options) {
  if (!request.evaluate) throw InvalidInput("the request has no oracle to evaluate graphs");
  return graphs::GraphGenerator(request, options).Invent();
}

ComponentInfo GraphFakerInfo() {
  return {
      .name = "graphs",
      .summary = "Whole graphs for `assay fuzz`: random operators, and motifs that compilers fuse",
      .options = {{"nodes", "about how many (default 10); 1 sweeps single kernels"},
                  {"ops", "the only operators to use, as Conv+Relu"},
                  {"dtypes", "the only types for their data, as float32+int64"},
                  {"avoid", "what no graph may have, as Resize+Conv dilations+opset<13"},
                  {"avoid_if_possible", "the same, unless no graph can be made without it"}}};
}

}  // namespace assay
