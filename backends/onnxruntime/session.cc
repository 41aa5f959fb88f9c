#include "assay/backends/onnxruntime/session.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <optional>
#include <utility>

#include "assay/backends/onnxruntime/errors.h"
#include "assay/backends/onnxruntime/release.h"
#include "assay/backends/onnxruntime/values.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"

namespace assay::ort {
namespace {

constexpr GraphOptimizationLevel kLevels[] = {ORT_DISABLE_ALL, ORT_ENABLE_BASIC,
                                              ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL};

Ort::SessionOptions MakeOptions(const CompileOptions& options) {
  Ort::SessionOptions session;
  session.SetGraphOptimizationLevel(kLevels[options.level]);
  session.SetIntraOpNumThreads(std::max(options.threads, 1));
  // Idle threads would otherwise keep cores from the oracle and from other workers.
  session.AddConfigEntry("session.intra_op.allow_spinning", "0");
  // Its levels have the same numbers as ours.
  session.SetLogSeverityLevel(
      static_cast<int>(ParseLogLevel(options.options.GetString("log", "warning"))));
  if (options.skip_passes.empty()) return session;
  session.AddConfigEntry("optimization.disable_specified_optimizers",
                         StrJoin(options.skip_passes, ";").c_str());
  return session;
}

std::vector<const char*> Pointers(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

class Session : public Executable {
 public:
  Session(std::shared_ptr<Ort::Env> environment, const Model& model, const CompileOptions& options,
          Host& host)
      : environment_(std::move(environment)), model_(model) {
    WithHost(host, [&] { Create(options, host); });
  }

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    const Graph& graph = model_.graph();
    if (inputs.size() != graph.inputs.size()) {
      throw InvalidInput("the model takes ", Counted(std::ssize(graph.inputs), "input"), ", not ",
                         inputs.size());
    }
    std::vector<Value> outputs;
    WithHost(host, [&] {
      const ProfileRange range(host, "run");
      std::vector<const char*> names;
      std::vector<Ort::Value> feeds;
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].is_none()) continue;
        names.push_back(graph.inputs[i].c_str());
        const bool is_map =
            inputs[i].is_sequence() && session_.GetInputTypeInfo(i).GetONNXType() == ONNX_TYPE_MAP;
        feeds.push_back(is_map ? MapToOrt(inputs[i].sequence()) : ToOrt(inputs[i]));
      }
      for (Ort::Value& output :
           session_.Run(Ort::RunOptions(), names.data(), feeds.data(), feeds.size(),
                        Pointers(graph.outputs).data(), graph.outputs.size())) {
        outputs.push_back(FromOrt(std::move(output), inputs));
      }
    });
    return outputs;
  }

 private:
  // Sends the session's log to the host meanwhile, and translates its exceptions.
  void WithHost(Host& host, const std::function<void()>& work) {
    host_ = &host;
    const std::unique_ptr<Session, void (*)(Session*)> release(
        this, [](Session* self) { self->host_ = nullptr; });
    try {
      work();
    } catch (const Ort::Exception& error) {
      throw Classify(error.GetOrtErrorCode(), error.what());
    }
  }

  static void Log(void* self, OrtLoggingLevel severity, const char* /*category*/,
                  const char* /*id*/, const char* /*location*/, const char* message) {
    const auto level = static_cast<LogLevel>(std::min(severity, ORT_LOGGING_LEVEL_ERROR));
    if (Host* host = static_cast<Session*>(self)->host_) host->Log(level, "onnxruntime", message);
  }

  // It takes only weights whose memory is not its own.
  Ort::Value AsWeight(const Tensor& tensor) {
    if (Bits(tensor.dtype()) >= 8) return ToOrt(tensor);
    std::string& bytes = packed_weights_.emplace_back(PackBits(tensor));
    return Ort::Value::CreateTensor(
        Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault), bytes.data(),
        bytes.size(), tensor.dims().data(), tensor.dims().size(),
        static_cast<ONNXTensorElementDataType>(tensor.dtype()));
  }

  void Create(const CompileOptions& options, Host& host) {
    const ProfileRange range(host, "compile");
    Ort::SessionOptions settings = MakeOptions(options);
    if (LoadRelease(options.options).logs_by_session())
      Ort::ThrowOnError(Ort::GetApi().SetUserLoggingFunction(settings, Log, this));

    std::vector<std::string> names;
    // ONNX Runtime drops an initializer that nothing reads, and then refuses data for it.
    const auto uses = CountUses(model_.weights().empty() ? Graph() : model_.graph());
    for (const auto& [name, tensor] : model_.weights()) {
      if (!uses.contains(name)) continue;
      names.push_back(name);
      weights_.push_back(AsWeight(tensor));
    }
    if (!names.empty()) settings.AddExternalInitializers(names, weights_);

    std::optional<TemporaryFolder> folder;
    if (host.WantsSnapshot(kOptimizedPhase))
      settings.SetOptimizedModelFilePath((folder.emplace() / "model.onnx").c_str());
    session_ = Ort::Session(*environment_, model_.bytes().data(), model_.bytes().size(), settings);
    if (folder)
      host.Snapshot(kOptimizedPhase,
                    Model::FromBytes(ReadFile(*folder / "model.onnx"), model_.weights()).graph());
  }

  std::shared_ptr<Ort::Env> environment_;
  Model model_;
  std::atomic<Host*> host_ = nullptr;
  std::deque<std::string> packed_weights_;
  std::vector<Ort::Value> weights_;
  Ort::Session session_{nullptr};
};

}  // namespace

std::unique_ptr<Executable> CreateSession(std::shared_ptr<Ort::Env> environment, const Model& model,
                                          const CompileOptions& options, Host& host) {
  return std::make_unique<Session>(std::move(environment), model, options, host);
}

}  // namespace assay::ort
