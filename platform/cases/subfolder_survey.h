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
  // The roles come from the file's name, or from that of a folder such as inputs/ or golden_data/.
  Roles roles;
  // This says how well the file fits an output. A folder such as ref/ makes a possible fit sure.
  Fit fit = Fit::kNone;
};

// Returns the files that may be data in a subfolder beside the model, unless it has a model of its
// own. It may be a large collection, so this opens only a few files and enters a few folders.
std::vector<FileBelow> SurveySubfolder(CaseFiles& files, const std::string& name);

}  // namespace assay

#endif  // ASSAY_CASES_SUBFOLDER_SURVEY_H_
