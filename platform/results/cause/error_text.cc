#include "assay/results/cause/error_text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <vector>

#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/results/cause/cause.h"

namespace assay {
namespace {

using WordSet = std::set<std::string, std::less<>>;

constexpr size_t kLongestText = 1000;
// No message has it, since it is not printable.
constexpr char kMask = '\1';

bool IsWordCharacter(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }
bool IsDigitCharacter(unsigned char c) { return std::isdigit(c) != 0; }

// What a finding needs of these is worked out by trials.
const WordSet& OperatorsAndTypes() {
  static const WordSet kWords = [] {
    const std::vector<std::string> operators = OperatorNames(LatestOpset());
    WordSet words(operators.begin(), operators.end());
    words.insert({"float", "double", "half", "bool", "boolean", "FLOAT", "DOUBLE", "BOOL"});
    return words;
  }();
  return kWords;
}

WordSet NamesOf(const Graph& whole) {
  WordSet names;
  for (const Graph* graph : WithSubgraphs(whole)) {
    names.insert(graph->inputs.begin(), graph->inputs.end());
    for (const auto& [name, tensor] : graph->constants) names.insert(name);
    for (const Node& node : graph->nodes) {
      names.insert(node.name);
      names.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return names;
}

bool NamesALineOfSource(const std::string& line) {
  return std::ranges::any_of(std::array{".c:", ".cc:", ".cpp:", ".cu:", ".h:", ".hpp:"},
                             [&](const char* end) { return line.find(end) != std::string::npos; });
}

std::vector<std::string> LinesOfCause(const Result& result) {
  std::vector<std::string> lines;
  std::string last_place;
  bool is_in_frame = false;
  for (const std::string& line : Split(Printable(CauseOf(result)), '\n')) {
    const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
    if (line.starts_with("  File \"")) {
      last_place = line;
      is_in_frame = true;
    } else if (is_in_frame && line.starts_with("    ")) {
      if (has("^^") || has("~~")) continue;
      last_place += line;
    } else {
      is_in_frame = false;
      const bool is_assertion =
          !line.starts_with("  at ") && (has("Assertion") || has("Check failed") || has("what():"));
      if (!line.starts_with("Traceback (") &&
          (lines.empty() || result.status != Status::kCrash || is_assertion))
        lines.push_back(line);
    }
  }
  // If a library says where it failed, the place that called it adds nothing.
  if (result.status != Status::kCrash && std::ranges::none_of(lines, NamesALineOfSource))
    lines.push_back(last_place);
  return lines;
}

std::string WithWordsMasked(std::string line, const WordSet& names) {
  for (const std::string& name : names) {
    if (name.size() < 3 || std::ranges::all_of(name, IsWordCharacter)) continue;
    for (size_t at = 0; (at = line.find(name, at)) != std::string::npos;)
      line.replace(at, name.size(), 1, kMask);
  }
  std::string masked;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view path = rest.substr(0, rest.find_first_of(" '\"()[]<>,:="));
    if (const size_t slash = path.rfind('/'); slash != std::string_view::npos && path.size() > 1) {
      rest.remove_prefix(slash + 1);
      continue;
    }
    const size_t length = std::ranges::find_if_not(rest, IsWordCharacter) - rest.begin();
    const std::string_view word = rest.substr(0, std::max<size_t>(length, 1));
    const bool varies = length > 0 && (std::ranges::any_of(word, IsDigitCharacter) ||
                                       names.contains(word) || OperatorsAndTypes().contains(word));
    masked += varies ? std::string_view(&kMask, 1) : word;
    rest.remove_prefix(word.size());
  }
  return masked;
}

// Brackets hold shapes and lists of operands, which change as a case shrinks.
std::string WithBracketsMasked(const std::string& line) {
  std::string masked;
  std::vector<size_t> open;
  for (const char c : line) {
    if (c == '(' || c == '[' || c == '{') open.push_back(masked.size());
    masked += c;
    if ((c != ')' && c != ']' && c != '}') || open.empty()) continue;
    const std::string_view group = std::string_view(masked).substr(open.back());
    if (group.find(kMask) != std::string_view::npos || std::ranges::none_of(group, IsWordCharacter))
      masked.replace(open.back(), group.size(), 1, kMask);
    open.pop_back();
  }
  return masked;
}

// Masks that no word separates become one, with the signs and quotes around them.
std::string WithMasksJoined(const std::string& line) {
  std::string joined;
  for (size_t at = 0; at < line.size();) {
    const size_t gap_end =
        std::find_if(line.begin() + at, line.end(), IsWordCharacter) - line.begin();
    const std::string gap = line.substr(at, gap_end - at);
    joined += gap.find(kMask) == std::string::npos ? gap : " _ ";
    at = std::find_if_not(line.begin() + gap_end, line.end(), IsWordCharacter) - line.begin();
    joined += line.substr(gap_end, at - gap_end);
  }
  return OneLine(joined);
}

}  // namespace

std::string GeneralErrorText(const Result& result, const Graph& graph) {
  const WordSet names = NamesOf(graph);
  std::string text;
  for (const std::string& line : LinesOfCause(result)) {
    const std::string own = WithMasksJoined(WithBracketsMasked(WithWordsMasked(line, names)));
    // A traceback repeats the headline, and a list has a line for each item.
    if (text.find(own) == std::string::npos) text += (text.empty() ? "" : " | ") + own;
  }
  return Shortened(text, kLongestText);
}

}  // namespace assay
