// Runs the assay program as a user would, and reads what it leaves.
#ifndef ASSAY_TESTS_ASSAY_PROCESS_H_
#define ASSAY_TESTS_ASSAY_PROCESS_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/base/subprocess.h"
#include "assay/matrix/result.h"

namespace assay {

// The absolute path of a file among the test's data, such as "tools/assay/assay".
std::string DataPath(const std::string& path);

// A model in ONNX's text syntax, at opset 21 and with the domain "my".
std::string ModelText(const std::string& graph);

// Makes a line of bash use the toolchain's Python, which must be among the test's data.
std::string WithPython(const std::string& line);

// Waits up to a minute for the condition to hold.
bool Eventually(const std::function<bool()>& condition);

// A process that nobody has reaped yet counts as ended.
bool HasEnded(const std::string& pid);

struct Finished {
  ExitStatus status;
  std::string out;
  std::string err;
};

// A folder to work in. Runs in it write to the default output folder, unless told otherwise.
class Workspace {
 public:
  std::string operator/(std::string_view name) const { return folder_ / name; }

  // Writes <name>.onnxtxt.
  void AddModel(const std::string& name, const std::string& graph) const;

  // Each runs a line of bash, in which `assay` is the program.
  std::unique_ptr<Subprocess> Start(const std::string& line) const;
  Finished Run(const std::string& line) const;

  // By cell. Throws if one is there twice.
  std::map<std::string, Result> Results(const std::string& out = "assay-out") const;
  std::map<std::string, std::string> Statuses(const std::string& out = "assay-out") const;

 private:
  TemporaryFolder folder_;
  Capture out_;
  Capture err_;
};

}  // namespace assay

#endif  // ASSAY_TESTS_ASSAY_PROCESS_H_
