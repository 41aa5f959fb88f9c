// Writes the output folder of a large, made-up run: synthetic_run FOLDER CELLS CELLS_THAT_RAN.
// One cell in 20 fails, each with its own message, and backend "npu" is simulated.
#include <cstdio>

#include "assay/base/str_cat.h"
#include "assay/results/folder/output_folder.h"

namespace assay {
namespace {

Result ResultNumber(int64_t number) {
  const int64_t index = number / 4;
  const std::string name = StrCat("generated_case_", index);
  const Mode mode{{number % 4 < 2 ? "cpu" : "npu"}, number % 2 == 0 ? 0 : 3};
  Result result{.cell = {CellName(name, mode), mode},
                .case_name = name,
                .status = Status::kPass,
                .seconds = 1e-5 * static_cast<double>(number % 9973),
                .facts = {{StrCat("Op", index % 199), StrCat("Op", 199 + index % 7)},
                          {index % 3 == 0 ? "float16" : "float32"},
                          static_cast<int>(11 + index % 13)},
                .simulated = number % 4 >= 2};
  if (number % 20 == 7) {
    result.status = Status::kFail;
    result.rerun = "assay run generated --filter=" + result.cell.name;
    result.message = StrCat("output 'y': 1 of ", number, " elements is wrong, at [", index,
                            "]: expected 1, actual 2", kRerunLabel, result.rerun);
  } else if (number % 20 == 2) {
    result.status = Status::kUnsupported;
    result.message = "operator " + result.facts.operators[0];
  }
  return result;
}

void Write(const std::vector<std::string>& words) {
  RunRecord run{.command = words};
  for (int64_t i = 0, cells = std::stoll(words[2]); i < cells; ++i)
    run.selected.Add(ResultNumber(i).cell.name);
  run.matrix = run.selected;
  OutputFolder folder(words[1], run);
  for (int64_t i = 0, cells = std::stoll(words[3]); i < cells; ++i) folder.Add(ResultNumber(i));
  folder.Finish();
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  assay::Write({argv, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
