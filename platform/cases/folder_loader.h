// Reads the data of a case, and refuses whatever is meant as its data but would not be read.
#ifndef ASSAY_CASES_FOLDER_LOADER_H_
#define ASSAY_CASES_FOLDER_LOADER_H_

#include <vector>

#include "assay/cases/data_set_reader.h"

namespace assay {

// `model` is what `files` has read. The result is empty if the case stores no data.
std::vector<StoredSet> LoadDataSets(const CaseSource& source, CaseFiles& files, const Model& model);

}  // namespace assay

#endif  // ASSAY_CASES_FOLDER_LOADER_H_
