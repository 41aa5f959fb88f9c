#include "assay/base/text.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <numeric>

#include "assay/base/str_cat.h"

namespace assay {
namespace {

// The length of the printable character that starts the text, or 0.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= 0x20 && lead != 0x7f) || lead == '\t' || lead == '\n' ? 1 : 0;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0xff >> (length + 1));
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  // Lower ones are overlong encodings or, for two bytes, the C1 controls.
  constexpr uint32_t kLowest[] = {0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool illegal = code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code < kLowest[length - 2] || surrogate || illegal ? 0 : length;
}

}  // namespace

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  if (text.empty()) return pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::vector<std::string> SplitList(std::string_view list) {
  std::vector<std::string> items(list.empty() ? 0 : 1);
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i] == ',') {
      items.emplace_back();
      continue;
    }
    if (list.substr(i, 2) == "\\," || list.substr(i, 2) == "\\\\") ++i;
    items.back() += list[i];
  }
  return items;
}

std::string JoinList(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) {
    if (&item != &items.front()) list += ',';
    for (const char c : item) {
      if (c == ',' || c == '\\') list += '\\';
      list += c;
    }
  }
  return list;
}

std::string Counted(int64_t count, std::string_view noun) {
  return StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Fixed(double number, int decimals) {
  char digits[400];
  std::snprintf(digits, sizeof(digits), "%.*f", decimals, number);
  return digits;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row.back();
}

std::string UnknownName(std::string_view what, std::string_view name,
                        const std::vector<std::string>& known) {
  const std::string start = StrCat("unknown ", what, " '", name, "'; ");
  if (known.empty()) return start + "there are none";
  const auto distance = [&](std::string_view candidate) {
    const bool abbreviates = name.size() >= 3 && candidate.find(name) != std::string_view::npos;
    return std::min(EditDistance(name, candidate), abbreviates ? size_t{2} : SIZE_MAX);
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, name.size() / 3)) {
    return StrCat(start, "did you mean '", nearest, "'?");
  }
  return StrCat(start, "choose from ", StrJoin(known, ", "));
}

std::string ShellQuote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return c < 0x80 &&
           (std::isalnum(c) || std::string_view("_-+=:,./@%").find(c) != std::string_view::npos);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  // $'...' lets the command be shown, and pasted, without the bytes that a terminal acts on.
  const bool escaped = Printable(word) != word || word.find_first_of("\n\t") != word.npos;
  std::string quoted = escaped ? "$'" : "'";
  for (const unsigned char c : word) {
    if (escaped && (c < 0x20 || c >= 0x7f || c == '\'' || c == '\\')) {
      quoted += StrCat("\\", c >> 6, (c >> 3) & 7, c & 7);
    } else if (c == '\'') {
      quoted += "'\\''";
    } else {
      quoted += static_cast<char>(c);
    }
  }
  return quoted + "'";
}

std::string Printable(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string printable;
  while (true) {
    size_t plain = 0;
    while (plain < text.size() && text[plain] >= ' ' && text[plain] <= '~') ++plain;
    printable += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return printable;
    const size_t length = PrintableLength(text);
    if (length == 0) {
      const auto byte = static_cast<unsigned char>(text[0]);
      printable += StrCat("\\x", kHex[byte >> 4], kHex[byte & 15]);
    }
    printable += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

std::string OneLine(std::string_view text) {
  std::string line;
  bool gap = false;
  for (const char c : text) {
    if (std::isspace(static_cast<unsigned char>(c))) {
      gap = !line.empty();
      continue;
    }
    if (gap) line += ' ';
    gap = false;
    line += c;
  }
  return line;
}

}  // namespace assay
