// Reads JSON in place. A run reads each of its results back, and nlohmann's parser takes several
// times as long.
#ifndef ASSAY_RESULTS_FORMATS_JSON_SCANNER_H_
#define ASSAY_RESULTS_FORMATS_JSON_SCANNER_H_

#include <string>
#include <string_view>

namespace assay {

// Each call reads the next value, whatever it is, and throws InvalidInput if that is not JSON.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : text_(text) {}

  // These pass over a value of another type, and return false.
  bool Read(std::string& text);
  bool Read(double& number);
  bool Read(bool& truth);
  void Skip();

  // Like them, for an object or an array. If it was one, the caller then calls Next() until that
  // is false, and reads a value each time that it is true.
  bool Enter(char bracket);
  // `key` is for an object.
  bool Next(std::string* key = nullptr);

  // Throws if anything is left.
  void Finish();

 private:
  void Require(bool condition) const;
  // After any space; 0 at the end.
  char Peek();
  bool Take(std::string_view word);
  void ReadEscape(std::string& text);
  unsigned ReadHex();

  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
  // Whether Next() has yet to be called for what was last entered.
  bool fresh_ = false;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_JSON_SCANNER_H_
