// What the attention operators share. Queries, keys and values by head have the axes
// [batch, heads, sequence, head size], and a bias is added to scores of [batch, heads, queries,
// keys].
#ifndef ASSAY_CONTRIB_ATTENTION_PARTS_H_
#define ASSAY_CONTRIB_ATTENTION_PARTS_H_

#include <string>

#include "assay/contrib/writer.h"

namespace assay::contrib {

struct Heads {
  std::string queries;
  std::string keys;
  std::string values;
};

// These two return kUnknown for kUnknown. The first throws InvalidInput if there is a remainder.
int64_t HeadSize(int64_t hidden, int64_t heads);
int64_t HiddenSize(int64_t head_size, int64_t heads);

// These two convert from and to [batch, sequence, heads * head size].
std::string SplitHeads(Writer& g, const std::string& x, int64_t heads, int64_t head_size);
std::string JoinHeads(Writer& g, const std::string& x, int64_t hidden);

// Returns a bias of float32, which is 0 where a key is visible.
std::string BiasUnless(Writer& g, const std::string& visible, double elsewhere);

// Returns the input `attention_bias` in float32, or an empty name if it is left out.
std::string GivenBias(Writer& g, int64_t batch, int64_t queries);

// Returns the result by head, under the call's `scale` and `softcap`. The bias may be left out.
std::string Attend(Writer& g, const Heads& heads, const std::string& bias);

// Turns pairs of elements of each head by the angles in `cos_cache` and `sin_cache`, at positions
// of [batch, sequence]. The caches have a column for each pair, and further elements stay.
std::string Rotate(Writer& g, const std::string& x, int64_t head_size, const std::string& positions,
                   bool is_interleaved);

}  // namespace assay::contrib

#endif  // ASSAY_CONTRIB_ATTENTION_PARTS_H_
