// Public: records profile ranges.
#ifndef ASSAY_STUB_PROFILER_STUB_H_
#define ASSAY_STUB_PROFILER_STUB_H_

#include <memory>
#include <string>
#include <vector>

#include "assay/plugin/components.h"

namespace assay {

struct ProfiledRange {
  // With those around it on its thread: "compile/fold-constants".
  std::string path;
  // Negative while it is open.
  double seconds = -1;
};

// Attaches them as profile.txt.
class ProfilerStub : public Stub {
 public:
  explicit ProfilerStub(Host& parent);
  ~ProfilerStub() override;

  // In the order in which they began.
  std::vector<ProfiledRange> ranges() const;
  std::vector<std::string> paths() const;

  void BeginRange(std::string_view name) override;
  void EndRange() override;
  Attachments Finish() override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay

#endif  // ASSAY_STUB_PROFILER_STUB_H_
