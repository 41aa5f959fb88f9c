#include "assay/onnx/text_form.h"

// A source that is joined with this one has <sys/mman.h>, whose macro is a name in the parser.
#undef MAP_TYPE
#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>

#include <cctype>

#include "assay/base/limits.h"
#include "assay/base/text.h"
#include "assay/ir/literal.h"
#include "assay/onnx/proto.h"

namespace assay {
namespace {

// The markers are the numbers from here on. All have 19 digits.
constexpr int64_t kFirstMarker = 7'316'522'409'000'000'000;
constexpr std::string_view kMarkerStart = "7316522409";
constexpr size_t kMarkerDigits = 19;

// The parser quotes the whole line, which may be the whole model.
std::string Abridged(const std::string& message) {
  constexpr size_t kEachEnd = 200;
  if (message.size() <= 3 * kEachEnd) return message;
  return StrCat(message.substr(0, kEachEnd), " ... ", message.substr(message.size() - kEachEnd));
}

// In an attribute, the parser takes a quoted name for a string, and a type's name for a type.
// Exporters write such as "torch-jit-export1", and nothing refers to it.
void MakeNamePlain(onnx::GraphProto& subgraph) {
  std::string& name = *subgraph.mutable_name();
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0) c = '_';
  }
  onnx::AttributeProto read;
  const std::string trial = StrCat("a = ", name, " () => () {}");
  if (name.empty() || std::isdigit(name[0]) != 0 ||
      !onnx::OnnxParser::Parse(read, trial.c_str()).IsOK() || !read.has_g())
    name.insert(0, "graph_");
}

std::string Literals(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (IsComplex(dtype)) return Literals(tensor.Parts());
  std::vector<std::string> literals;
  if (Bits(dtype) < 8) {
    for (const unsigned char byte : PackBits(tensor)) literals.push_back(StrCat(int{byte}));
    return StrJoin(literals, ", ");
  }
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (dtype == DType::kFloat32 || dtype == DType::kFloat64) {
      literals.push_back(FloatLiteral(tensor, i));
    } else if (IsFloat(dtype)) {  // The syntax takes their bits.
      literals.push_back(StrCat(Bits(dtype) == 8 ? int{tensor.elements<uint8_t>()[i]}
                                                 : int{tensor.elements<uint16_t>()[i]}));
    } else {
      literals.push_back(dtype == DType::kBool ? StrCat(tensor.GetInt(i))
                                               : ElementToString(tensor, i));
    }
  }
  return StrJoin(literals, ", ");
}

// ONNX's printer rounds floats to six digits, and leaves out the data of most narrow types. So it
// is given a marker in the place of each such number or tensor, and the markers are filled in
// after.
class Markers {
 public:
  void Mark(onnx::GraphProto& graph) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) Mark(tensor);
    for (onnx::NodeProto& node : *graph.mutable_node()) Mark(node);
  }

  void Mark(onnx::NodeProto& node) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.ref_attr_name().empty()) continue;
      if (attribute.has_t()) Mark(*attribute.mutable_t());
      if (attribute.has_g()) {
        MakeNamePlain(*attribute.mutable_g());
        Mark(*attribute.mutable_g());
      }
      if (attribute.type() == onnx::AttributeProto::FLOAT) {
        Mark(attribute, "float = ", {attribute.f()}, "");
      } else if (attribute.type() == onnx::AttributeProto::FLOATS) {
        Mark(attribute, "floats = [", {attribute.floats().begin(), attribute.floats().end()}, "]");
      }
    }
  }

  std::string Fill(std::string_view text) const {
    std::string filled;
    for (size_t at = 0; (at = text.find(kMarkerStart)) != std::string_view::npos;) {
      const auto number = ParseNumber<int64_t>(text.substr(at, kMarkerDigits));
      const int64_t index = number.value_or(0) - kFirstMarker;
      filled += text.substr(0, at);
      text.remove_prefix(at);
      const Filling* filling =
          index >= 0 && index < std::ssize(fillings_) ? &fillings_[index] : nullptr;
      if (filling == nullptr || !filled.ends_with(filling->before)) {
        filled += text[0];
        text.remove_prefix(1);
        continue;
      }
      filled.resize(filled.size() - filling->before.size());
      filled += filling->text;
      text.remove_prefix(kMarkerDigits + filling->after.size());
    }
    return filled.append(text);
  }

 private:
  // It replaces a marker, with what the printer puts around that.
  struct Filling {
    std::string_view before;
    std::string_view after;
    std::string text;
  };

  int64_t Add(std::string_view before, std::string_view after, std::string text) {
    fillings_.push_back({before, after, std::move(text)});
    return kFirstMarker + std::ssize(fillings_) - 1;
  }

  void Mark(onnx::TensorProto& proto) {
    // It prints strings well, if there are any.
    if (proto.data_type() == onnx::TensorProto::STRING && proto.string_data_size() > 0) return;
    const Tensor tensor = ImportTensor(proto);
    const std::string type =
        StrCat(onnx::PrimitiveTypeNameMap::ToString(proto.data_type()),
               tensor.rank() > 0 ? "[" + StrJoin(tensor.dims(), ",") + "]" : "");
    onnx::TensorProto marked;
    marked.set_name(proto.name());
    marked.set_data_type(onnx::TensorProto::INT64);
    marked.add_dims(Add("int64[", "]", type));
    marked.add_int64_data(Add(" {", "}", "{" + Literals(tensor) + "}"));
    proto = marked;
  }

  void Mark(onnx::AttributeProto& attribute, const char* opening,
            const std::vector<double>& numbers, const char* closing) {
    const Tensor floats = Tensor::FromDoubles(DType::kFloat32, {std::ssize(numbers)}, numbers);
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(Add("int = ", "", StrCat(opening, Literals(floats), closing)));
  }

  std::vector<Filling> fillings_;
};

}  // namespace

onnx::ModelProto ParseText(std::string_view text) {
  // The parser would take it for the end.
  if (text.find('\0') != std::string_view::npos) throw InvalidInput("not ONNX text: it has a NUL");
  CheckNesting(text, Syntax::kOnnxText);
  const std::string terminated(text);
  onnx::OnnxParser parser(terminated.c_str());
  onnx::ModelProto proto;
  std::string problem;
  try {
    if (const auto status = parser.Parse(proto); !status.IsOK()) problem = status.ErrorMessage();
  } catch (const std::exception&) {  // It converts numbers with std::stoll and its like.
    problem = StrCat("the number before ", parser.GetCurrentPos(),
                     " is malformed, out of range, or a subnormal without all of its digits");
  }
  if (!problem.empty()) throw InvalidInput("not ONNX text: ", Abridged(OneLine(problem)));
  return proto;
}

std::string ExactText(onnx::ModelProto proto) {
  Markers markers;
  markers.Mark(*proto.mutable_graph());
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    for (onnx::NodeProto& node : *function.mutable_node()) markers.Mark(node);
  }
  return markers.Fill(onnx::ProtoToString(proto));
}

}  // namespace assay
