// What a user or a program asks of a workflow, and what that means once the suite has been read.
#ifndef ASSAY_WORKFLOWS_REQUEST_REQUEST_H_
#define ASSAY_WORKFLOWS_REQUEST_REQUEST_H_

#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/session.h"
#include "assay/matrix/suite/expectations.h"
#include "assay/matrix/suite/suite.h"
#include "assay/results/formats/totals.h"

namespace assay {

inline constexpr char kDefaultOutputFolder[] = "assay-out";
inline constexpr double kDefaultTriageSeconds = 300;

struct Request {
  // These words are recorded in run.json, and start with the program.
  std::vector<std::string> words;
  // Rerun commands name the assay program so. It is `executable` as a user would type it.
  std::string program;
  std::string executable;
  // These are the CASE arguments, of which one may be a suite file.
  std::vector<std::string> operands;
  // These are the flags that were given, under names such as "skip_passes". docs/cli.md has them.
  Options options;
};

struct Plan {
  // Its options include the suite's, where the request lacked them.
  Request request;
  // It is empty if there is no suite file.
  Suite suite;
  std::vector<CaseSource> cases;
  RunSettings settings;
  bool replaces_seed_axis = false;

  // These read the options. The second throws if the number is negative, or not finite.
  bool IsSet(const std::string& name) const {
    return request.options.GetString(name, "") == "true";
  }
  double Number(const std::string& name, double fallback) const;
  std::string Text(const std::string& name, const std::string& fallback = "") const {
    return request.options.GetString(name, fallback);
  }
  // Returns what `parse` makes of the option's text, and puts the flag's name before any error.
  auto Parse(const std::string& name, const std::string& fallback, const auto& parse) const {
    try {
      return parse(Text(name, fallback));
    } catch (const Error& error) {
      throw error.In(FlagOf(name));
    }
  }

  bool has_programs() const;
  bool has_models() const;
  // Throws if a case is a GoogleTest program, which only `assay run` can use.
  void RefusePrograms() const;

  // Reads the files of --expect.
  std::vector<KnownFailure> ReadRules() const {
    return ReadKnownFailures(SplitList(Text("expect")));
  }
  // Returns --jobs and --memory-budget.
  SessionOptions session_options() const;
};

// Throws if an operand names nothing, or if `needs_cases` is true and there is no operand.
Plan ReadRequest(Request request, bool needs_cases = true);

// Returns the policy, with the options that are given in place of its own values.
ExitPolicy WithPolicyOptions(ExitPolicy policy, const Options& options);

// Returns whether a case is among the results in an output folder, which a new run would remove.
bool HoldsACase(const std::string& out, const std::vector<CaseSource>& cases);

// Sets the settings' output folder to --out, or to rerun/ within it if a case that is about to be
// read is among its results. Returns that folder as the user knows it.
std::string ChooseOutputFolder(Plan& plan);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_REQUEST_REQUEST_H_
