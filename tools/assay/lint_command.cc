#include <filesystem>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/tools/assay/command.h"
#include "assay/tools/test_lint/rules.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

bool IsSource(const fs::path& path) {
  const std::set<fs::path> extensions = {".cc", ".cpp", ".cxx", ".h", ".hpp"};
  return extensions.contains(path.extension());
}

// Links to folders are not followed, which keeps Bazel's output out.
std::set<std::string> SourcesIn(const std::vector<std::string>& operands) {
  std::set<std::string> files;
  for (const std::string& operand : operands) {
    std::error_code error;
    if (!fs::is_directory(operand, error)) {
      files.insert(operand);
      continue;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(operand)) {
      if (IsSource(entry.path()) && entry.is_regular_file(error))
        files.insert(entry.path().lexically_normal());
    }
  }
  if (files.empty()) throw InvalidInput("there is no C++ file to lint");
  return files;
}

int Lint(const Request& request) {
  const std::set<std::string> files =
      SourcesIn(request.operands.empty() ? std::vector<std::string>{"."} : request.operands);
  int64_t count = 0;
  for (const std::string& file : files) {
    for (const Finding& finding : LintTests(ReadFile(file))) {
      std::puts(
          Printable(StrCat(file, ":", finding.line, ": ", finding.message, " [", finding.rule, "]"))
              .c_str());
      ++count;
    }
  }
  std::puts(StrCat(Counted(count, "mistake"), " in ", Counted(std::ssize(files), "file")).c_str());
  return count > 0 ? kExitFailures : kExitOk;
}

}  // namespace

Command LintCommand() {
  return {"lint",
          "[PATH...]",
          "Finds C++ tests that escape the mode matrix by mistake",
          "A PATH is a file, or a folder to search; by default the current one. It finds:\n"
          "  outside-matrix    a TEST that compiles a graph without OutsideMatrix(\"why\")\n"
          "  idle-restriction  a restriction on a test that is not in the matrix\n"
          "  static-compile    a graph compiled at namespace or static scope\n"
          "  one-cell          a test narrowed to one cell, with no reason given\n"
          "Exits with 1 if there is any.\n",
          {},
          Lint};
}

}  // namespace assay
