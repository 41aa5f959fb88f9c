// Ensembles of decision trees, in ONNX's two encodings.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "assay/backends/reference/ml/kernels.h"
#include "assay/backends/reference/ml/scores.h"

namespace assay::reference {
namespace {

// These three have the numbers that TreeEnsemble gives them.
enum Comparison { kAtMost, kLess, kAtLeast, kGreater, kEqual, kNotEqual, kMember, kLeaf };
enum Aggregate { kAverage, kSum, kLeast, kMost };
constexpr std::string_view kTransforms[] = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO",
                                            "PROBIT"};

struct TreeNode {
  bool Holds(double x) const {
    if (std::isnan(x) && missing_is_true) return true;
    if (comparison == kMember) return std::ranges::count(members, x) > 0;
    const bool results[] = {x <= split, x<split, x >= split, x> split, x == split, x != split};
    return results[comparison];
  }

  Comparison comparison = kLeaf;
  int64_t feature = 0;
  double split = 0;
  std::vector<double> members;
  bool missing_is_true = false;
  int64_t if_true = 0;
  int64_t if_false = 0;
  // A leaf adds these weights to these targets.
  std::vector<std::pair<int64_t, double>> votes;
};

struct Forest {
  const TreeNode& LeafFor(int64_t root, std::span<const double> x) const {
    int64_t place = root;
    for (size_t steps = 0;; ++steps) {
      Require(place >= 0 && place < std::ssize(nodes), "a branch leads to no node");
      Require(steps < nodes.size(), "a tree has a cycle");
      const TreeNode& node = nodes[place];
      if (node.comparison == kLeaf) return node;
      Require(node.feature >= 0 && node.feature < std::ssize(x), "there is no feature ",
              node.feature);
      place = node.Holds(x[node.feature]) ? node.if_true : node.if_false;
    }
  }

  // `bases` is empty, or has a number to add to each target.
  std::vector<Scores> Predict(const Call& call, int64_t targets, Aggregate aggregate,
                              std::span<const double> bases, DType summed_in) const {
    Require(targets > 0 && targets <= INT32_MAX, "it needs a target");
    Require(bases.empty() || std::ssize(bases) == targets, "it needs ", targets, " base values");
    const Array x = FeatureRows(call.UsuallyRounded(call[0]));
    std::vector<Scores> rows(x.dim(0));
    for (int64_t i = 0; i < x.dim(0); ++i) {
      std::vector<std::vector<double>> weights(targets);
      for (const int64_t root : roots) {
        for (const auto& [target, weight] : LeafFor(root, RowOf(x, i)).votes) {
          Require(target >= 0 && target < targets, "there is no target ", target);
          weights[target].push_back(
              aggregate == kAverage ? weight / static_cast<double>(roots.size()) : weight);
        }
      }
      for (std::vector<double>& own : weights) {
        if (aggregate >= kLeast && !own.empty())
          own = {aggregate == kLeast ? std::ranges::min(own) : std::ranges::max(own)};
        NoisySum sum;
        if (!bases.empty()) sum.Add(bases[rows[i].size()]);
        for (const double weight : own) sum.Add(weight);
        rows[i].push_back(sum.Total(call, summed_in));
      }
    }
    return rows;
  }

