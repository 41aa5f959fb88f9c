#include "assay/faker/graphs/recipe_check.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/graphs/recipe_interpreter.h"
#include "assay/faker/graphs/signatures.h"
#include "assay/onnx/schema.h"

namespace assay::graphs {
namespace {

using Names = std::set<std::string>;

// Returns the names of the operator's attributes at any opset, and perhaps those of its inputs.
// Returns nothing if no opset has the operator.
std::optional<Names> KeysOf(const std::string& op, bool with_inputs) {
  std::optional<Names> keys;
  for (int opset = 1; opset <= LatestOpset(); ++opset) {
    const Signature* signature = FindSignature(op, opset);
    if (signature == nullptr) continue;
    if (!keys) keys.emplace();
    for (const auto& [key, attribute] : signature->attributes) keys->insert(key);
    for (const Signature::Input& input : signature->inputs) {
      if (with_inputs) keys->insert(input.name);
    }
  }
  return keys;
}

template <typename Ops>
bool AnyHasKey(const Ops& ops, const std::string& key, bool with_inputs) {
  return std::ranges::any_of(ops, [&](const std::string& op) {
    return KeysOf(op, with_inputs).value_or(Names()).contains(key);
  });
}

const BuiltInFunction* FindBuiltInFunction(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltInFunctions, name, &BuiltInFunction::name);
  return found == std::end(kBuiltInFunctions) ? nullptr : found;
}

bool IsBuiltInName(const std::string& name) {
  return std::ranges::count(kBuiltInNames, name) > 0 ||
         std::ranges::any_of(AllDTypes(), [&](DType dtype) { return ToString(dtype) == name; });
}

class RecipeReader {
 public:
  explicit RecipeReader(const RecipeTable& table) : table_(table) {}

  Names Run() {
    for (const Recipe& recipe : table_.operators) {
      for (const std::string& op : recipe.names) CheckOperator(recipe.place, op);
      Check(recipe.body, {{"$", Names(recipe.names.begin(), recipe.names.end())}});
    }
    for (const Recipe& motif : table_.motifs) Check(motif.body, {});
    for (const auto& [name, recipe] : table_.attributes) {
      const size_t dot = name.find('.');
      const std::vector<std::string> ops =
          dot == std::string::npos ? table_.known_ops : std::vector{name.substr(0, dot)};
      if (!AnyHasKey(ops, name.substr(dot + 1), /*with_inputs=*/false))
        Report(recipe.place, "unknown attribute '", name, "'");
      Check(recipe.body, {});
    }
    for (const auto& [name, function] : table_.functions) {
      if (FindBuiltInFunction(name)) Report(function.place, "'", name, "' is a built-in function");
      Scope scope = {{"$", callers_[name]}};
      for (const std::string& parameter : function.names) scope[parameter] = {};
      Check(function.body, scope);
    }
    return mistakes_;
  }

 private:
  // A scope maps each name to the operators that it may stand for, as far as those are known.
  using Scope = std::map<std::string, Names>;

  template <typename... Parts>
  void Report(const std::string& place, const Parts&... message) {
    mistakes_.insert(StrCat(place, ": ", message...));
  }

  void CheckOperator(const std::string& place, const std::string& op) {
    if (!KeysOf(op, /*with_inputs=*/false)) Report(place, "unknown operator '", op, "'");
  }

  // The names that the term defines are forgotten afterwards, as they must be if it may not run.
  Names Check(const Term& term, Scope scope) { return CheckAndDefine(term, scope); }

  // Returns the operators that the term may stand for.
  Names CheckAndDefine(const Term& term, Scope& scope) {
    Names ops;
    if (term.kind == Term::kOperator) {
      CheckOperator(term.Place(), term.text);
      ops = {term.text};
    } else if (term.kind == Term::kName && scope.contains(term.text)) {
      ops = scope.at(term.text);
    } else if (term.kind == Term::kName) {
      if (!IsBuiltInName(term.text)) Report(term.Place(), "unknown name '", term.text, "'");
    } else if (term.AddsNode()) {
      CheckNode(term, scope);
    } else if (term.kind == Term::kCall) {
      CheckCall(term, scope);
    } else if (term.IsForm("=")) {
      ops = CheckAndDefine(term.parts[1], scope);
      scope[term.parts[0].text] = ops;
    } else if (term.IsForm("|") || term.IsForm("?")) {
      for (const Term& part : term.parts) ops.merge(Check(part, scope));
    } else {
      for (const Term& part : term.parts) ops = CheckAndDefine(part, scope);
    }
    return ops;
  }

  void CheckNode(const Term& call, Scope& scope) {
    const Names ops = CheckAndDefine(call.parts[0], scope);
    for (const Term& argument : std::span(call.parts).subspan(1)) {
      if (!argument.IsForm("=")) {
        if (argument.kind != Term::kName || argument.text != "*") CheckAndDefine(argument, scope);
        continue;
      }
      const std::string& key = argument.parts[0].text;
      if (key != "outputs" && !ops.empty() && !AnyHasKey(ops, key, /*with_inputs=*/true)) {
        Report(argument.Place(), "no opset gives ", StrJoin(ops, " or "),
               " an attribute or input '", key, "'");
      }
      Check(argument.parts[1], scope);
    }
  }

