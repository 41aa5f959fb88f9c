#include "assay/picture/family.h"

namespace assay {
namespace {

struct Family {
  std::string_view colour;
  // Parts of operators' names, between spaces.
  std::string_view stems;
};

// The first match counts.
constexpr Family kFamilies[] = {
    {"#a8467f", "Quantize Dequantize Cast"},
    {"#3563c9", "Conv Gemm MatMul Einsum Attention LSTM GRU RNN"},
    {"#7657c8", "Norm LRN"},
    {"#1d7f8f", "Pool Unpool Reduce Arg TopK Cum"},
    {"#b9552b", "Relu Elu Selu Celu Gelu Sigmoid Tanh Soft Hard Swish Mish Clip Shrink"},
    {"#8a6a1c",
     "Shape shape Size Transpose Flatten queeze Concat Split Slice Gather Scatter Pad "
     "Tile Expand Resize Upsample Space Identity Trilu Compress Col2Im"},
    {"#b23b4e", "If Loop Scan Sequence Optional"},
    {"#2b7d52",
     "Add Sub Mul Div Pow Mod Neg Abs Sqrt Exp Log Sum Mean Min Max Reciprocal Floor "
     "Ceil Round Sign Erf Sin Cos Tan Asin Acos Atan Equal Less Greater And Or Xor Not "
     "Bit Where Is"},
};
constexpr std::string_view kOther = "#5f6b7c";

}  // namespace

std::string_view FamilyColour(const Node& node) {
  for (auto [colour, stems] : kFamilies) {
    while (!stems.empty()) {
      const std::string_view stem = stems.substr(0, stems.find(' '));
      if (node.op.find(stem) != std::string::npos) return colour;
      stems.remove_prefix(std::min(stems.size(), stem.size() + 1));
    }
  }
  return kOther;
}

}  // namespace assay
