// Times one model on llvm_cpu and on ONNX Runtime, each at its highest level and on one thread.
//
//   model_timer PLUGINS_FOLDER MODEL ROUNDS [COMPILES]
//
// Prints a line for each sample: the backend, "compile" or "run", and the wall and CPU seconds.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/cases/case_data.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

// A quick model runs again and again within a round, until this has passed.
constexpr double kShortestSample = 0.1;
constexpr int kWarmUps = 2;
// Of an output's largest element. Both backends sum in float32, in different orders.
constexpr double kTolerance = 1e-3;

class Timer {
 public:
  double seconds() const { return wall_.seconds(); }

  void Print(const char* backend, const char* what, int repeats = 1) const {
    const double cpu = static_cast<double>(std::clock() - cpu_) / CLOCKS_PER_SEC;
    std::printf("%s %s %.9f %.9f\n", backend, what, seconds() / repeats, cpu / repeats);
  }

 private:
  Stopwatch wall_;
  std::clock_t cpu_ = std::clock();
};

struct Side {
  const char* backend;
  std::unique_ptr<Executable> executable;
  std::vector<Value> outputs;
};

// Returns the case as it is if it has inputs, and else what `assay run --faker=weights` would run.
FakeCase Fake(Registry& registry, const CaseSource& source) {
  const Case data = LoadCase(source);
  if (std::ranges::all_of(data.data_sets[0].inputs, &std::optional<Value>::has_value)) {
    FakeCase stored{data.model};
    for (const std::optional<Value>& input : data.data_sets[0].inputs)
      stored.inputs.push_back(input.value());
    return stored;
  }
  const Faker faker = registry.GetFaker("weights");
  const uint64_t seed = DeriveSeed(0, source.name);
  const std::vector<std::optional<Value>> absent(data.model.graph().inputs.size());
  const Model model = faker.model({data.model, absent, seed}, {}).value_or(data.model);
  return {model, faker.inputs({model, absent, DeriveSeed(seed, data.data_sets[0].name)}, {})};
}

void RequireAgreement(const Value& ours, const Value& theirs) {
  if (TypeOf(ours) != TypeOf(theirs))
    throw BackendFailure("an output is ", TypeOf(ours), ", not ", TypeOf(theirs));
  const std::vector<double> actual = ours.tensor().ToDoubles();
  const std::vector<double> expected = theirs.tensor().ToDoubles();
  if (expected.empty()) throw InvalidInput("an output is empty");
  const auto [least, most] = std::ranges::minmax(expected);
  const double allowed = kTolerance * std::max(std::abs(least), std::abs(most));
  if (!(most - least > 10 * allowed))
    throw InvalidInput("an output is so even that it would agree with a wrong one");
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= allowed))
      throw BackendFailure("element ", i, " of an output is ", actual[i], ", not ", expected[i]);
  }
}

int Count(const std::string& text) {
  const int count = ParseNumber<int>(text).value_or(0);
  if (count < 1) throw InvalidInput("'", text, "' is not a count");
  return count;
}

void TimeModel(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3 && arguments.size() != 4)
    throw InvalidInput("usage: model_timer PLUGINS_FOLDER MODEL ROUNDS [COMPILES]");
  const int rounds = Count(arguments[2]);
  const int compiles = arguments.size() == 4 ? Count(arguments[3]) : 1;
  Registry registry;
  registry.LoadFolder(arguments[0]);
  const FakeCase fake = Fake(registry, FindCases({arguments[1]}).at(0));
  Host host;
  Side sides[] = {{"llvm_cpu"}, {"onnxruntime"}};

  for (int i = 0; i < compiles; ++i) {
    for (Side& side : sides) {
      const std::shared_ptr<Backend> backend = registry.GetBackend(side.backend);
      side.executable.reset();
      const Timer timer;
      side.executable =
          backend->Compile(fake.model, {.level = backend->Traits({}).highest_level()}, host);
      side.executable->Prepare(fake.inputs, host);
      timer.Print(side.backend, "compile");
    }
  }
  for (Side& side : sides) {
    for (int i = 0; i < kWarmUps; ++i) side.executable->Run(fake.inputs, host);
  }
  for (int round = 0; round < rounds; ++round) {
    for (Side& side : sides) {
      int repeats = 0;
      const Timer timer;
      for (; repeats == 0 || timer.seconds() < kShortestSample; ++repeats) {
        side.outputs.clear();
        side.outputs = side.executable->Run(fake.inputs, host);
      }
      timer.Print(side.backend, "run", repeats);
    }
    for (size_t i = 0; i < fake.model.graph().outputs.size(); ++i)
      RequireAgreement(sides[0].outputs.at(i), sides[1].outputs.at(i));
  }
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  try {
    assay::TimeModel({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "model_timer: %s\n", error.what());
    return 1;
  }
}
