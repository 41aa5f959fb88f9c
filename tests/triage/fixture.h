// What the tests of triage and fuzzing share.
#ifndef ASSAY_TESTS_TRIAGE_FIXTURE_H_
#define ASSAY_TESTS_TRIAGE_FIXTURE_H_

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {

using Names = std::vector<std::string>;

class TriageFixture : public ::testing::Test {
 protected:
  // With the planted backend's plugin.
  Finished Assay(const std::string& words) const {
    return here_.Run("assay " + words +
                     " --plugins=" + ShellQuote(DataPath("tests/triage/planted.so")));
  }
  nlohmann::json TriageIn(const std::string& folder = "assay-out") const {
    return nlohmann::json::parse(ReadFile(here_ / (folder + "/triage.json")));
  }
  // The command at the end of a summary.
  Finished Rerun(const std::string& folder = "assay-out") const {
    const Names lines = Split(ReadFile(here_ / (folder + "/summary.md")), '\n');
    return here_.Run(lines.at(lines.size() - 3));
  }
  Names List(const std::string& folder) const {
    return Split(OneLine(here_.Run("ls " + folder).out), ' ');
  }

  Workspace here_;
};

}  // namespace assay

#endif  // ASSAY_TESTS_TRIAGE_FIXTURE_H_
