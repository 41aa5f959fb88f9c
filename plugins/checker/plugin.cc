#include "assay/plugin/plugin.h"

#include "assay/checker/conduct.h"
#include "assay/checker/similar.h"
#include "assay/checker/values.h"

ASSAY_PLUGIN(plugin) {
  plugin.AddChecker(assay::ValuesInfo(), assay::CheckValues);
  plugin.AddChecker(assay::SimilarInfo(), assay::CheckSimilar);
  plugin.AddChecker({"types", "Compares each output's type and shape with the inferred one"},
                    assay::CheckTypes);
  plugin.AddChecker({"repeatable", "Runs the compiled model again, and wants the same bits"},
                    assay::CheckRepeatable);
  plugin.AddChecker({"inputs-unchanged", "Fails a run that writes to its inputs"},
                    assay::CheckInputsUnchanged);
  plugin.AddChecker({.name = "quiet-log",
                     .summary = "Fails a cell that logs an error",
                     .options = {{"level", "the lowest that fails: error (default) or warning"}}},
                    assay::CheckQuietLog);
}
