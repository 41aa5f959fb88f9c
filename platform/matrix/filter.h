// GoogleTest's filter syntax.
#ifndef ASSAY_MATRIX_FILTER_H_
#define ASSAY_MATRIX_FILTER_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// "pos1:pos2-neg1:neg2". A pattern matches a whole name, with '*' for any text and '?' for one
// byte. No positive pattern means all names.
class Filter {
 public:
  explicit Filter(std::string_view text = "");

  bool Accepts(std::string_view name) const;

 private:
  std::vector<std::string> positive_;
  std::vector<std::string> negative_;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_FILTER_H_
