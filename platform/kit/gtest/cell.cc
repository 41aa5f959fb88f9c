#include "assay/gtest/cell.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/cases/case_data.h"
#include "assay/engine/session.h"
#include "assay/gtest/test_engine.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/requests.h"

namespace assay {
namespace {

CellResult RunOnWorker(CaseJob job, const CellSetup& setup) {
  std::vector<std::string> known;
  for (const CellOption& option : CellOptions()) known.emplace_back(option.name);
  for (const auto& [name, text] : setup.options.values) {
    if (std::ranges::count(known, name) == 0)
      throw InvalidInput(UnknownName("option", name, known));
  }
  Options options = setup.options;
  options.values.emplace("devices", TestDevices());
  Session session(MakeSettings(AssayProgram(), options));
  const Mode mode{{setup.backend, setup.backend_options}, setup.level};
  CheckLevel(setup.backend, BackendIn(session.Describe({.backends = {mode.backend}}), mode).levels,
             setup.level);
  job.cells = {{CellName(job.source.name, mode), mode}};
  const Result result = session.Run(std::move(job))[0].result;
  return {ToString(result.status), result.message};
}

}  // namespace

CellResult RunCell(const Model& model, const std::vector<NamedValues>& data_sets,
                   const CellSetup& setup) {
  Verify(model.graph());
  for (const char* name : {"inputs", "sizes", "steps"}) {
    if (setup.options.Has(name))
      throw InvalidInput("the option ", name, " is for a case's folder; give this model data sets");
  }
  Case data = CaseInMemory(model, ValueSets(std::max<size_t>(data_sets.size(), 1)));
  for (size_t i = 0; i < data.data_sets.size(); ++i)
    data.data_sets[i].inputs =
        InputsByPlace(model.graph(), data_sets.empty() ? NamedValues() : data_sets[i]);
  return RunOnWorker({{"model", "the model"}, std::make_shared<const Case>(std::move(data))},
                     setup);
}

CellResult RunCellBeside(const std::string& source, const std::string& folder,
                         const CellSetup& setup) {
  return RunOnWorker({FindCaseBeside(source, folder)}, setup);
}

}  // namespace assay
