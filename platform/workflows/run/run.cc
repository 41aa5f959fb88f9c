#include "assay/workflows/run/run.h"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "assay/workflows/request/recorder.h"
#include "assay/workflows/request/selection.h"
#include "assay/workflows/run/bazel_protocol.h"

namespace assay {
namespace {

void ObeyBazel(const BazelTest& bazel, Plan& plan) {
  std::map<std::string, std::string>& options = plan.request.options.values;
  if (bazel.shard && plan.Parse("shard", "0/1", ParseShard).count > 1)
    throw InvalidInput("Bazel shards this test already; drop --shard, or the rule's shard_count");
  if (bazel.shard) options["shard"] = StrCat(bazel.shard->index, "/", bazel.shard->count);
  if (!bazel.filter.empty()) plan.settings.filters.push_back(bazel.filter);
  if (!bazel.outputs_folder.empty()) options.emplace("out", bazel.outputs_folder);
  // Bazel promises one core.
  if (plan.Number("jobs", 0) == 0) options["jobs"] = "1";
  // A cell that hangs is then named, before Bazel stops the whole test.
  if (bazel.timeout_seconds) {
    std::vector<Override>& overrides = plan.settings.overrides;
    const double half = *bazel.timeout_seconds / 2;
    overrides.insert(
        overrides.begin(),
        {{}, {.timeout = plan.has_models() ? std::min(half, kDefaultTimeoutSeconds) : half}});
  }
  plan.settings.rerun.bazel_target = bazel.target;
}

MatrixOptions MatrixOptionsOf(const Plan& plan) {
  constexpr int kMostRetries = 1'000'000;
  const double retries = plan.Number("retries", 0);
  if (retries > kMostRetries) throw InvalidInput("--retries must be ", kMostRetries, " or less");
  return {static_cast<int>(retries), plan.IsSet("in_order"), plan.IsSet("fail_fast")};
}

}  // namespace

RunRecord RunMatrix(const Request& request, FailureTriager triage) {
  std::optional<BazelTest> bazel;
  if (request.options.GetString("bazel_test", "") == "true") bazel.emplace();
  Plan plan = ReadRequest(request);
  if (bazel) ObeyBazel(*bazel, plan);
  const MatrixOptions matrix_options = MatrixOptionsOf(plan);
  const double triage_seconds = plan.Number("triage_seconds", kDefaultTriageSeconds);
  const std::vector<KnownFailure> rules = plan.ReadRules();
  const std::string out = ChooseOutputFolder(plan);

  const SessionOptions asked = plan.session_options();
  SessionOptions options = asked;
  options.in_process = plan.IsSet("in_process");
  if (options.in_process && plan.has_programs())
    throw InvalidInput("--in-process is for models; start a program itself under the debugger");
  if (options.in_process || matrix_options.in_order) options.jobs = 1;
  // The workers then digest what they read, and each is sure to get a case.
  const bool runs_every_case = !plan.IsSet("resume") && !plan.IsSet("rerun_failed") &&
                               plan.Parse("shard", "0/1", ParseShard).count == 1 &&
                               plan.settings.filters.empty();
  if (runs_every_case)
    options.early_jobs = static_cast<int>(std::min<size_t>(plan.cases.size(), options.jobs));
  const bool may_skip_all = bazel && !plan.has_models();
  Session session(plan.settings, options);
  const Selection selection = SelectCells(plan, session, runs_every_case ? 0 : asked.jobs);
  const Matrix& matrix = selection.matrix;
  // Backends get the cores that a small matrix leaves without a worker.
  const int cores = std::min(asked.jobs, tbb::info::default_concurrency());
  session.set_threads(std::max(1, cores / matrix.MostTakers(options.jobs)));

  Recorder recorder(
      {.plan = plan,
       .settings = session.settings(),
       .cases = matrix.cases(),
       .out = out,
       .rules = rules,
       .run = {.shard = selection.shard,
               .jobs = options.jobs,
               .identity = selection.choices,
               .selected = matrix.selected(),
               .matrix = matrix.in_all_shards(),
               .policy = WithPolicyOptions({}, plan.request.options),
               .stands_alone = bazel && bazel->shard,
               .may_skip_all = may_skip_all,
               .catalog = selection.catalog},
       .add_rerun = [&](const CaseSource& source, Result& result, const std::string& flag) {
         AddRerunCommand(session.settings(), source, result, {}, {flag});
       }});
  session.Run(matrix, matrix_options, recorder);
  session.Dismiss();
  const RunRecord& run = recorder.Finish();
  if (run.triage_unfinished) {
    // A crash must not end the triage, even after a run in this process.
    Session trials(session.settings(), asked);
    triage(recorder.folder(), selection, trials, triage_seconds);
    recorder.FinishTriage();
  }
  if (bazel) bazel->Publish(out);
  return run;
}

}  // namespace assay
