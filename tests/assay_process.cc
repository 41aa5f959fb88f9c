#include "assay/tests/assay_process.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {

std::string DataPath(const std::string& path) { return std::filesystem::absolute(path); }

std::string ModelText(const std::string& graph) {
  return R"(<ir_version: 10, opset_import: ["": 21, "my": 1]> )" + graph;
}

std::string WithPython(const std::string& line) {
  return StrCat("export ASSAY_PYTHON=", ShellQuote(DataPath("../assay_deps/python")), "\n", line);
}

bool Eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 6000 && !condition(); ++tries) usleep(10'000);
  return condition();
}

bool HasEnded(const std::string& pid) {
  std::string status;
  std::getline(std::ifstream("/proc/" + pid + "/stat"), status);
  return status.empty() || status.find(") Z ") != std::string::npos;
}

void Workspace::AddModel(const std::string& name, const std::string& graph) const {
  WriteFile(folder_ / (name + ".onnxtxt"), ModelText(graph));
}

std::unique_ptr<Subprocess> Workspace::Start(const std::string& line) const {
  out_.Clear();
  err_.Clear();
  return std::make_unique<Subprocess>(Subprocess::Setup{
      .arguments = {"bash", "-c", StrCat("cd ", ShellQuote(folder_.path()), " || exit\n", line)},
      .descriptors = {{STDOUT_FILENO, out_.descriptor()}, {STDERR_FILENO, err_.descriptor()}},
      .environment = {{"PATH", DataPath("tools/assay") + ":" + std::getenv("PATH")},
                      {"ASSAY_LEASE_DIR", folder_.path()}}});
}

Finished Workspace::Run(const std::string& line) const {
  const ExitStatus status = Start(line)->Wait();
  return {status, out_.Read(), err_.Read()};
}

std::map<std::string, Result> Workspace::Results(const std::string& out) const {
  std::map<std::string, Result> results;
  ReadResults(folder_ / out, [&](const Result& result) {
    if (!results.emplace(result.cell.name, result).second)
      throw InternalError(result.cell.name, " is there twice");
  });
  return results;
}

std::map<std::string, std::string> Workspace::Statuses(const std::string& out) const {
  std::map<std::string, std::string> statuses;
  for (const auto& [cell, result] : Results(out)) statuses[cell] = ToString(result.status);
  return statuses;
}

}  // namespace assay
