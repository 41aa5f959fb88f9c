// GoogleTest's filter syntax.
#ifndef ASSAY_MATRIX_FILTER_H_
#define ASSAY_MATRIX_FILTER_H_

#include <string_view>

namespace assay {

// A filter is "pos1:pos2-neg1:neg2". A pattern matches a whole name, with '*' for any text and '?'
// for one byte. A filter without a positive pattern starts from all names.
bool FilterAccepts(std::string_view filter, std::string_view name);

}  // namespace assay

#endif  // ASSAY_MATRIX_FILTER_H_
