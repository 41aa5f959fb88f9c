#include "assay/tools/assay/program.h"
#include "assay/workflows/triage/triage_cells.h"

namespace assay {
namespace {

std::vector<Command> AllCommands() {
  return {RunCommand(TriageFailures),
          TriageCommand(),
          FuzzCommand(),
          ListCommand(),
          SubmitCommand(),
          MergeCommand(),
          SummaryCommand(),
          DiffCommand(),
          AccuracyCommand(),
          ExpectCommand(),
          TimingsCommand(),
          ShowCommand(),
          PluginsCommand(),
          DoctorCommand(),
          LintCommand(),
          NewCommand()};
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) { return assay::ProgramMain(argc, argv, {assay::AllCommands}); }
