// For tests: the bytes of files that other programs write.
#ifndef ASSAY_CASES_TEST_FILES_H_
#define ASSAY_CASES_TEST_FILES_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

template <typename T>
std::string BytesOf(const std::vector<T>& elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

// `shape` is a Python tuple.
std::string NpyFile(std::string_view descr, std::string_view shape, std::string_view data,
                    bool fortran_order = false, int version = 1);
std::string NpyFileWithHeader(std::string_view header, std::string_view data, int version = 1);
// The array is of float32, and has one axis.
std::string NpyVector(const std::vector<float>& numbers);

struct ZipForm {
  bool deflated = false;
  bool zip64 = false;
};
// Each member is a name and its contents.
std::string ZipFile(const std::vector<std::pair<std::string, std::string>>& members,
                    ZipForm form = {});

struct SafetensorsEntry {
  std::string name;
  std::string dtype;
  // The shape is a JSON list.
  std::string shape;
  std::string data;
};
std::string SafetensorsFile(const std::vector<SafetensorsEntry>& entries);
std::string SafetensorsFileWithHeader(std::string_view header, std::string_view data);

inline constexpr char kLfsPointer[] =
    "version https://git-lfs.github.com/spec/v1\noid sha256:0123456789abcdef\nsize 12345\n";

}  // namespace assay

#endif  // ASSAY_CASES_TEST_FILES_H_
