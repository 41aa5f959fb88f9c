// What a user says of the runs of one compiled model, with the options `sizes` and `feeds`.
#ifndef ASSAY_ENGINE_OPTIONS_SEQUENCE_SETTING_H_
#define ASSAY_ENGINE_OPTIONS_SEQUENCE_SETTING_H_

#include <cstdint>
#include <string>
#include <vector>

namespace assay {

// A cell holds the inputs and outputs of all its data sets at once, so options make no more.
inline constexpr int64_t kMostMadeDataSets = 4096;

struct SweptDim {
  // It is a symbol of the inputs' shapes, or a pattern with '*'.
  std::string symbol;
  std::vector<int64_t> sizes;
};

using SizeSweep = std::vector<SweptDim>;

// Reads "batch=1,8:tokens=1..64". Throws what is wrong with it.
SizeSweep ParseSizeSweep(const std::string& text);
std::string ToString(const SizeSweep& sweep);

// Both names have one '*', which stands for the same text in each, or neither has.
struct FeedRule {
  std::string input;
  std::string output;
};

using FeedRules = std::vector<FeedRule>;

// Reads "h=next_h,past*=present*". Throws what is wrong with it.
FeedRules ParseFeedRules(const std::string& text);
std::string ToString(const FeedRules& rules);

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_SEQUENCE_SETTING_H_
