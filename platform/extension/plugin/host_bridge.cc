#include "assay/plugin/host_bridge.h"

#include <algorithm>
#include <utility>

#include "assay/plugin/block_bridge.h"

namespace assay {
namespace {

void ServeInfer(const Operator& op, const Reply& reply, Host& host, AssayModel* node) {
  Graph graph = Take(node).graph();
  const std::vector<Type> types = op.infer(graph, host);
  if (types.size() != graph.outputs.size()) {
    throw InvalidInput("its inference gave ", types.size(), " types for ", graph.outputs.size(),
                       " outputs");
  }
  for (size_t i = 0; i < types.size(); ++i) graph.types[graph.outputs[i]] = types[i];
  reply.Return(Model(std::move(graph)));
}

template <auto kPart>
void ServeGraph(const Operator& op, const Reply& reply, Host& host, AssayModel* node) {
  reply.Return(Model((op.*kPart)(Take(node).graph(), host)));
}

template <auto kPart>
void ServeValues(const Operator& op, const Reply& reply, Host& host, AssayModel* node,
                 AssayValues inputs) {
  reply.Return((op.*kPart)(Take(node).graph(), Take(inputs), host));
}

Graph CallForGraph(const AssayComponent& component,
                   AssayStatus (*function)(const AssayCall*, AssayModel*), const Model& node,
                   Host& host) {
  return CallComponent(
      component, host, {},
      [&](const AssayCall* call, Parcel& parcel) { return function(call, parcel.Add(node)); },
      [&](const Call& call) {
        if (!call.model) throw BackendFailure("operator ", component.name, " returned no model");
        return call.model->graph();
      });
}

}  // namespace

template <auto kBody, typename... Arguments>
AssayStatus OperatorTable::ServeOperator(const AssayCall* call, Arguments... arguments) {
  const auto& self = *static_cast<const OperatorTable*>(call->self);
  std::optional<ScopedFloatMode> scope;
  if (self.float_mode_) scope.emplace(*self.float_mode_);
  return ServeWithHost(
      call, [&](const Reply& reply, Host& host) { kBody(*self.op_, reply, host, arguments...); });
}

OperatorTable::OperatorTable(std::string name, std::shared_ptr<const Operator> op,
                             std::optional<FloatMode> float_mode)
    : name_(std::move(name)),
      op_(std::move(op)),
      float_mode_(float_mode),
      table_{sizeof(AssayOperator),
             op_->infer ? &ServeOperator<ServeInfer, AssayModel*> : nullptr,
             op_->convert ? &ServeOperator<ServeGraph<&Operator::convert>, AssayModel*> : nullptr,
             op_->kernel ? &ServeOperator<ServeValues<&Operator::kernel>, AssayModel*, AssayValues>
                         : nullptr,
             op_->reference
                 ? &ServeOperator<ServeValues<&Operator::reference>, AssayModel*, AssayValues>
                 : nullptr,
             op_->reference_graph
                 ? &ServeOperator<ServeGraph<&Operator::reference_graph>, AssayModel*>
                 : nullptr},
      component_{.struct_size = sizeof(AssayComponent),
                 .kind = ASSAY_OPERATOR,
                 .name = name_.c_str(),
                 .table = &table_,
                 .self = this} {
  if (!HasBlockKernel(*op_)) return;
  table_.describe_ports = &ServeOperator<ServePorts, const AssayPortsArgs*>;
  table_.tile = &ServeOperator<ServeTile, AssayTileArgs*>;
  table_.run_block = &ServeOperator<ServeBlock, const AssayBlockArgs*>;
}

Operator ForeignOperator(const AssayComponent* component) {
  const AssayComponent whole = Widen(component);
  const AssayOperator table = Widen(static_cast<const AssayOperator*>(whole.table));
  Operator op;
  if (table.infer) {
    op.infer = [=](const Graph& node, Host& host) {
      const Graph typed = CallForGraph(whole, table.infer, node, host);
      std::vector<Type> types;
      for (const std::string& output : typed.outputs) types.push_back(typed.TypeOf(output));
      return types;
    };
  }
  for (const auto& [part, function] :
       {std::pair(&op.convert, table.convert), {&op.reference_graph, table.reference_graph}}) {
    if (function == nullptr) continue;
    *part = [=](const Graph& node, Host& host) {
      return CallForGraph(whole, function, node, host);
    };
  }
  for (const auto& [part, function] :
       {std::pair(&op.kernel, table.run), {&op.reference, table.reference}}) {
    if (function == nullptr) continue;
    *part = [=](const Graph& node, std::span<const Value> inputs, Host& host) {
      const Model model(node);
      const auto run = [&](const AssayCall* call, Parcel& parcel) {
        return function(call, parcel.Add(model), parcel.Add(inputs));
      };
      return CallComponent(whole, host, {}, run, ReturnedValues);
    };
  }
  if (table.run_block) op.kernel = ForeignBlockKernel(whole, table, op.infer);
  return op;
}

template <typename Body>
auto HostTable::Guard(const AssayHost* table, Body body) {
  HostTable& self = Of(table);
  const ScopedFloatMode scope(self.float_mode_);
  try {
    return body(self);
  } catch (...) {
    const std::lock_guard lock(self.mutex_);
    if (!self.failure_) self.failure_ = CurrentError();
    return decltype(body(self))();
  }
}

HostTable::HostTable(Host& host) : host_(host), table_{sizeof(AssayHost), this} {
  table_.log = [](const AssayHost* table, int32_t level, AssayString source, AssayString message) {
    const auto known =
        static_cast<LogLevel>(std::clamp<int32_t>(level, ASSAY_LOG_DEBUG, ASSAY_LOG_ERROR));
    Guard(table,
          [&](HostTable& self) { self.host_.Log(known, FromAbi(source), FromAbi(message)); });
  };
  table_.begin_range = [](const AssayHost* table, AssayString name) {
    Guard(table, [&](HostTable& self) { self.host_.BeginRange(FromAbi(name)); });
  };
  table_.end_range = [](const AssayHost* table) {
    Guard(table, [](HostTable& self) { self.host_.EndRange(); });
  };
  table_.wants_snapshot = [](const AssayHost* table, AssayString phase) -> int32_t {
    return Guard(table, [&](HostTable& self) { return self.host_.WantsSnapshot(FromAbi(phase)); });
  };
  table_.snapshot = [](const AssayHost* table, AssayString phase, AssayModel* model) {
    Guard(table,
          [&](HostTable& self) { self.host_.Snapshot(FromAbi(phase), Take(model).graph()); });
  };
  table_.expose = [](const AssayHost* table, AssayString name, AssayValue* value) {
    Guard(table, [&](HostTable& self) { self.host_.Expose(FromAbi(name), Take(value)); });
  };
  table_.dump_folder = [](const AssayHost* table) {
    return Guard(table, [](HostTable& self) {
      std::string folder = self.host_.DumpFolder();
      const std::lock_guard lock(self.mutex_);
      return ToAbi(self.folders_.emplace_back(std::move(folder)));
    });
  };
  table_.allocate = [](const AssayHost* table, size_t size) {
    return Guard(table, [&](HostTable& self) {
      const std::shared_ptr<void> memory = self.host_.Allocate(size);
      const std::lock_guard lock(self.mutex_);
      return (self.allocations_[memory.get()] = memory).get();
    });
  };
  table_.deallocate = [](const AssayHost* table, void* memory) {
    Guard(table, [&](HostTable& self) {
      const std::lock_guard lock(self.mutex_);
      self.allocations_.erase(memory);
    });
  };
  table_.intercept = [](const AssayHost* table, AssayString function, void* real) {
    void* chosen = Guard(
        table, [&](HostTable& self) { return self.host_.Intercept(FromAbi(function), real); });
    return chosen ? chosen : real;
  };
  table_.find_operator = [](const AssayHost* table, AssayString name) {
    return Guard(table, [&](HostTable& self) -> const AssayComponent* {
      const std::shared_ptr<const Operator> op = self.host_.FindOperator(FromAbi(name));
      if (!op) return nullptr;
      const std::lock_guard lock(self.mutex_);
      return &self.operators_.try_emplace(op.get(), std::string(FromAbi(name)), op)
                  .first->second.component();
    });
  };
}

void HostTable::ThrowIfFailed() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw Error(*failure_);
}

