#include "assay/picture/svg.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/base/xml.h"
#include "assay/ir/edges.h"
#include "assay/picture/family.h"
#include "assay/picture/layout.h"

namespace assay {
namespace {

constexpr int kMargin = 16;
constexpr int kPadding = 9;
constexpr int kHeadHeight = 24;
constexpr int kLineHeight = 15;
// Below a box, for the types of its outputs.
constexpr int kStemHeight = 22;
constexpr int kArrowHeight = 6;
// Generous widths of a character, since the viewer picks the font.
constexpr double kHeadLetter = 8.4;
constexpr double kSmallLetter = 6.1;

constexpr size_t kLongestText = 44;
constexpr size_t kLongestTip = 400;
constexpr size_t kMostLines = 7;
constexpr size_t kMostTypedOutputs = 4;
constexpr size_t kMostInputs = 64;
constexpr int kDeepestNesting = 4;

// Every rule starts with the class, so that a page can hold the picture inline.
constexpr char kStyle[] = R"(<style>
.assay-graph text{font:10px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#4a5565}
.assay-graph .op,.assay-graph .name{font:600 12px Inter,system-ui,sans-serif;text-anchor:middle;fill:#fff}
.assay-graph .name{fill:#1b2330}
.assay-graph .type{text-anchor:middle}
.assay-graph .back{fill:#f7f8fa}
.assay-graph .body,.assay-graph .value{fill:#fff;stroke:#c3cad5}
.assay-graph .edge{fill:none;stroke:#8590a0;stroke-width:1.2}
.assay-graph .tip{fill:#8590a0}
.assay-graph .outer{stroke-dasharray:4 3}
@media(prefers-color-scheme:dark){
.assay-graph text{fill:#a9b3c2}
.assay-graph .name{fill:#e6eaf0}
.assay-graph .back{fill:#11151c}
.assay-graph .body,.assay-graph .value{fill:#1d232d;stroke:#414b5a}}
</style>)";

bool StartsALetter(char byte) { return (byte & 0xc0) != 0x80; }

std::string Shorten(std::string_view text, size_t longest = kLongestText) {
  std::string line = OneLine(Printable(text.substr(0, 4 * longest + 4)));
  size_t letters = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (StartsALetter(line[i]) && ++letters > longest) return line.substr(0, i) + "…";
  }
  return line;
}

int WidthOf(std::string_view text, double letter) {
  return static_cast<int>(letter * std::ranges::count_if(text, StartsALetter));
}

std::string Text(const char* style, Point at, const std::string& text) {
  return StrCat(R"(<text class=")", style, R"(" x=")", at.x, R"(" y=")", at.y, "\">",
                EscapeXml(text), "</text>");
}

std::string Rectangle(const std::string& attribute, Point corner, Size size, int radius) {
  return StrCat("<rect ", attribute, R"( x=")", corner.x, R"(" y=")", corner.y, R"(" width=")",
                size.width, R"(" height=")", size.height, R"(" rx=")", radius, "\"/>");
}

std::string Moved(Point to, const std::string& content) {
  return StrCat("<g transform=\"translate(", to.x, " ", to.y, ")\">", content, "</g>\n");
}

std::string Edge(std::vector<Point> route, bool outer) {
  const Point end = route.back();
  route.back().y -= kArrowHeight;
  std::string path = StrCat("M", route[0].x, " ", route[0].y);
  for (size_t i = 1; i < route.size(); ++i) {
    const auto [x, y] = route[i];
    const int middle = (route[i - 1].y + y) / 2;
    path += x == route[i - 1].x
                ? StrCat("V", y)
                : StrCat("C", route[i - 1].x, " ", middle, " ", x, " ", middle, " ", x, " ", y);
  }
  return StrCat(R"(<path class="edge)", outer ? " outer" : "", R"(" d=")", path,
                R"("/><path class="tip" d="M)", end.x, " ", end.y, "l-3.5-7h7z\"/>\n");
}

// Small ones show their elements.
std::string Summary(const Tensor& tensor) {
  return tensor.size() <= 6 ? ToString(tensor) : ToString(Type::Of(tensor));
}

struct AttributeText {
  std::string operator()(const Subgraph& graph) const {
    return Counted(std::ssize(graph->nodes), "operator");
  }
  std::string operator()(const Tensor& tensor) const { return Summary(tensor); }
  std::string operator()(const auto& other) const { return StrCat(other); }
};

struct Drawing {
  std::string svg;
  Size size;
};

struct Box {
  std::string title;
  // Empty for a value, as opposed to an operator.
  std::string_view colour;
  std::string tip;
  std::vector<std::string> lines;
  // Whether it is a value of an enclosing graph.
  bool outer = false;
  std::vector<std::pair<std::string, Drawing>> subgraphs;
  // One for each output, and empty if it is not known.
  std::vector<std::string> types;

  int OutputPitch() const {
    int widest = 0;
    for (const std::string& type : types) widest = std::max(widest, WidthOf(type, kSmallLetter));
    return widest + (types.size() > kMostInputs ? 1 : 12);
  }
  int OutputPort(size_t index) const {
    return (2 * static_cast<int>(index) + 1 - static_cast<int>(types.size())) * OutputPitch() / 2;
  }

  Size Body() const {
    Size size{std::max(WidthOf(title, kHeadLetter) + 2 * kPadding, 56), kHeadHeight};
    if (types.size() > 1) size.width = std::max(size.width, 2 * (kPadding - OutputPort(0)));
    for (const std::string& line : lines)
      size.width = std::max(size.width, WidthOf(line, kSmallLetter) + 2 * kPadding);
    if (!lines.empty()) size.height += std::ssize(lines) * kLineHeight + 7;
    Size inner{kPadding, 0};
    for (const auto& [key, drawing] : subgraphs) {
      inner.width += drawing.size.width + kPadding;
      inner.height = std::max(inner.height, drawing.size.height + kLineHeight + kPadding + 4);
    }
    return {std::max(size.width, inner.width), size.height + inner.height};
  }

  Size Footprint() const {
    const Size body = Body();
    return {std::max<int>(body.width, std::ssize(types) * OutputPitch()),
            body.height + (types.empty() ? 0 : kStemHeight)};
  }

  // Around the middle of its top side.
  std::string Draw() const {
    const Size size = Body();
    const Point corner{-size.width / 2, 0};
    std::string svg = "<title>" + EscapeXml(tip) + "</title>";
    for (size_t i = 0; i < types.size(); ++i) {
      const int x = OutputPort(i);
      svg += StrCat(R"(<path class="edge" d="M)", x, " ", size.height,
                    types[i].empty() ? "v22" : "v5m0 13v4", "\"/>");
      if (!types[i].empty()) svg += Text("type", {x, size.height + 15}, types[i]);
    }
    if (colour.empty()) {
      svg += Rectangle(outer ? R"(class="value outer")" : R"(class="value")", corner, size, 12);
    } else {
      const std::string fill = StrCat("fill=\"", colour, '"');
      if (size.height > kHeadHeight) {
        svg += Rectangle(R"(class="body")", corner, size, 6);
        svg += Rectangle(fill, {corner.x, kHeadHeight / 2}, {size.width, kHeadHeight / 2}, 0);
      }
      svg += Rectangle(fill, corner, {size.width, kHeadHeight}, 6);
    }
    svg += Text(colour.empty() ? "name" : "op", {0, 16}, title);
    Point at{corner.x + kPadding, kHeadHeight};
    for (const std::string& line : lines) svg += Text("line", {at.x, at.y += kLineHeight}, line);
    for (const auto& [key, drawing] : subgraphs) {
      svg += Text("line", {at.x, at.y + kLineHeight}, key);
      svg += Moved({at.x, at.y + kLineHeight + 5}, drawing.svg);
      at.x += drawing.size.width + kPadding;
    }
    return svg;
  }
};

// The boxes and links of one graph. A subgraph is a scene of its own, inside its node's box.
class Scene {
 public:
  // `budget` is how many more boxes the whole picture may have.
  Scene(const Graph& graph, const Scene* parent, int& budget)
      : graph_(graph), parent_(parent), depth_(parent ? parent->depth_ + 1 : 0), budget_(budget) {
    for (const auto& [name, tensor] : graph.constants) constants_[name] = Summary(tensor);
    const std::unordered_map<std::string, int> uses = CountUses(graph);
    const std::set<std::string> outputs(graph.outputs.begin(), graph.outputs.end());
    for (const Node& node : graph.nodes) {
      const bool feeds_a_node = node.outputs.size() == 1 && uses.contains(node.outputs[0]) &&
                                !outputs.contains(node.outputs[0]);
      if (!(feeds_a_node && Fold(node))) AddNode(node);
    }
    for (const std::string& input : graph.inputs) {
      if (HasRoom("input", !sources_.contains(input))) SourceOf(input);
    }
    for (const std::string& output : graph.outputs) {
      if (!HasRoom("output", true)) continue;
      Connect({SourceOf(output)}, 1, {.title = Shorten(output), .tip = Tip("output", output)});
    }
    AddLeftOut();
  }

  Drawing Draw() const {
    std::vector<Size> sizes;
    for (const Box& box : boxes_) sizes.push_back(box.Footprint());
    const Layout layout = LayOut(sizes, links_);
    std::string svg;
    for (size_t i = 0; i < links_.size(); ++i) svg += Edge(layout.routes[i], captures_.contains(i));
    for (size_t i = 0; i < boxes_.size(); ++i) svg += Moved(layout.tops[i], boxes_[i].Draw());
    const Size size{layout.size.width + 2 * kMargin, layout.size.height + 2 * kMargin};
    return {Rectangle(R"(class="back")", {}, size, 6) + Moved({kMargin, kMargin}, svg), size};
  }

 private:
  struct Source {
    int box;
    int port;
  };

  // Whether the node only makes a constant, which its users will show.
  bool Fold(const Node& node) {
    const std::string op = node.qualified_op();
    std::string text;
    if (op == "Constant" && node.attributes.size() == 1) {
      text = std::visit(AttributeText(), node.attributes.begin()->second);
    } else if (op == "ConstantOfShape" && node.has_input(0) && ConstantText(node.inputs[0])) {
      const Type type = graph_.TypeOf(node.outputs[0]);
      text = type.known() ? ToString(type) : "of shape " + *ConstantText(node.inputs[0]);
    } else {
      return false;
    }
    constants_[node.outputs[0]] = text;
    return true;
  }

  const std::string* ConstantText(const std::string& value) const {
    for (const Scene* scene = this; scene; scene = scene->parent_) {
      if (scene->constants_.contains(value)) return &scene->constants_.at(value);
      if (scene->sources_.contains(value) || scene->IsInput(value)) break;
    }
    return nullptr;
  }

  bool IsInput(const std::string& value) const { return inputs_.contains(value); }

  std::string TypeText(const std::string& value) const {
    for (const Scene* scene = this; scene; scene = scene->parent_) {
      if (const Type type = scene->graph_.TypeOf(value); type.known())
        return Shorten(ToString(type));
    }
    return "";
  }

  std::string Tip(const char* role, const std::string& value) const {
    return StrCat(role, " ", Shorten(value, kLongestTip), " ", TypeText(value));
  }

  // Counts what is wanted and has no room.
  bool HasRoom(const std::string& what, bool wanted) {
    if (wanted && budget_ <= 0) ++left_out_[what];
    return wanted && budget_ > 0;
  }

  int Add(Box box) {
    --budget_;
    boxes_.push_back(std::move(box));
    return std::ssize(boxes_) - 1;
  }

  // A value that no node here makes gets a box when it is first read.
  Source SourceOf(const std::string& value) {
    if (!sources_.contains(value)) {
      const std::string* constant = ConstantText(value);
      Box box{.title = Shorten(value),
              .tip = Tip(IsInput(value) ? "input" : "value", value),
              .outer = !IsInput(value) && !constant,
              .types = {constant ? Shorten(*constant) : TypeText(value)}};
      sources_[value] = {Add(std::move(box)), 0};
    }
    return sources_.at(value);
  }

  // Links arrive in the order of the operands. Those from `explicit_count` on are captures.
  int Connect(const std::vector<Source>& sources, size_t explicit_count, Box box) {
    const int count = std::ssize(sources);
    const int pitch = std::min(box.Body().width / std::max(count, 1), 44);
    const int to = Add(std::move(box));
    for (int i = 0; i < count; ++i) {
      if (std::cmp_greater_equal(i, explicit_count)) captures_.insert(links_.size());
      links_.push_back({sources[i].box, to, sources[i].port, (2 * i + 1 - count) * pitch / 2});
    }
    return to;
  }

  void AddNode(const Node& node) {
    if (!HasRoom(Shorten(node.qualified_op()), true)) return;
    Box box{Shorten(node.qualified_op()), FamilyColour(node), Shorten(Describe(node), kLongestTip)};
    std::vector<std::string> lines;
    std::vector<Source> sources;
    const size_t shown = std::min(node.inputs.size(), kMostInputs);
    if (shown < node.inputs.size()) lines.push_back(StrCat(node.inputs.size(), " inputs in all"));
    for (size_t i = 0; i < shown; ++i) {
      if (const std::string* constant = ConstantText(node.inputs[i])) {
        lines.push_back(StrCat("#", i, " ", *constant));
      } else if (node.has_input(i)) {
        sources.push_back(SourceOf(node.inputs[i]));
      }
    }
    const size_t explicit_count = sources.size();
    for (const std::string& value : CapturedValues(node)) {
      if (!ConstantText(value) && sources.size() < kMostInputs) sources.push_back(SourceOf(value));
    }
    for (const auto& [key, attribute] : node.attributes) {
      const Subgraph* subgraph = std::get_if<Subgraph>(&attribute);
      if (subgraph && depth_ < kDeepestNesting && budget_ > 0) {
        box.subgraphs.emplace_back(Shorten(key), Scene(**subgraph, this, budget_).Draw());
      } else {
        lines.push_back(key + " = " + std::visit(AttributeText(), attribute));
      }
    }
    SetLines(lines, box);

    std::vector<std::string> outputs = node.outputs;
    std::erase(outputs, "");
    for (const std::string& output : outputs)
      box.types.push_back(outputs.size() <= kMostTypedOutputs ? TypeText(output) : "");
    box.types.resize(std::min(box.types.size(), kMostInputs));
    const int index = Connect(sources, explicit_count, std::move(box));
    for (size_t i = 0; i < outputs.size(); ++i)
      sources_[outputs[i]] = {index, boxes_[index].OutputPort(std::min(i, kMostInputs - 1))};
  }

  // The tip has more of them, and more of each.
  static void SetLines(const std::vector<std::string>& lines, Box& box) {
    for (size_t i = 0; i < std::min(lines.size(), 4 * kMostLines); ++i) {
      const bool fits = i + 1 < kMostLines || lines.size() == kMostLines;
      if (fits) box.lines.push_back(Shorten(lines[i]));
      if (!fits || box.lines.back() != lines[i]) box.tip += "\n" + Shorten(lines[i], kLongestTip);
    }
    if (lines.size() > kMostLines)
      box.lines.push_back(StrCat("and ", lines.size() - box.lines.size(), " more"));
  }

  void AddLeftOut() {
    if (left_out_.empty()) return;
    int64_t total = 0;
    std::vector<std::string> lines;
    for (const auto& [what, count] : left_out_) {
      total += count;
      lines.push_back(StrCat(count, " × ", what));
    }
    Box box{.title = StrCat(total, " more, not drawn"), .outer = true};
    SetLines(lines, box);
    std::vector<Source> last;
    if (!boxes_.empty()) last.push_back({static_cast<int>(boxes_.size()) - 1, 0});
    Connect(last, 0, std::move(box));
  }

  const Graph& graph_;
  const Scene* parent_;
  int depth_;
  int& budget_;
  std::set<std::string> inputs_{graph_.inputs.begin(), graph_.inputs.end()};
  std::map<std::string, std::string> constants_;
  std::map<std::string, Source> sources_;
  std::map<std::string, int64_t> left_out_;
  std::vector<Box> boxes_;
  std::vector<Link> links_;
  // Indices of links.
  std::set<size_t> captures_;
};

}  // namespace

std::string GraphToSvg(const Graph& graph, int most_boxes) {
  const auto [svg, size] = Scene(graph, nullptr, most_boxes).Draw();
  return StrCat(R"(<svg xmlns="http://www.w3.org/2000/svg" class="assay-graph" role="img" width=")",
                size.width, R"(" height=")", size.height, R"(" viewBox="0 0 )", size.width, " ",
                size.height, R"(" aria-label=")", Counted(std::ssize(graph.nodes), "operator"),
                "\">\n", kStyle, "\n", svg, "</svg>\n");
}

}  // namespace assay
