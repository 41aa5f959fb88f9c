#include "assay/results/summary/markdown.h"

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// Returns more backticks than the text has in a row.
std::string Ticks(std::string_view text, size_t least) {
  std::string ticks(least, '`');
  while (text.find(ticks) != std::string_view::npos) ticks += '`';
  return ticks;
}

}  // namespace

std::string CodeSpan(std::string_view text) {
  const std::string ticks = Ticks(text, 1);
  const std::string line = OneLine(text);
  const char* gap = ticks.size() > 1 || line.empty() ? " " : "";
  return StrCat(ticks, gap, line, gap, ticks);
}

std::string CodeBlock(std::string_view text) {
  const std::string ticks = Ticks(text, 3);
  return StrCat(ticks, "\n", text, text.ends_with('\n') ? "" : "\n", ticks, "\n\n");
}

}  // namespace assay