  std::vector<TreeNode> nodes;
  Ints roots;
};

Ints ListOfLength(const Call& call, const std::string& name, size_t length) {
  Ints list = call.IntList(name.c_str());
  Require(list.size() == length, name, " needs ", length, " numbers");
  return list;
}

// Reads what both encodings say of each node in the same way.
Forest ReadNodes(const Call& call, const Ints& comparisons, const Array& splits) {
  const size_t count = comparisons.size();
  Require(std::cmp_equal(splits.size(), count), "each node needs a threshold");
  const Ints features = ListOfLength(call, "nodes_featureids", count);
  const Ints missing = call.IntList("nodes_missing_value_tracks_true", count, 0);
  const Ints if_true = ListOfLength(call, "nodes_truenodeids", count);
  const Ints if_false = ListOfLength(call, "nodes_falsenodeids", count);
  Forest forest;
  for (size_t i = 0; i < count; ++i) {
    Require(comparisons[i] >= kAtMost && comparisons[i] <= kLeaf, "node ", i,
            " has an unknown mode");
    forest.nodes.push_back({static_cast<Comparison>(comparisons[i]),
                            features[i],
                            splits.reals()[i],
                            {},
                            missing[i] != 0,
                            if_true[i],
                            if_false[i]});
  }
  return forest;
}

// Before opset 5, a node goes by the number of its tree and its own. `stem` names the leaves'
// lists.
Forest ReadNumberedForest(const Call& call, const std::string& stem) {
  constexpr std::string_view kModes[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                         "BRANCH_EQ",  "BRANCH_NEQ", "",           "LEAF"};
  Ints comparisons;
  for (const std::string& mode : call.StringList("nodes_modes"))
    comparisons.push_back(std::ranges::find(kModes, mode) - std::begin(kModes));
  Forest forest = ReadNodes(call, comparisons, ListAttribute(call, "nodes_values"));
  const Ints trees = ListOfLength(call, "nodes_treeids", comparisons.size());
  const Ints numbers = ListOfLength(call, "nodes_nodeids", comparisons.size());
  std::map<std::pair<int64_t, int64_t>, int64_t> places;
  std::set<int64_t> seen;
  for (int64_t i = 0; i < std::ssize(trees); ++i) {
    places[{trees[i], numbers[i]}] = i;
    if (seen.insert(trees[i]).second) forest.roots.push_back(i);
  }
  const auto place_of = [&](int64_t tree, int64_t number) {
    const auto found = places.find({tree, number});
    Require(found != places.end(), "tree ", tree, " has no node ", number);
    return found->second;
  };
  for (size_t i = 0; i < trees.size(); ++i) {
    TreeNode& node = forest.nodes[i];
    if (node.comparison == kLeaf) continue;
    node.if_true = place_of(trees[i], node.if_true);
    node.if_false = place_of(trees[i], node.if_false);
  }
  const Array weights = ListAttribute(call, stem + "_weights");
  const Ints leaf_trees = ListOfLength(call, stem + "_treeids", weights.size());
  const Ints leaves = ListOfLength(call, stem + "_nodeids", weights.size());
  const Ints targets = ListOfLength(call, stem + "_ids", weights.size());
  for (size_t i = 0; i < targets.size(); ++i)
    forest.nodes[place_of(leaf_trees[i], leaves[i])].votes.emplace_back(targets[i],
                                                                        weights.reals()[i]);
  return forest;
}

Results TreeEnsembleRegressor(const Call& call) {
  const std::string_view name = call.Choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  const Aggregate aggregate = name == "SUM"       ? kSum
                              : name == "AVERAGE" ? kAverage
                              : name == "MIN"     ? kLeast
                                                  : kMost;
  const int64_t targets = call.Int("n_targets");
  const Array bases = ListAttribute(call, "base_values");
  std::vector<Scores> rows = ReadNumberedForest(call, "target")
                                 .Predict(call, targets, aggregate, bases.reals(), DType::kFloat32);
  for (Scores& scores : rows) Transform(TransformOf(call), scores);
  return ArrayOfScores(DType::kFloat32, rows, targets);
}

// With two labels, the trees may give one score, which is that of the second label. If it is a
// probability, the first label has the rest. Otherwise it has the negative.
Results TreeEnsembleClassifier(const Call& call) {
  const Array labels = ListAttribute(call, "classlabels");
  const Ints ids = call.IntList("class_ids");
  const bool has_one_score = labels.size() == 2 && std::set(ids.begin(), ids.end()).size() == 1;
  const Array weights = ListAttribute(call, "class_weights");
  const bool is_probability = (TransformOf(call) == "NONE" || TransformOf(call) == "PROBIT") &&
                              std::ranges::all_of(weights.reals(), [](double x) { return x >= 0; });
  const Array given = ListAttribute(call, "base_values");
  Scores bases(given.reals().begin(), given.reals().end());
  if (has_one_score && bases.size() == 1) bases = {bases[0], bases[0]};
  std::vector<Scores> rows =
      ReadNumberedForest(call, "class").Predict(call, labels.size(), kSum, bases, DType::kFloat32);
  Ints winners;
  for (Scores& scores : rows) {
    if (has_one_score) {
      const double score = scores[ids[0] == 0 ? 0 : 1];
      scores = {is_probability ? 1 - score : -score, score};
    }
    winners.push_back(IndexOfLargest(scores));
    Transform(TransformOf(call), scores);
  }
  return {TakeAlong(labels, 0, winners), ArrayOfScores(DType::kFloat32, rows, labels.size())};
}

Results TreeEnsemble(const Call& call) {
  const Array modes = ListAttribute(call, "nodes_modes");
  Forest forest = ReadNodes(call, {modes.ints().begin(), modes.ints().end()},
                            ListAttribute(call, "nodes_splits"));
  const int64_t count = modes.size();
  const Ints true_leaves = ListOfLength(call, "nodes_trueleafs", count);
  const Ints false_leaves = ListOfLength(call, "nodes_falseleafs", count);
  const Array members = ListAttribute(call, "membership_values");
  int64_t next = 0;
  for (int64_t i = 0; i < count; ++i) {
    TreeNode& node = forest.nodes[i];
    // The leaves follow the other nodes.
    for (const auto& [branch, is_leaf] :
         {std::pair(&node.if_true, true_leaves[i]), {&node.if_false, false_leaves[i]}}) {
      Require(*branch >= 0 && *branch < (is_leaf != 0 ? INT32_MAX : count),
              "a branch leads to no node");
      *branch += is_leaf != 0 ? count : 0;
    }
    if (node.comparison != kMember) continue;
    for (; next < members.size() && !std::isnan(members.reals()[next]); ++next)
      node.members.push_back(members.reals()[next]);
    ++next;
  }
  const Array weights = ListAttribute(call, "leaf_weights");
  const Ints targets = ListOfLength(call, "leaf_targetids", weights.size());
  for (size_t i = 0; i < targets.size(); ++i)
    forest.nodes.push_back({.votes = {{targets[i], weights.reals()[i]}}});
  forest.roots = call.IntList("tree_roots");
  const int64_t aggregate = call.Int("aggregate_function");
  const int64_t transform = call.Int("post_transform");
  Require(aggregate >= kAverage && aggregate <= kMost, "aggregate_function is ", aggregate);
  Require(transform >= 0 && transform < std::ssize(kTransforms), "post_transform is ", transform);
  const DType dtype = call[0].dtype();
  std::vector<Scores> rows =
      forest.Predict(call, call.Int("n_targets"), static_cast<Aggregate>(aggregate), {},
                     dtype == DType::kFloat64 ? dtype : DType::kFloat32);
  for (Scores& scores : rows) Transform(kTransforms[transform], scores);
  return ArrayOfScores(dtype, rows, call.Int("n_targets"));
}

constexpr Kernel kTreeKernels[] = {
    {"ai.onnx.ml::TreeEnsemble", TreeEnsemble},
    {"ai.onnx.ml::TreeEnsembleClassifier", TreeEnsembleClassifier},
    {"ai.onnx.ml::TreeEnsembleRegressor", TreeEnsembleRegressor},
};

}  // namespace

std::span<const Kernel> TreeKernels() { return kTreeKernels; }

}  // namespace assay::reference
