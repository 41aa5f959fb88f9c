#include "assay/backends/reference/kernels/unicode.h"

#include <algorithm>
#include <bit>
#include <locale>
#include <stdexcept>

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

}  // namespace

std::string ChangeCase(const std::string& text, bool upper) {
  std::wstring characters = Decode(text);
  const std::locale locale = LocaleFor(characters);
  for (wchar_t& c : characters) c = upper ? std::toupper(c, locale) : std::tolower(c, locale);
  return Encode(characters);
}

}  // namespace assay::reference
