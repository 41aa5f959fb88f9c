// GoogleTest's filter syntax.
#ifndef ASSAY_MATRIX_FILTER_H_
#define ASSAY_MATRIX_FILTER_H_

#include <string_view>

namespace assay {

// "pos1:pos2-neg1:neg2". A pattern matches a whole name, with '*' for any text and '?' for one
// byte. No positive pattern means all names.
bool FilterAccepts(std::string_view filter, std::string_view name);

}  // namespace assay

#endif  // ASSAY_MATRIX_FILTER_H_
