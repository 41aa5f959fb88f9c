#include "assay/engine/workers/protocol.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <filesystem>
#include <thread>

#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/engine/workers/channel.h"
#include "assay/onnx/model_file.h"

namespace assay {
namespace {

Result SampleResult() {
  return {{"cell", {{"npu", {{{"k", "v"}}}}, 3}},
          "case",
          Status::kTimeout,
          std::string("\xff\0", 2),
          1.5};
}

TEST(Protocol, AMessageComesBackAsItWent) {
  const Result result =
      std::get<DetailedResult>(Decode(Encode(DetailedResult{SampleResult()}))).result;
  EXPECT_EQ(result.message, SampleResult().message);
  EXPECT_EQ(result.status, Status::kTimeout);
  EXPECT_EQ(result.seconds, 1.5);
  EXPECT_EQ(ToString(result.cell.mode.backend), "npu:k=v");
  const RunSettings settings =
      std::get<RunSettings>(Decode(Encode(RunSettings{.overrides = {{{}, {.rtol = 0.5}}}})));
  EXPECT_EQ(settings.overrides.at(0).values.rtol, 0.5);
  EXPECT_EQ(settings.overrides.at(0).values.atol, std::nullopt);
}

TEST(Protocol, DamageGivesAnErrorOrAnotherValidMessage) {
  const Catalog catalog = {
      {{ComponentKind::kBackend, {"b", "s", "v", {{"o", "t"}}}, "b.so"}, {{"cpu"}}}};
  Rng rng(1);
  for (const std::string& bytes : {Encode(DetailedResult{SampleResult()}), Encode(catalog)}) {
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_ERROR(Decode(bytes.substr(0, size)), kInvalidInput, "garbled");
    for (int round = 0; round < 2000; ++round) {
      std::string damaged = bytes;
      damaged[rng.Int(0, std::ssize(bytes) - 1)] = static_cast<char>(rng.Next());
      try {
        EXPECT_EQ(Encode(Decode(damaged)), damaged);
      } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "a garbled message");
      }
    }
  }
}

