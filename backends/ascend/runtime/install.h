// Finds CANN, or else the simulator, and opens its libraries.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_INSTALL_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_INSTALL_H_

#include <string>
#include <vector>

namespace assay::ascend {

// Its libraries are never closed.
class Install {
 public:
  // Throws Unavailable if there is none, or if the first one found is broken.
  Install();

  // Null if no library has it.
  void* Find(const std::string& symbol) const;
  bool simulated() const;
  const std::string& root() const { return root_; }
  // Where it is, why it was chosen and what it consists of, a fact a line.
  std::string Describe() const;

 private:
  void Locate();
  void OpenLibraries();
  bool OpenIfPresent(const std::string& path);

  std::string root_;
  std::string origin_;
  std::vector<std::string> names_;
  std::vector<void*> libraries_;
};

// Empty if the variable is not set.
std::string Environment(const char* variable);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_INSTALL_H_
