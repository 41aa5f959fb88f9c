// Users' text inside markup.
#ifndef ASSAY_BASE_XML_H_
#define ASSAY_BASE_XML_H_

#include <string>
#include <string_view>

namespace assay {

// Printable(), and inert in XML and HTML, between tags or in a double-quoted attribute.
std::string EscapeXml(std::string_view text);

}  // namespace assay

#endif  // ASSAY_BASE_XML_H_