  void CheckCall(const Term& call, Scope scope) {
    const std::string& name = call.parts[0].text;
    const std::span<const Term> arguments = std::span(call.parts).subspan(1);
    BuiltInFunction expected{};
    if (const auto found = table_.functions.find(name); found != table_.functions.end()) {
      expected = {name, found->second.names.size(), found->second.names.size()};
      if (scope.contains("$")) callers_[name].merge(Names(scope.at("$")));
    } else if (const BuiltInFunction* built_in = FindBuiltInFunction(name)) {
      expected = *built_in;
    } else {
      Report(call.Place(), "unknown function '", name, "'");
      return;
    }
    if (arguments.size() < expected.least_arguments || arguments.size() > expected.most_arguments) {
      Report(call.Place(), name, "() cannot take ", Counted(std::ssize(arguments), "argument"));
      return;
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Term& argument = arguments[i];
      if (i == 1 && IsListed(name, "each fill")) scope["it"] = {};
      if (i == 1 && IsListed(name, "any const mate")) {
        if (!FindDomain(argument.text))
          Report(argument.Place(), "unknown domain '", argument.text, "'");
      } else if (name == "body") {
        CheckAndDefine(argument, scope);
      } else {
        Check(argument, scope);
      }
    }
  }

  const RecipeTable& table_;
  // This maps a function to the operators whose recipes call it, which its `$` stands for.
  Scope callers_;
  Names mistakes_;
};

class RecipeApplier {
 public:
  explicit RecipeApplier(const RecipeTable& table) : table_(table) {}

  Names Run() {
    std::vector<Target> targets;
    for (const Recipe& recipe : table_.operators) {
      for (const std::string& op : recipe.names) targets.push_back({&recipe, op});
    }
    for (const Recipe& motif : table_.motifs) targets.push_back({&motif, ""});
    for (Target& target : targets) {
      for (size_t i = 0; i < targets.size(); ++i) {
        if (target.op.empty() ? &targets[i] == &target : targets[i].op == target.op)
          target.siblings.push_back(i);
      }
    }
    // Only the recipes that still have a term without a success get the later rounds.
    for (int round = 0; round < kMostRounds; ++round) {
      for (Target& target : targets) {
        if (round < kLeastRounds || !target.succeeded || MayProveATerm(target, targets))
          Apply(target);
      }
    }
    for (const Target& target : targets) {
      if (!target.succeeded) {
        mistakes_.insert(StrCat(target.recipe->place,
                                ": the recipe never gives a valid graph: ", target.reason));
        continue;
      }
      for (const Term* term : target.failed) {
        if (succeeded_.contains(term)) continue;
        const std::string what =
            term->kind == Term::kText ? StrCat("'", term->text, "'") : "a node";
        mistakes_.insert(StrCat(term->Place(), ": ", what,
                                " here never gives a valid graph: ", reasons_.at(term)));
      }
    }
    return mistakes_;
  }

 private:
  static constexpr int kLeastRounds = 40;
  static constexpr int kMostRounds = 20000;

  struct Target {
    const Recipe* recipe;
    std::string op;
    bool succeeded = false;
    std::string reason;
    // These terms were part of an attempt that failed.
    std::set<const Term*> failed;
    // These are the indices of this target, and of the others for its operator.
    std::vector<size_t> siblings;
  };

  // An attribute's value that fails in one recipe of an operator may suit another of its recipes.
  bool MayProveATerm(const Target& target, const std::vector<Target>& targets) const {
    const auto is_open = [&](const Term* term) { return !succeeded_.contains(term); };
    return std::ranges::any_of(target.siblings, [&](size_t index) {
      return std::ranges::any_of(targets[index].failed, is_open);
    });
  }

  void Apply(Target& target) {
    GrowingGraph growing(request_, settings_, static_cast<int>(random_.Int(7, LatestOpset())));
    std::vector<const Term*> trace;
    bool succeeded = false;
    try {
      ApplyRecipe({*target.recipe, target.op, DType::kFloat32, true, table_, &trace}, growing,
                  random_);
      succeeded = target.succeeded = true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal) mistakes_.insert(error.what());
      target.reason = error.what();
    }
    for (const Term* term : trace) {
      if (term->kind != Term::kText && !term->AddsNode()) continue;
      (succeeded ? succeeded_ : target.failed).insert(term);
      if (!succeeded) reasons_[term] = target.reason;
    }
  }

  const RecipeTable& table_;
  const InventRequest request_{};
  const Settings settings_{.nodes = 10};
  RandomChoices random_{1};
  std::set<const Term*> succeeded_;
  std::map<const Term*, std::string> reasons_;
  Names mistakes_;
};

}  // namespace

std::set<std::string> FindMistakesByReading(const RecipeTable& table) {
  return RecipeReader(table).Run();
}

std::set<std::string> FindMistakesByApplying(const RecipeTable& table) {
  return RecipeApplier(table).Run();
}

}  // namespace assay::graphs
