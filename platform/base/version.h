// The release's number. The archive and its CMake package take theirs from `assay --version`.
#ifndef ASSAY_BASE_VERSION_H_
#define ASSAY_BASE_VERSION_H_

namespace assay {

inline constexpr char kVersion[] = "1.0.0";

}  // namespace assay

#endif  // ASSAY_BASE_VERSION_H_
