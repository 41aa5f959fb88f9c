// The program with just `assay run`, which is quicker to build for a first try.
#include "assay/base/error.h"
#include "assay/tools/assay/program.h"

namespace assay {
namespace {

constexpr char kLimitation[] =
    "this build has only the command `run`, without --triage; build //tools/assay for the rest";

std::vector<Command> OnlyRun() {
  Command command = RunCommand(nullptr);
  command.run = [run = command.run](const Request& request) {
    if (request.options.GetString("triage", "") == "true") throw InvalidInput(kLimitation);
    return run(request);
  };
  return {command};
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  return assay::ProgramMain(argc, argv, {assay::OnlyRun, assay::kLimitation});
}