TEST(Channel, DeliversWholeMessagesAndNoticesStrayBytes) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  const Channel sender{Descriptor(ends[0])};
  Channel receiver{Descriptor(ends[1])};
  ASSERT_TRUE(sender.Send(Refusal{std::string(40'000, 'x')}));
  ASSERT_TRUE(WriteAll(ends[0], "a plugin's printf"));

  ASSERT_TRUE(receiver.Fill());
  std::optional<Message> message = receiver.Next();
  EXPECT_FALSE(message);
  while (!message && receiver.Fill()) message = receiver.Next();
  EXPECT_EQ(std::get<Refusal>(message.value()).reason.size(), 40'000);
  EXPECT_ERROR(receiver.Next(), kInvalidInput, "garbled");
  sender.Finish();
  EXPECT_FALSE(receiver.Fill());
}

TEST(Channel, CarriesModelsAndValuesOfAnySize) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  const Channel sender{Descriptor(ends[0])};
  Channel receiver{Descriptor(ends[1])};
  Tensor large(DType::kInt32, {3, 100'001});
  for (int64_t i = 0; i < large.size(); ++i) large.SetInt(i, i);
  const ExecutionRequest request{
      .input_sets = {{large, Value(), Tensor(DType::kFloat16, {0, 2})},
                     {TensorList{Tensor::FromInts(DType::kInt2, {}, {-2}), large},
                      Tensor::FromStrings({2}, {"", std::string(70'000, 's')})}},
      .model = Model::FromBytes(std::string(100'000, 'm'), {{"w", large}})};
  const std::jthread sending([&] {
    for (int i = 0; i < 2; ++i) sender.Send(request);
  });
  for (int i = 0; i < 2; ++i) {
    std::optional<Message> message;
    while (!(message = receiver.Next())) ASSERT_TRUE(receiver.Fill());
    const auto& received = std::get<ExecutionRequest>(*message);
    EXPECT_EQ(received.input_sets, request.input_sets);
    EXPECT_EQ(received.model->bytes(), request.model->bytes());
    EXPECT_EQ(received.model->weights(), request.model->weights());
  }
}

template <typename T>
T SentAndReceived(const T& content) {
  int ends[2];
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  const Channel sender{Descriptor(ends[0])};
  const std::jthread sending([&] { sender.Send(content); });
  Channel receiver{Descriptor(ends[1])};
  std::optional<Message> message;
  while (!(message = receiver.Next()) && receiver.Fill()) {
  }
  return std::get<T>(message.value());
}

Model SentAndReceived(const Model& model) {
  return SentAndReceived(ExecutionRequest{.model = model}).model.value();
}

// Weight K has `size` bytes, and is at `offset` in the file K, which is all sevens up to 2 MB.
Model WithExternalWeights(const TemporaryFolder& folder, int count, int64_t size, int offset) {
  std::vector<std::string> weights;
  for (int i = 0; i < count; ++i) {
    WriteFile(folder / StrCat(i), std::string(std::min<int64_t>(offset + size, 2 << 20), 7));
    std::filesystem::resize_file(folder / StrCat(i), offset + size);
    weights.push_back(StrCat("uint8[", size, "] w", i, R"( = ["location": ")", i,
                             R"(", "offset": ")", offset, "\"]"));
  }
  const Model stored = Model::FromText(StrCat(R"(<ir_version: 10, opset_import: ["": 21]>)",
                                              "g () => () <", StrJoin(weights, ","), "> {}"));
  return ReadExternalData(stored, [&](const std::string& name) { return folder / name; });
}

TEST(SharedWeights, CrossTwoChannelsAsTheirFileAndWritesStayPrivate) {
  const TemporaryFolder folder;
  const Model model = SentAndReceived(WithExternalWeights(folder, 1, int64_t{5} << 30, 64));
  Tensor weight = SentAndReceived(model).weights().at("w0");
  ASSERT_NE(Region::Holding(weight), nullptr);
  EXPECT_EQ(fcntl(Region::Holding(weight)->descriptor(), F_GETFD), FD_CLOEXEC);
  EXPECT_EQ(weight.GetInt(weight.size() - 1), 0);
  weight.SetInt(0, 1);
  EXPECT_EQ(SentAndReceived(model).weights().at("w0").GetInt(0), 7);

  // A plugin hands back the same address under another owner.
  const Tensor output(DType::kUint8, {2}, {weight.mutable_data(), [](void*) {}});
  EXPECT_EQ(Region::Holding(output), Region::Holding(weight));
  EXPECT_EQ(SentAndReceived(Execution{.output_sets = {{output}}}).output_sets[0][0], output);
}

TEST(SharedWeights, AChangedFileIsNamedButAReplacedOneIsHarmless) {
  const TemporaryFolder folder;
  const Model model = WithExternalWeights(folder, 2, 1 << 20, 0);
  WriteFile(folder / "0", "another file");
  EXPECT_EQ(FindChangedWeightFile(model), "");
  std::filesystem::resize_file(folder / "1", 2 << 20);
  EXPECT_EQ(FindChangedWeightFile(SentAndReceived(model)), folder / "1");
  std::filesystem::resize_file(folder / "1", 1);
  EXPECT_ERROR(SentAndReceived(model), kInvalidInput, "has become shorter");
}

TEST(SharedWeights, TakeFewDescriptorsAndAreAlignedHoweverTheyWereSaved) {
  for (const auto& [count, size, offset, descriptors] :
       {std::tuple(1100, 1025, 0, 1), {2, 1 << 20, 3, 1}, {135, 1 << 20, 0, 129}}) {
    const TemporaryFolder folder;
    const Model model = WithExternalWeights(folder, count, size, offset);
    std::set<int> used;
    for (const Model& copy : {model, SentAndReceived(model)}) {
      for (const auto& [name, weight] : copy.weights()) {
        ASSERT_NE(Region::Holding(weight), nullptr);
        used.insert(Region::Holding(weight)->descriptor());
        EXPECT_EQ(reinterpret_cast<uintptr_t>(weight.data()) % 64, 0);
        EXPECT_EQ(weight.GetInt(size - 1), 7);
      }
    }
    EXPECT_EQ(used.size(), descriptors);
  }
}

TEST(SharedWeights, AGraphsConstantsAreSentAsPlacesThatAreChecked) {
  Graph graph{.constants = {{"w", Tensor::FromInts(DType::kInt64, {5000}, Dims(5000, 3))}},
              .opsets = {{"", 21}}};
  const Graph original = graph;
  ShareConstants(graph);
  EXPECT_EQ(SentAndReceived(Model(graph)).graph().constants, original.constants);

  std::vector<OutgoingPart> parts;
  const std::string bytes = Encode(ExecutionRequest{.model = graph}, &parts);
  EXPECT_LT(bytes.size(), 1000);
  EXPECT_ERROR(Decode(bytes), kInvalidInput, "garbled");
  for (size_t i = 0; i < 8 * bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i / 8] ^= static_cast<char>(1 << i % 8);
    std::vector<IncomingPart> file;
    file.emplace_back(Descriptor(dup(parts.at(0).descriptor)));
    try {
      const auto request = std::get<ExecutionRequest>(Decode(damaged, std::move(file)));
      const Tensor& weight = request.model->weights().begin()->second;
      ASSERT_NE(Region::Holding(weight), nullptr);
      EXPECT_LE(Region::Holding(weight)->OffsetOf(weight) + weight.byte_size(), 40'000);
    } catch (const Error&) {
      continue;
    }
  }
  EXPECT_EQ(graph, original);
}

}  // namespace
}  // namespace assay
