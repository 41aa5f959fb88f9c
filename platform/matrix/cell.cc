#include "assay/matrix/cell.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/base/text.h"

namespace assay {

std::vector<ComponentSpec> ParseComponents(std::string_view text) {
  std::vector<ComponentSpec> specs;
  for (const std::string& item : Split(text, ',')) {
    const std::vector<std::string> parts = Split(item, ':');
    if (parts.empty() || parts[0].empty()) throw InvalidInput("'", text, "' has an empty name");
    ComponentSpec& spec = specs.emplace_back(ComponentSpec{parts[0]});
    for (size_t i = 1; i < parts.size(); ++i) {
      const size_t equals = parts[i].find('=');
      if (equals == std::string::npos) {
        throw InvalidInput("option '", parts[i], "' of ", spec.name, " is not key=value");
      }
      spec.options.values[parts[i].substr(0, equals)] = parts[i].substr(equals + 1);
    }
  }
  return specs;
}

std::string ToString(const ComponentSpec& spec) {
  std::string text = spec.name;
  for (const auto& [key, value] : spec.options.values) text += StrCat(":", key, "=", value);
  return text;
}

uint64_t CellHash(std::string_view cell_name) { return DeriveSeed(0, cell_name); }

void CellDigest::Add(std::string_view cell_name) { *this += {1, CellHash(cell_name)}; }

CellDigest& CellDigest::operator+=(const CellDigest& other) {
  cells += other.cells;
  sum += other.sum;
  return *this;
}

std::string CellName(std::string_view case_name, const Mode& mode) {
  std::string modes = StrCat(mode.backend.name, "_O", mode.level);
  for (const AxisValue& axis : mode.axes) (modes += '_') += axis.value;
  // Only a case's name may lead into a folder below failures/.
  std::ranges::replace(modes, '/', '_');
  return CellNamePart(StrCat(case_name, "__", modes));
}

}  // namespace assay
