#include "assay/base/xml.h"

#include "assay/base/text.h"

namespace assay {

std::string EscapeXml(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"";
  constexpr const char* kEntities[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
  std::string escaped;
  for (const char c : Printable(text)) {
    if (const size_t index = kSpecial.find(c); index != std::string_view::npos) {
      escaped += kEntities[index];
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace assay
