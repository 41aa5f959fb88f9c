#include "assay/backends/reference/kernels/unicode.h"

#include <algorithm>
#include <bit>
#include <locale>
#include <regex>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "assay/backends/reference/require.h"

namespace assay::reference {
namespace {

std::wstring Decode(const std::string& text) {
  std::wstring characters;
  int missing = 0;
  for (const unsigned char byte : text) {
    const int ones = std::countl_one(byte);
    Require((ones == 1) == (missing > 0) && ones <= 4, "a string is not UTF-8");
    if (ones == 1) {
      characters.back() = characters.back() << 6 | (byte & 0x3f);
      --missing;
    } else {
      characters += static_cast<wchar_t>(byte & (0x7f >> ones));
      missing = std::max(ones - 1, 0);
    }
  }
  Require(missing == 0, "a string is not UTF-8");
  return characters;
}

std::string Encode(const std::wstring& characters) {
  std::string text;
  for (const wchar_t character : characters) {
    const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    text += static_cast<char>((more > 0 ? 0xff80 >> more : 0) | character >> (6 * more));
    for (int i = more - 1; i >= 0; --i) {
      text += static_cast<char>(0x80 | (character >> (6 * i) & 0x3f));
    }
  }
  return text;
}

std::locale LocaleFor(const std::wstring& characters) {
  if (std::ranges::all_of(characters, [](wchar_t c) { return c < 0x80; })) {
    return std::locale::classic();
  }
  try {
    return std::locale("C.UTF-8");
  } catch (const std::runtime_error&) {
    throw Unsupported("changing the case of text beyond ASCII, without the locale C.UTF-8");
  }
}

// RE2's white space lacks the vertical tab.
std::wstring RewriteEscape(wchar_t letter, bool in_class) {
  if (std::wstring_view(L"0123456789ACEPQacpuz").find(letter) != std::wstring_view::npos)
    throw Unsupported("the escape \\", static_cast<char>(letter), " in a regular expression");
  if (letter == 's') return in_class ? L"\\t\\n\\f\\r[:blank:]" : L"[\\t\\n\\f\\r ]";
  if (letter == 'S') return in_class ? L"\\v\\S" : L"[\\v\\S]";
  return letter == 0 ? std::wstring(L"\\") : std::wstring{L'\\', letter};
}

// Rewrites or refuses what the two syntaxes read differently: escapes, `.` and a leading `]`.
std::wstring ToEcmaScript(const std::wstring& pattern) {
  std::wstring result;
  size_t class_start = 0;  // Of the members of the open [class], or 0.
  bool in_name = false;    // Such as [:alpha:], within a class.
  for (size_t i = 0; i < pattern.size(); ++i) {
    const wchar_t c = pattern[i];
    const wchar_t next = pattern[i + 1];
    if (c == '\\') {
      result += RewriteEscape(pattern[++i], class_start > 0);
    } else if (class_start == 0) {
      if (c == '[') class_start = i + (next == '^' ? 2 : 1);
      result += c == '.' ? L"[^\\n]" : std::wstring(1, c);
    } else {
      if (c == ']' && i == class_start) result += '\\';
      if (c == ']' && i > class_start && !std::exchange(in_name, false)) class_start = 0;
      if (c == '[' && next == ':') in_name = true;
      result += c;
    }
  }
  return result;
}

}  // namespace

std::string ChangeCase(const std::string& text, bool upper) {
  std::wstring characters = Decode(text);
  const std::locale locale = LocaleFor(characters);
  for (wchar_t& c : characters) c = upper ? std::toupper(c, locale) : std::tolower(c, locale);
  return Encode(characters);
}

std::function<bool(const std::string&)> FullMatcher(const std::string& pattern) {
  // The library recurses over the pattern. With this flag, at least it does not over the text.
  constexpr size_t kLongest = 2000;
  constexpr auto kFlags = std::regex::ECMAScript | std::regex_constants::__polynomial;
  if (pattern.size() > kLongest) throw Unsupported("a pattern of more than ", kLongest, " bytes");
  try {
    return [regex = std::wregex(ToEcmaScript(Decode(pattern)), kFlags)](const std::string& text) {
      return std::regex_match(Decode(text), regex);
    };
  } catch (const std::regex_error& error) {
    throw Unsupported("the regular expression '", pattern, "': ", error.what());
  }
}

}  // namespace assay::reference
