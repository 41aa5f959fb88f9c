#include "assay/workflows/fuzz/refusals.h"

#include <algorithm>
#include <utility>

namespace assay {
namespace {

// The lessons are taken in batches, and one batch late, so that a job seldom waits for another.
constexpr int64_t kTurnsInABatch = 32;

void DropPatternsThatMatch(std::span<const NodeFeatures> nodes, Refusals::Refusal& refusal) {
  std::erase_if(refusal, [&](const NodePattern& pattern) { return pattern.Matches(nodes); });
}

}  // namespace

Refusals::Refusals(const std::vector<NodePattern>& earlier) {
  for (const NodePattern& pattern : earlier) refusals_.push_back({pattern});
  avoided_[0] = Avoided();
}

std::vector<NodePattern> Refusals::Avoided() const {
  std::set<NodePattern> patterns;
  for (const Refusal& refusal : refusals_) {
    if (!refusal.empty()) patterns.insert(refusal.front());
  }
  return {patterns.begin(), patterns.end()};
}

void Refusals::LearnBefore(int64_t turn) {
  for (; !lessons_.empty() && lessons_.begin()->first < turn; lessons_.erase(lessons_.begin())) {
    Lesson& lesson = lessons_.begin()->second;
    supported_.insert(lesson.supported.begin(), lesson.supported.end());
    for (Refusal& refusal : refusals_) DropPatternsThatMatch(lesson.supported, refusal);
    for (Refusal& refusal : lesson.refusals) {
      for (const NodeFeatures& node : supported_) DropPatternsThatMatch({&node, 1}, refusal);
      if (!refusal.empty() && std::ranges::count(refusals_, refusal) == 0)
        refusals_.push_back(std::move(refusal));
    }
  }
}

std::vector<NodePattern> Refusals::AvoidedAt(int64_t turn) {
  const int64_t needed = std::max<int64_t>(turn / kTurnsInABatch - 1, 0) * kTurnsInABatch;
  std::unique_lock lock(mutex_);
  while (learnt_turns_ < needed) {
    const int64_t end = learnt_turns_ + kTurnsInABatch;
    if (std::distance(lessons_.begin(), lessons_.lower_bound(end)) < kTurnsInABatch) {
      taught_.wait(lock);
      continue;
    }
    LearnBefore(learnt_turns_ = end);
    avoided_[end] = Avoided();
    // A turn that has not ended holds up all that would need a later batch than the next.
    avoided_.erase(end - 3 * kTurnsInABatch);
  }
  return avoided_.at(needed);
}

void Refusals::Teach(int64_t turn, Lesson lesson) {
  const std::lock_guard lock(mutex_);
  lessons_[turn] = std::move(lesson);
  taught_.notify_all();
}

std::vector<NodePattern> Refusals::Finish() {
  LearnBefore(INT64_MAX);
  return Avoided();
}

Refusals::Refusal RefusalOf(const NodePattern& needs, const std::vector<NodeFeatures>& nodes) {
  if (needs.terms.empty()) return {};
  Refusals::Refusal refusal = {needs};
  if (needs.terms.size() > 1) return refusal;
  const auto node = std::ranges::find_if(
      nodes, [&](const NodeFeatures& each) { return NodePattern::Fits(needs.terms[0], each); });
  if (node == nodes.end()) return refusal;
  // No trial could change these, so they are the next suspects.
  std::vector<std::string> rank;
  std::ranges::copy_if(node->others, std::back_inserter(rank),
                       [](const std::string& word) { return word.starts_with(kRankPrefix); });
  const std::vector<std::string> types(node->dtypes.begin(), node->dtypes.end());
  const std::vector<std::string> options(node->options.begin(), node->options.end());
  std::vector<std::string> all = options;
  all.insert(all.end(), types.begin(), types.end());
  all.insert(all.end(), node->others.begin(), node->others.end());
  for (const std::vector<std::string>& further : {rank, types, options, all}) {
    NodePattern::Term term = needs.terms[0];
    for (const std::string& word : further) {
      if (std::ranges::count(term, word) == 0) term.push_back(word);
    }
    if (term != needs.terms[0]) refusal.push_back({{term}});
  }
  return refusal;
}

}  // namespace assay
