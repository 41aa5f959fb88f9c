#include "assay/engine/programs/test_listing.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/backtrace.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/engine/code/loaded_libraries.h"
#include "assay/engine/programs/program_process.h"

namespace assay {
namespace {

constexpr char kListFlag[] = "--gtest_list_tests";

// Returns how it ended, in words.
std::string AwaitEnd(ProgramProcess& process, const RunSettings& settings) {
  constexpr double kLeastSeconds = 30;
  const double timeout = settings.spec.timeout.value_or(kDefaultTimeoutSeconds);
  for (const Stopwatch stopwatch; InterruptSignal() == 0;) {
    if (const std::optional<ExitStatus> status = process.Poll()) return ToString(*status);
    if (timeout > 0 && stopwatch.seconds() > std::max(timeout, kLeastSeconds)) break;
  }
  process.Stop();
  return "did not end";
}

}  // namespace

TestList ListTests(const CaseSource& source, const RunSettings& settings) {
  ProgramProcess process(source, settings, kListFlag);
  const std::string end = AwaitEnd(process, settings);
  std::optional<std::vector<ReportedTest>> report = process.ReadReport();
  if (!report) {
    const std::string line = FindLastWords(process.reader.output()).line;
    throw InvalidInput(source.model_path, ": it ", end, " without a list of its tests; a program ",
                       "must give its arguments to InitGoogleTest()",
                       line.empty() ? "" : "; last output: ", line);
  }
  std::map<std::string, TestNotes>& notes = process.reader.notes;
  TestList list;
  for (const std::string& file : notes[""]["files"]) {
    if (!IsSystemLibrary(file)) list.files.push_back(file);
  }
  for (ReportedTest& reported : *report) {
    ProgramTest& test =
        list.tests.emplace_back(std::move(reported.outcome.name), std::move(reported.source_line));
    const std::vector<std::string>& modes = notes[test.name]["modes"];
    for (size_t i = 0; i + 1 < modes.size(); i += 2)
      test.modes.emplace_back(modes[i], modes[i + 1]);
  }
  return list;
}

std::vector<std::string> LinkedFiles(const CaseSource& source, const RunSettings& settings) {
  // The dynamic linker then prints lines such as "libz.so => /opt/libz.so (0x7f00)", and exits.
  ProgramProcess process(source, settings, kListFlag, {{"LD_TRACE_LOADED_OBJECTS", "1"}});
  AwaitEnd(process, settings);
  std::vector<std::string> files = {source.model_path};
  for (const std::string& line : Split(process.reader.output(), '\n')) {
    const size_t arrow = line.find(" => ");
    const size_t start = arrow == std::string::npos ? 1 : arrow + 4;
    const size_t end = line.rfind(" (0x");
    if (end == std::string::npos || end < start) continue;
    std::string path = line.substr(start, end - start);
    if (path.find('/') != std::string::npos && !IsSystemLibrary(path))
      files.push_back(std::move(path));
  }
  return files;
}

}  // namespace assay
