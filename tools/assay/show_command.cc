#include <gflags/gflags.h>

#include <algorithm>
#include <cstdio>

#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/engine/steps/catalog.h"
#include "assay/matrix/filter.h"
#include "assay/tools/assay/shared_flags.h"
#include "assay/workflows/show/stages.h"

DEFINE_string(show_stages, "graph", "A,B|What to show, from the list above.");
DEFINE_string(show_format, "text",
              "FORMAT|Of graphs: text, which has every type; onnxtxt, which loads again; or svg.");
DEFINE_string(show_backends, "llvm_cpu", "NAME|The backend that compiles the case.");
DEFINE_string(show_opt, "", "N|Its optimisation level. Default: its highest.");
DEFINE_string(show_axes, "", "AXIS=A:...|One value on each: dtype=float16:dim.batch=8.");
DEFINE_string(show_filter, "",
              "PATTERN|Picks one case by its name or a cell's, where CASE holds several.");
DEFINE_string(show_out, "", "DIR|Writes a file for each stage there, in place of printing.");

namespace assay {
namespace {

CaseSource PickCase(std::vector<CaseSource> cases) {
  std::erase_if(cases, [&](const CaseSource& source) {
    return !FilterAccepts(FLAGS_show_filter, source.name) &&
           !FLAGS_show_filter.starts_with(CellNamePart(source.name) + "__");
  });
  if (cases.empty()) throw InvalidInput("no case has a name that matches --filter");
  if (cases.size() > 1) {
    throw InvalidInput("there are ", cases.size(),
                       " cases; pick one, as with --filter=", ShellQuote(cases[0].name));
  }
  return cases[0];
}

std::vector<AxisValue> ParseAxisValues(const std::string& text) {
  std::vector<AxisValue> values;
  for (const AxisSpec& axis : ParseAxes(text)) {
    if (axis.name == kBackendAxis || axis.name == kLevelAxis)
      throw InvalidInput("choose the backend with --backends, and the level with --opt");
    if (axis.values.size() != 1 || axis.values[0].find("..") != std::string::npos)
      throw InvalidInput("show takes one value of ", axis.name);
    values.push_back({axis.name, axis.values[0]});
  }
  return values;
}

ShowRequest RequestFromFlags(const Plan& plan) {
  ShowRequest request{.stages = Split(FLAGS_show_stages, ','),
                      .format = plan.Parse("format", FLAGS_show_format, ParseGraphFormat),
                      .settings = plan.settings,
                      .axes = plan.Parse("axes", "", ParseAxisValues)};
  if (request.stages.empty()) throw InvalidInput("--stages needs a name");
  const std::vector<ComponentSpec> backends =
      plan.Parse("backends", FLAGS_show_backends, ParseComponents);
  if (backends.size() != 1) throw InvalidInput("--backends: show takes one backend");
  request.backend = backends[0];
  if (!FLAGS_show_opt.empty()) {
    request.level =
        ParseNumber<int>(std::string_view(FLAGS_show_opt).substr(FLAGS_show_opt[0] == 'O'));
    if (!request.level) throw InvalidInput("--opt: show takes one level, such as 3");
  }
  return request;
}

int Show(const Request& asked) {
  if (asked.operands.empty()) throw InvalidInput("name a case, such as a model's path");
  const Plan plan = ReadRequest(asked);
  plan.RefusePrograms();
  const CaseSource source = PickCase(plan.cases);
  const ShowRequest request = RequestFromFlags(plan);
  const bool alone = request.stages.size() == 1 && request.stages[0] != kEveryPassStage;
  if (request.format == GraphFormat::kSvg && !alone && FLAGS_show_out.empty())
    throw InvalidInput("several pictures need a folder: add --out=DIR");
  Registry registry;
  LoadPlugins(request.settings, registry);

  int count = 0;
  ShowStages(source, request, registry, [&](const Stage& stage) {
    std::string text;
    if (FLAGS_show_out.empty()) {
      // One graph stands alone, so that it can be sent to a file.
      if (!alone || stage.is_code) text = StrCat(count > 0 ? "\n" : "", "==== ", stage.name, "\n");
      text += stage.text;
    } else {
      std::string name = stage.name + stage.extension;
      std::ranges::replace(name, '/', '_');
      const std::string path = StrCat(FLAGS_show_out, "/", count < 10 ? "0" : "", count, "-", name);
      WriteFile(path, stage.text);
      text = path + "\n";
    }
    ++count;
    std::fputs(Printable(text).c_str(), stdout);
    // If the backend then crashes, this much has been seen.
    std::fflush(stdout);
  });
  return kExitOk;
}

}  // namespace

Command ShowCommand() {
  return {"show",
          "CASE",
          "Shows a case's graph, and what a backend makes of it",
          "stages:\n"
          "  graph          the case's own graph, with inferred types\n"
          "  passes         the graph after each pass that changes it\n"
          "  NAME           the graph after that phase: import, optimized, or a pass\n"
          "  loops, ll, s   the backend's code, by the extension of the files that it dumps:\n"
          "                 llvm_cpu's loop IR, LLVM IR and assembly\n",
          {"show_stages", "show_format", "show_backends", "show_opt", "show_axes", "seed", "faker",
           "inputs", "passes", "skip_passes", "show_filter", "show_out", "plugins"},
          Show};
}

}  // namespace assay
