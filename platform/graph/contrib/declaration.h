// The tables that declare the operators, each in the file of its name.
#ifndef ASSAY_CONTRIB_DECLARATION_H_
#define ASSAY_CONTRIB_DECLARATION_H_

#include <span>
#include <string_view>

#include "assay/contrib/definition.h"

namespace assay::contrib {

// Spaces separate the items of each list, and a '?' ends an optional one.
struct Declaration {
  std::string_view op;
  // "X:T bias:T? mask:int32?". A type is an element type or one of `types`. The last input may end
  // in "...", and then stands for one or more.
  std::string_view inputs;
  // All but the first are optional.
  std::string_view outputs;
  // "T=float16,float32 Q=int8,uint8".
  std::string_view types;
  // "K:int bits:int=4 scale:float? pads:ints? params:floats? auto_pad:string=NOTSET".
  std::string_view attributes;
  BodyFunction body;
  std::string_view domain = "com.microsoft";
  int standard_from = 0;
};

Definition ReadDeclaration(const Declaration& declaration);

std::span<const Declaration> AttentionOperators();
std::span<const Declaration> BlockQuantizedOperators();
std::span<const Declaration> FusedOperators();
std::span<const Declaration> GroupQueryOperators();
std::span<const Declaration> NormalizationOperators();
std::span<const Declaration> QuantizedOperators();

}  // namespace assay::contrib

#endif  // ASSAY_CONTRIB_DECLARATION_H_
