#include "assay/engine/workers/protocol.h"

#include <sys/socket.h>

#include <thread>

#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/engine/workers/channel.h"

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
  const Result result = std::get<Result>(Decode(Encode(SampleResult())));
  EXPECT_EQ(result.message, SampleResult().message);
  EXPECT_EQ(result.status, Status::kTimeout);
  EXPECT_EQ(result.seconds, 1.5);
  EXPECT_EQ(ToString(result.cell.mode.backend), "npu:k=v");
  const RunSettings settings =
      std::get<RunSettings>(Decode(Encode(RunSettings{.overrides = {{{}, {.rtol = 0.5}}}})));
  EXPECT_EQ(settings.overrides.at(0).overridden.rtol, 0.5);
  EXPECT_EQ(settings.overrides.at(0).overridden.atol, std::nullopt);
}

TEST(Protocol, DamageGivesAnErrorOrAnotherValidMessage) {
  const Catalog catalog = {
      {{ComponentKind::kBackend, {"b", "s", "v", {{"o", "t"}}}, "b.so"}, {{"cpu"}}}};
  Rng rng(1);
  for (const std::string& bytes : {Encode(SampleResult()), Encode(catalog)}) {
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

}  // namespace
}  // namespace assay
