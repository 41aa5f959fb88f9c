#include "assay/base/process/runner_notes.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/base/process/backtrace.h"
#include "assay/base/process/test_variables.h"

namespace assay {
namespace {

// It is a copy of the standard output, which a test may redirect.
int note_descriptor = -1;

std::string JoinRunner() {
  const char* text = std::getenv(kScheduledVariable);
  const std::string prefix = StrCat(getppid(), ":");
  if (text == nullptr || !std::string_view(text).starts_with(prefix)) return "";
  note_descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A sanitizer's own report says more.
  if (struct sigaction action{};
      sigaction(SIGSEGV, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
    PrintBacktraceOnDeath();
  // What a test prints must not be lost in a buffer if it then crashes.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  return text + prefix.size();
}

}  // namespace

const std::string& RunnersFolder() {
  static const std::string& folder = *new std::string(JoinRunner());
  return folder;
}

void SendNote(const std::string& test, const std::string& key,
              const std::vector<std::string>& values) {
  if (RunnersFolder().empty()) return;
  JsonArray note;
  note.Add(test).Add(key);
  for (const std::string& value : values) note.Add(value);
  std::ignore = WriteAll(note_descriptor, StrCat(kNoteMark, note.text, "\n"));
}

}  // namespace assay
