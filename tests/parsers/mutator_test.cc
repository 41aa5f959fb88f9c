#include "assay/tests/parsers/mutator.h"

#include <gtest/gtest.h>

#include <gtest/gtest-spi.h>

#include "assay/base/error.h"

namespace assay {
namespace {

// What FuzzParser() has against the parser.
std::string Complaints(const std::function<void(const std::string&)>& parse) {
  ::testing::TestPartResultArray failures;
  {
    const ::testing::ScopedFakeTestPartResultReporter reporter(&failures);
    FuzzParser({.seeds = {"n=12"}, .cost = 10}, parse);
  }
  return failures.size() == 0 ? "" : failures.GetTestPartResult(0).message();
}

TEST(FuzzParser, FindsAForeignExceptionAndAParserThatAcceptsNothing) {
  const auto careless = [](const std::string& text) {
    if (!text.starts_with("n=")) throw InvalidInput("no n");
    if (std::stoi(text.substr(2)) < 0) throw InvalidInput("negative");
  };
  EXPECT_NE(Complaints(careless).find("unexpected exception: stoi"), std::string::npos);
  const auto closed = [](const std::string& text) {
    if (text != "n=12") throw InvalidInput("not that");
  };
  EXPECT_NE(Complaints(closed).find("no mutant got past"), std::string::npos);
  EXPECT_EQ(Complaints([](const std::string&) {}), "");
}

}  // namespace
}  // namespace assay
