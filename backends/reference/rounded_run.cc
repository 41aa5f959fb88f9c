#include "assay/backends/reference/rounded_run.h"

#include "assay/backends/reference/rounding.h"
#include "assay/base/error.h"

namespace assay::reference {

std::vector<Value> RunRounded(Interpreter& interpreter, std::span<const Value> inputs, int sample,
                              const Arithmetic& arithmetic, const InexactInputs& inexact,
                              Host& host) {
  constexpr int64_t kGuesses = 2;
  const auto run = [&](OpenResults& open) {
    Rounding rounding(sample, arithmetic, inexact, open);
    const auto observe = [&](const FinishedNode& finished) { rounding.After(finished); };
    return interpreter.RunSliced(inputs, host, observe, &rounding);
  };
  OpenResults open;
  std::vector<Value> outputs = run(open);
  for (int64_t i = 0; open.met() && i < kGuesses; ++i) {
    OpenResults guess(sample * kGuesses + i);
    try {
      for (Value& output : run(guess)) outputs.push_back(std::move(output));
    } catch (const Error& error) {
      // A guess may be no valid index or size. Later samples have others.
      host.Log(LogLevel::kDebug, "reference", error.what());
    }
  }
  return outputs;
}

}  // namespace assay::reference
