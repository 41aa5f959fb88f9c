#include "assay/host/binding.h"

#include <glog/logging.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <atomic>
#include <vector>

namespace assay {
namespace {

// Null once its scope has ended. TBB does not tell a worker that is still in the arena by then.
using Binding = std::shared_ptr<std::atomic<Host*>>;

// Innermost last.
thread_local std::vector<Binding> bindings;

void Bind(const Binding& binding) {
  std::erase_if(bindings, [](const Binding& other) { return other->load() == nullptr; });
  bindings.push_back(binding);
}

class RoutingSink : public google::LogSink {
 public:
  RoutingSink() { google::AddLogSink(this); }

  void send(google::LogSeverity severity, const char* /*path*/, const char* file, int /*line*/,
            const google::LogMessageTime& /*time*/, const char* message, size_t size) override {
    LogLevel level = LogLevel::kError;
    if (severity == google::GLOG_INFO) level = LogLevel::kInfo;
    if (severity == google::GLOG_WARNING) level = LogLevel::kWarning;
    CurrentHost().Log(level, file, {message, size});
  }
};

}  // namespace

Host& CurrentHost() {
  for (size_t i = bindings.size(); i-- > 0;) {
    if (Host* host = bindings[i]->load()) return *host;
  }
  static Host& nobody = *new Host;
  return nobody;
}

struct ScopedHost::State : tbb::task_scheduler_observer {
  State(Host& host, Reach reach) : binding(std::make_shared<std::atomic<Host*>>(&host)) {
    Bind(binding);
    observe(reach == kArena);
  }
  ~State() override {
    observe(false);
    binding->store(nullptr);
  }

  void on_scheduler_entry(bool is_worker) override {
    if (is_worker) Bind(binding);
  }
  void on_scheduler_exit(bool is_worker) override {
    if (is_worker) std::erase(bindings, binding);
  }

  const Binding binding;
};

ScopedHost::ScopedHost(Host& host, Reach reach) : state_(std::make_unique<State>(host, reach)) {
  [[maybe_unused]] static const RoutingSink& sink = *new RoutingSink;
}

ScopedHost::~ScopedHost() = default;

}  // namespace assay
