// The replies of a compiler's process.
#include <gtest/gtest.h>

#include "assay/backends/command/protocol.h"
#include "assay/tests/parsers/mutator.h"

namespace assay::command {
namespace {

using namespace std::string_literals;

// With every way to refuse it as InvalidInput.
template <typename Read>
auto ReadWith(Read read, std::string_view bytes, size_t piece) {
  ReplyParser parser;
  try {
    for (size_t at = 0; at < bytes.size(); at += piece) {
      if (const std::optional<Reply> reply = parser.Feed(bytes.substr(at, piece)))
        return read(*reply);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    throw InvalidInput(error.what());
  }
  throw InvalidInput("it stops ", parser.started() ? parser.Place() : "at once");
}

std::vector<std::string> Syntax() {
  return {"tensor ", "sequence ", "none 0:\n", "end 0:\n", "level ", "pass ", "device ",
          "error ",  " 0",        " 8",        " 22",      " -1",    ":",     "\n"};
}

TEST(CommandReply, ValuesAreTheSameInAnyPiecesAndWhenWrittenAgain) {
  const Corpus corpus{
      .seeds = {"ok 0:\ntensor 1 2 8:abcdefgh\nnone 0:\ntensor 9 2 1 2:\1\2\nend 0:\n",
                "ok 0:\nsequence 2 0:\ntensor 22 3 2:ab\ntensor 26 0 7 0:\nlater 1:x\nend 0:\n",
                "ok 0:\ntensor 8 2 18:\2\0\0\0\0\0\0\0hi\0\0\0\0\0\0\0\0\nend 0:\n"s},
      .words = Syntax()};
  FuzzParser(corpus, [](const std::string& bytes) {
    const std::vector<Value> values = ReadWith(ReadValues, bytes, bytes.size());
    const Request request = Request::Run(values);
    std::string again = "ok 0:\n";
    for (const std::string_view piece : request.Pieces()) again += piece;
    EXPECT_NO_THROW(EXPECT_EQ(ReadWith(ReadValues, bytes, 1), values));
    EXPECT_NO_THROW(EXPECT_EQ(ReadWith(ReadValues, again, 7), values));
  });
}

TEST(CommandReply, ADescriptionIsWithinTheBoundsOfTheAbi) {
  const Corpus corpus{.seeds = {"ok 0:\nprotocol 1 0:\nversion 1:7\nlevel 0 0:\nlevel 63 0:\n"
                                "pass 63 4:fold\ndevice 2 1 3:npu\naccepts 6:weight\nend 0:\n"},
                      .words = Syntax()};
  FuzzParser(corpus, [](const std::string& bytes) {
    const Description description = ReadWith(ReadDescription, bytes, 5);
    EXPECT_GE(description.traits.lowest_level(), 0);
    EXPECT_LE(description.traits.highest_level(), 63);
    EXPECT_GE(description.devices.at(0).capacity, 0);
  });
}

}  // namespace
}  // namespace assay::command
