// Hosts and their operators across the C ABI, in either direction.
#ifndef ASSAY_PLUGIN_HOST_BRIDGE_H_
#define ASSAY_PLUGIN_HOST_BRIDGE_H_

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "assay/host/host.h"
#include "assay/plugin/call.h"

namespace assay {

// An Operator as an ASSAY_OPERATOR component.
class OperatorTable {
 public:
  // The operator runs in `float_mode`, whoever calls it. A plugin's own operator has none, since
  // the host puts the plugin's mode in place.
  OperatorTable(std::string name, std::shared_ptr<const Operator> op,
                std::optional<FloatMode> float_mode = FloatMode::Current());
  OperatorTable(const OperatorTable&) = delete;
  OperatorTable& operator=(const OperatorTable&) = delete;

  const AssayComponent& component() const { return component_; }

 private:
  template <auto kBody, typename... Arguments>
  static AssayStatus ServeOperator(const AssayCall* call, Arguments... arguments);

  std::string name_;
  std::shared_ptr<const Operator> op_;
  std::optional<FloatMode> float_mode_;
  AssayOperator table_;
  AssayComponent component_;
};

// And back. The component outlives the result.
Operator ForeignOperator(const AssayComponent* component);

// A Host as an AssayHost.
class HostTable {
 public:
  explicit HostTable(Host& host);

  const AssayHost* table() const { return &table_; }
  static HostTable& Of(const AssayHost* table) { return *static_cast<HostTable*>(table->self); }
  Host& host() const { return host_; }

  // The table's functions cannot report failure, so the first exception waits here.
  void ThrowIfFailed();

 private:
  template <typename Body>
  static auto Guard(const AssayHost* table, Body body);

  Host& host_;
  // The host runs in the mode of the code that made this table, whichever thread calls it.
  const FloatMode float_mode_ = FloatMode::Current();
  AssayHost table_;
  std::mutex mutex_;
  std::optional<Error> failure_;
  std::deque<std::string> folders_;
  std::map<const Operator*, OperatorTable> operators_;
  std::map<void*, std::shared_ptr<void>> allocations_;
};

// And back. The tables outlive it.
class ForeignHost : public Host {
 public:
  // `beneath` answers where a stub's table has no function. `float_mode` is that of the stub's
  // plugin.
  explicit ForeignHost(const AssayHost* table, const AssayHost* beneath = nullptr,
                       PluginFloatMode* float_mode = nullptr)
      : table_(table), beneath_(beneath), float_mode_(float_mode) {}

  void Log(LogLevel level, std::string_view source, std::string_view message) override;
  void BeginRange(std::string_view name) override;
  void EndRange() override;
  bool WantsSnapshot(std::string_view phase) override;
  void Snapshot(std::string_view phase, const Graph& graph) override;
  void Expose(std::string_view name, const Value& value) override;
  std::string DumpFolder() override;
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;
  std::shared_ptr<void> Allocate(size_t size) override;
  void* Intercept(std::string_view function, void* real) override;

 private:
  template <typename Function>
  const AssayHost* TableWith(Function AssayHost::* function) const;
  template <typename Function, typename... Arguments>
  auto Ask(Function AssayHost::* function, Arguments... arguments) const;

  const AssayHost* table_;
  const AssayHost* beneath_;
  PluginFloatMode* float_mode_;
  std::mutex mutex_;
  std::map<const AssayComponent*, std::shared_ptr<const Operator>> operators_;
};

// Makes one call of a component, with a host. `invoke` calls the function and returns its status;
// `collect` then gets the finished Call.
template <typename Invoke, typename Collect>
auto CallComponent(const AssayComponent& component, Host& host, const Options& options,
                   Invoke invoke, Collect collect) {
  HostTable table(host);
  Call call(component, table.table(), options);
  const AssayStatus status =
      InFloatModeOf(component, [&] { return invoke(call.table(), call.parcel()); });
  table.ThrowIfFailed();
  call.Finish(status);
  return collect(call);
}

inline std::vector<Value> ReturnedValues(Call& call) { return std::move(call.values); }

// Serve(), for a body that needs the call's host.
AssayStatus ServeWithHost(const AssayCall* call,
                          const std::function<void(const Reply&, Host&)>& body) noexcept;

}  // namespace assay

#endif  // ASSAY_PLUGIN_HOST_BRIDGE_H_
