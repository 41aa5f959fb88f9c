// Operators that do the same kind of work share a colour.
#ifndef ASSAY_PICTURE_FAMILY_H_
#define ASSAY_PICTURE_FAMILY_H_

#include <string_view>

#include "assay/ir/graph.h"

namespace assay {

// One that white text can be read on, in light and dark surroundings.
std::string_view FamilyColour(const Node& node);

}  // namespace assay

#endif  // ASSAY_PICTURE_FAMILY_H_