template <typename Function>
const AssayHost* ForeignHost::TableWith(Function AssayHost::* function) const {
  return beneath_ && Widen(table_).*function == nullptr ? beneath_ : table_;
}

template <typename Function, typename... Arguments>
auto ForeignHost::Ask(Function AssayHost::* function, Arguments... arguments) const {
  const AssayHost* table = TableWith(function);
  const ScopedFloatMode scope(float_mode_);
  return (table->*function)(table, arguments...);
}

void ForeignHost::Log(LogLevel level, std::string_view source, std::string_view message) {
  Ask(&AssayHost::log, static_cast<int32_t>(level), ToAbi(source), ToAbi(message));
}

void ForeignHost::BeginRange(std::string_view name) { Ask(&AssayHost::begin_range, ToAbi(name)); }
void ForeignHost::EndRange() { Ask(&AssayHost::end_range); }

bool ForeignHost::WantsSnapshot(std::string_view phase) {
  return Ask(&AssayHost::wants_snapshot, ToAbi(phase)) != 0;
}

void ForeignHost::Snapshot(std::string_view phase, const Graph& graph) {
  const Model model(graph);
  Ask(&AssayHost::snapshot, ToAbi(phase), Parcel().Add(model));
}

void ForeignHost::Expose(std::string_view name, const Value& value) {
  Ask(&AssayHost::expose, ToAbi(name), Parcel().Add(value));
}

std::string ForeignHost::DumpFolder() { return std::string(FromAbi(Ask(&AssayHost::dump_folder))); }

std::shared_ptr<const Operator> ForeignHost::FindOperator(std::string_view name) {
  const AssayComponent* component = Ask(&AssayHost::find_operator, ToAbi(name));
  if (component == nullptr) return nullptr;
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Operator>& op = operators_[component];
  if (!op) op = std::make_shared<const Operator>(ForeignOperator(component));
  return op;
}

std::shared_ptr<void> ForeignHost::Allocate(size_t size) {
  void* memory = Ask(&AssayHost::allocate, size);
  if (memory == nullptr) return nullptr;
  const AssayHost* table = TableWith(&AssayHost::deallocate);
  return {memory, [table, float_mode = float_mode_](void* lent) {
            const ScopedFloatMode scope(float_mode);
            table->deallocate(table, lent);
          }};
}

void* ForeignHost::Intercept(std::string_view function, void* real) {
  return Ask(&AssayHost::intercept, ToAbi(function), real);
}

AssayStatus ServeWithHost(const AssayCall* call,
                          const std::function<void(const Reply&, Host&)>& body) noexcept {
  return Serve(call, [&](const Reply& reply) {
    ForeignHost host(call->host);
    body(reply, host);
  });
}

}  // namespace assay
