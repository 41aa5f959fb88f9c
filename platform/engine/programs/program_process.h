// One process of a GoogleTest program, whose output comes through a pipe.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_PROGRAM_PROCESS_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_PROGRAM_PROCESS_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/subprocess.h"
#include "assay/engine/options/settings.h"
#include "assay/engine/programs/test_output.h"
#include "assay/engine/programs/test_report.h"

namespace assay {

class ProgramProcess {
 public:
  // The program gets the settings' seed, devices, plugins and further arguments.
  ProgramProcess(const CaseSource& source, const RunSettings& settings, const std::string& flag,
                 const std::map<std::string, std::string>& variables = {});

  // Waits a short while for output, and gives it to the reader. Returns how the process ended, if
  // it has.
  std::optional<ExitStatus> Poll();
  // Lets the program print where it is, and then ends it.
  void Stop();

  pid_t pid() const { return process_->pid(); }
  // Returns what GoogleTest wrote as it ended, or nothing if it did not get so far.
  std::optional<std::vector<ReportedTest>> ReadReport() const;

  TestOutputReader reader;
  // The kit saves the cases of its failures below this folder.
  const std::shared_ptr<const TemporaryFolder> folder = std::make_shared<const TemporaryFolder>();

 private:
  // Returns how many bytes came, which is 0 once all writers are gone, and -1 if none did in time.
  int64_t ReadOutput(int milliseconds);

  Descriptor pipe_;
  std::optional<Subprocess> process_;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_PROGRAM_PROCESS_H_
