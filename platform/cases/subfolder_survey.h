// Looks for a case's data in subfolders that are not read.
#ifndef ASSAY_CASES_SUBFOLDER_SURVEY_H_
#define ASSAY_CASES_SUBFOLDER_SURVEY_H_

#include <string>
#include <vector>

#include "assay/cases/case_files.h"
#include "assay/cases/data_recognizer.h"

namespace assay {

struct FileBelow {
  std::string path;
  // From its own name, or from that of a folder such as inputs/ or golden_data/.
  Roles roles;
  // How well it would do as an output. A folder such as ref/ makes a possible fit a sure one.
  Fit fit = Fit::kNone;
};

// The files that may be data in one subfolder beside the model, unless that has a model of its own.
// It may be a large collection, so this opens a few files and enters a few folders.
std::vector<FileBelow> SurveySubfolder(CaseFiles& files, const std::string& name);

}  // namespace assay

#endif  // ASSAY_CASES_SUBFOLDER_SURVEY_H_
