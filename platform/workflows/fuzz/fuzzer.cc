#include "assay/workflows/fuzz/fuzzer.h"

#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/base/stopwatch.h"
#include "assay/engine/steps/reproducer.h"
#include "assay/engine/workers/arena.h"

namespace assay {
namespace {

// The flags that run the graph again, after those without which it does not fail.
std::string FlagsToRerun(int64_t number, const Result& result) {
  if (result.after.empty()) return StrCat(" --cases=1 --first=", number);
  std::string flags = " --graphs=";
  for (const std::string& cell : result.after)
    flags += cell.substr(kGraphPrefix.size(), cell.find("__") - kGraphPrefix.size()) + ",";
  return StrCat(flags, number);
}

class Fuzzer {
 public:
  Fuzzer(const FuzzPlan& plan, const FuzzListener& listener) : plan_(plan), listener_(listener) {}

  FuzzOutcome Run() {
    WithThreadForEachJob(plan_.jobs, [&] {
      tbb::task_group group;
      for (int job = 0; job < plan_.jobs; ++job) group.run([&] { Work(); });
      group.wait();
    });
    return std::move(outcome_);
  }

 private:
  void Work() {
    Lab lab(plan_.settings, plan_.program);
    try {
      while (!stopped_ && (plan_.seconds == 0 || stopwatch_.seconds() < plan_.seconds)) {
        const int64_t index = next_++;
        if (plan_.graphs > 0 && index >= plan_.graphs) return;
        RunGraph(plan_.NumberAt(index), lab);
      }
    } catch (const Lab::Stopped&) {
      stopped_ = true;
    } catch (...) {
      stopped_ = true;
      throw;
    }
  }

  SpecimenPtr Invent(int64_t number, const std::string& name, Lab& lab) const {
    const uint64_t seed = DeriveSeed(plan_.settings.seed, name);
    SpecimenPtr base;
    if (!plan_.bases.empty()) {
      const CaseSource& source = plan_.bases[number % std::ssize(plan_.bases)];
      const std::vector<SpecimenPtr> sets = lab.Fetch(source, {});
      base = sets[seed % sets.size()];
    }
    return lab.Invent(seed, base.get(), plan_.timeout_seconds);
  }

  void Start(Lab& lab) {
    const std::lock_guard lock(mutex_);
    if (causes_ != nullptr) return;
    const int64_t bases = std::ssize(plan_.bases);
    for (int64_t i = 0; i < (plan_.graphs > 0 ? std::min(plan_.graphs, bases) : bases); ++i) {
      try {
        lab.Fetch(plan_.bases[plan_.NumberAt(i) % bases], {});
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kInvalidInput) throw;
      }
    }
    causes_ = &listener_.on_start();
  }

  void RunGraph(int64_t number, Lab& lab) {
    const std::string name = StrCat(kGraphPrefix, number);
    SpecimenPtr specimen;
    try {
      specimen = Invent(number, name, lab);
    } catch (const Error& error) {
      // A wrong option or case would be wrong every time.
      if (error.kind() == ErrorKind::kInvalidInput) throw;
      Start(lab);
      std::vector<Trial> trials;
      for (const Mode& mode : plan_.modes) {
        const bool lacks = error.kind() == ErrorKind::kUnsupported;
        trials.push_back({{{CellName(name, mode), mode},
                           name,
                           lacks ? Status::kSkipped : Status::kError,
                           error.what()}});
      }
      return Report(number, trials);
    }
    Start(lab);
    if (plan_.keeps_graphs) {
      const std::string problem = SaveReproducer(AsCase(*specimen), {}, {}, plan_.settings.out,
                                                 StrCat(kGraphsFolder, "/", name));
      if (!problem.empty()) throw Unavailable(problem);
    }

    std::vector<Trial> trials;
    for (const Mode& mode : plan_.modes) {
      trials.push_back(lab.Try(specimen, name, mode,
                               {.timeout_seconds = plan_.timeout_seconds,
                                .observe = plan_.measures_ulps,
                                .diagnose = true}));
    }
    for (size_t begin = 0, end = 0; begin < trials.size(); begin = end) {
      while (end < trials.size() &&
             ToString(plan_.modes[end].backend) == ToString(plan_.modes[begin].backend))
        ++end;
      TriageOneBackend(number, specimen, std::span(trials).subspan(begin, end - begin), lab);
    }
    Report(number, trials);
  }

  // At the highest level that fails, which has the bugs of all those below.
  void TriageOneBackend(int64_t number, const SpecimenPtr& specimen, std::span<Trial> trials,
                        Lab& lab) {
    Causes::Failure failure{{specimen}, plan_.timeout_seconds, {}, number};
    for (const Trial& trial : trials) {
      if (!FailsTheRun(trial.result.status)) continue;
      failure.exhibit.trial = trial;
      failure.cells.push_back(trial.result.cell.name);
    }
    if (failure.cells.empty()) return;
    const Causes::Filing filing = causes_->Add(failure, lab);
    for (Trial& trial : trials) {
      if (FailsTheRun(trial.result.status))
        trial.result.message += "\nfinding: " + StrJoin(filing.folders, "\nfinding: ");
    }
    const std::lock_guard lock(mutex_);
    for (const std::string& news : filing.news) listener_.on_news(news);
  }

  void Report(int64_t number, std::vector<Trial>& trials) {
    const std::lock_guard lock(mutex_);
    ++outcome_.graphs;
    for (Trial& trial : trials) {
      Result& result = trial.result;
      if (plan_.measures_ulps) outcome_.ulps.Add(trial, number);
      if (FailsTheRun(result.status)) {
        result.rerun = plan_.rerun_prefix + FlagsToRerun(number, result);
        result.message += StrCat(kRerunLabel, result.rerun);
      }
      listener_.on_result(result);
    }
  }

  const FuzzPlan& plan_;
  Causes* causes_ = nullptr;
  const FuzzListener& listener_;
  const Stopwatch stopwatch_;
  std::atomic<int64_t> next_ = 0;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  FuzzOutcome outcome_;
};

}  // namespace

FuzzOutcome Fuzz(const FuzzPlan& plan, const FuzzListener& listener) {
  return Fuzzer(plan, listener).Run();
}

}  // namespace assay
