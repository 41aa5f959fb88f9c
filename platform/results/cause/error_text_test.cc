#include "assay/results/cause/error_text.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

std::string TextOf(const std::string& message, const std::string& name = "y",
                   Status status = Status::kError) {
  return GeneralErrorText({.status = status, .message = message},
                          {.nodes = {{.op = "Relu", .outputs = {name}}}});
}

TEST(GeneralErrorText, HasNothingOfTheCase) {
  EXPECT_EQ(TextOf("Graph output (result) does not exist", "result"),
            "Graph output _ does not exist");
  EXPECT_EQ(TextOf("'/net/fc/out' is [2, 3] of float16, in /a/b/conv.cc:12", "/net/fc/out"),
            TextOf("'v7' is [] of double, in /c/conv.cc:14", "v7"));
  EXPECT_EQ(TextOf("no kernel for Conv(x1, w2) at axis -1"),
            TextOf("no kernel for Gemm(a3) at axis 0"));
}

TEST(GeneralErrorText, KeepsWhatTellsErrorsApart) {
  EXPECT_NE(TextOf("KeyError: 'axis'"), TextOf("KeyError: 'perm'"));
  EXPECT_NE(TextOf("Exception from core.cpp:9:\nunknown activation"),
            TextOf("Exception from core.cpp:9:\nthe rank is dynamic"));
}

TEST(GeneralErrorText, KeepsOnlyTheLastPlaceOfATraceback) {
  const auto traceback = [](const std::string& caller, const std::string& statement) {
    return TextOf(
        "IndexError\nTraceback (most recent call last):\n  File \"/x/a.py\", line 3, in " + caller +
        "\n    go()\n  File \"/x/b.py\", line 9, in fold\n    " + statement +
        "\n    ~~^^\nIndexError");
  };
  EXPECT_EQ(traceback("first", "pads[i]"), traceback("second", "pads[i]"));
  EXPECT_NE(traceback("first", "pads[i]"), traceback("first", "axes[i]"));
}

TEST(GeneralErrorText, DropsTheCallerOfALibraryThatNamesItsOwnPlace) {
  const auto called_by = [](const std::string& statement) {
    return TextOf(
        "error: net.cpp:59: no blob\nTraceback (most recent call last):\n"
        "  File \"a.py\", line 3, in run\n    " +
        statement);
  };
  EXPECT_EQ(called_by("read(model)"), called_by("net.forward()"));
}

TEST(GeneralErrorText, KeepsOnlyTheAssertionOfLastWords) {
  const auto crash = [](const std::string& log, const std::string& condition) {
    return TextOf("died of SIGABRT\n" + log + "\nAssertion `" + condition + "' failed.", "y",
                  Status::kCrash);
  };
  EXPECT_EQ(crash("loading", "ready"), crash("folding", "ready"));
  EXPECT_NE(crash("loading", "ready"), crash("loading", "aligned"));
}

}  // namespace
}  // namespace assay
