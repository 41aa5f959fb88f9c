#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/base/limits.h"
#include "assay/base/options.h"
#include "assay/base/random.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

std::string ShellOutput(const std::string& script) {
  const Capture output;
  Subprocess(
      {.arguments = {"bash", "-c", script}, .descriptors = {{STDOUT_FILENO, output.descriptor()}}})
      .Wait();
  return output.Read();
}

TEST(Text, JoinsStringsNumbersAndVectors) {
  EXPECT_EQ(StrCat("a", 'b', 3, uint8_t{7}, 0.1F, " ", 0.1, std::vector<int>{2, 3}),
            "ab370.1 0.1[2,3]");
}

TEST(Text, SplitKeepsEmptyPieces) {
  EXPECT_THAT(Split("a,,b,", ','), ElementsAre("a", "", "b", ""));
  EXPECT_THAT(Split("", ','), ElementsAre());
}

TEST(Text, AListKeepsAnEmptyFirstItem) {
  EXPECT_THAT(SplitList(JoinList({"", "a,b", ""})), ElementsAre("", "a,b", ""));
}

TEST(Text, ParsesOnlyWholeNumbersThatFit) {
  EXPECT_EQ(ParseNumber<int>("-12"), -12);
  for (const char* bad : {"", "12x", " 1", "1.5", "99999999999"})
    EXPECT_FALSE(ParseNumber<int>(bad)) << bad;
}

TEST(Text, SuggestsTheNearestNameOrListsAll) {
  const std::vector<std::string> known = {"llvm_cpu", "onnxruntime"};
  EXPECT_EQ(UnknownName("backend", "onnxrunitme", known),
            "unknown backend 'onnxrunitme'; did you mean 'onnxruntime'?");
  EXPECT_EQ(UnknownName("backend", "llvm", known),
            "unknown backend 'llvm'; did you mean 'llvm_cpu'?");
  EXPECT_EQ(UnknownName("backend", "tvm", known),
            "unknown backend 'tvm'; choose from llvm_cpu, onnxruntime");
}

TEST(Text, PrintableSpellsOutWhatTerminalsAndXmlCannotTake) {
  EXPECT_EQ(Printable("模型\t😀\n"), "模型\t😀\n");
  EXPECT_EQ(Printable(std::string("\x1b[0m\0\r", 6)), R"(\x1b[0m\x00\x0d)");
  // A stray byte, an overlong form, a surrogate, a C1 control, U+FFFF and a cut character.
  EXPECT_EQ(Printable("\xff\xc0\x80\xed\xa0\x80\xc2\x9b\xef\xbf\xbf\xe6\xa8"),
            R"(\xff\xc0\x80\xed\xa0\x80\xc2\x9b\xef\xbf\xbf\xe6\xa8)");
}

TEST(Text, TheShellReadsAQuotedWordBackUnchanged) {
  std::vector<std::string> words = {"",     "plain", "a b", "$(echo no)", "`echo no`",
                                    "it's", "~",     "*",   "模型"};
  Rng rng(1);
  for (int i = 0; i < 200; ++i) {
    std::string& word = words.emplace_back();
    for (int64_t n = rng.Int(1, 6); n > 0; --n)
      word += static_cast<char>(rng.Int(1, i % 2 ? 126 : 255));
  }
  std::string script = "printf '%s\\0'";
  std::string expected;
  for (const std::string& word : words) {
    EXPECT_EQ(Printable(ShellQuote(word)), ShellQuote(word));
    script += " " + ShellQuote(word);
    expected += word + '\0';
  }
  EXPECT_EQ(ShellOutput(script), expected);
}

TEST(Random, IsSplitMix64) {
  Rng rng(1234567);
  EXPECT_EQ(rng.Next(), 6457827717110365317U);
  EXPECT_EQ(rng.Next(), 3203168211198807973U);
}

TEST(Random, IntegersCoverTheirRangeAndNoMore) {
  Rng rng(1);
  std::set<int64_t> seen;
  for (int i = 0; i < 200; ++i) seen.insert(rng.Int(-2, 2));
  EXPECT_THAT(seen, ElementsAre(-2, -1, 0, 1, 2));
  EXPECT_NE(rng.Int(INT64_MIN, INT64_MAX), rng.Int(INT64_MIN, INT64_MAX));
  EXPECT_ERROR(rng.Int(1, 0), kInvalidInput, "no integer from 1 to 0");
}

TEST(Random, DerivedSeedsDependOnTheSeedAndTheName) {
  const std::set<uint64_t> seeds = {DeriveSeed(0, "ab"), DeriveSeed(0, "ba"), DeriveSeed(1, "ab"),
                                    DeriveSeed(0, "")};
  EXPECT_EQ(seeds.size(), 4);
}

TEST(Options, NamesTheOptionWhoseTextIsWrong) {
  const Options options{{{"n", "3"}, {"x", "oops"}}};
  EXPECT_EQ(options.GetInt("n", 0), 3);
  EXPECT_EQ(options.GetDouble("absent", 0.5), 0.5);
  EXPECT_ERROR(options.GetDouble("x", 0), kInvalidInput, "option x must be a number, not 'oops'");
}

TEST(Limits, NestingIsCountedOutsideStringsAndComments) {
  const std::string most(kDeepestBrackets, '[');
  for (const Syntax syntax : {Syntax::kJson, Syntax::kOnnxText}) {
    CheckNesting(most + R"("[\"[" ] [ ")", syntax);
    EXPECT_ERROR(CheckNesting(most + "\n\"]\\\\\" {", syntax), kInvalidInput,
                 "line 2 is nested more than 100 deep, which is Assay's limit");
  }
  CheckNesting(most + "# (\n", Syntax::kOnnxText);
  EXPECT_ERROR(CheckNesting(most + "# \")\n(", Syntax::kOnnxText), kInvalidInput, "line 2");
}

TEST(Limits, TomlNestsByItsKeysTooAndHasFourKindsOfString) {
  const std::string deep = std::string(kDeepestToml + 1, '.');
  CheckNesting("a = [" + StrJoin(std::vector(100, 1.5), ",") + "] # " + deep, Syntax::kToml);
  for (const std::string text : {R"("\"@")", R"('@\')", R"("""@"@"""")", R"('''@''@\''')", "''"}) {
    const std::string line = StrCat("a = ", StrJoin(Split(text, '@'), deep), "\n");
    CheckNesting(line, Syntax::kToml);
    EXPECT_ERROR(CheckNesting(line + deep, Syntax::kToml), kInvalidInput, "more than 16 deep");
  }
}

TEST(Files, WritesAndReadsAnyBytes) {
  const TemporaryFolder folder;
  const std::string bytes("a\0b", 3);
  WriteFile(folder / "new/file", bytes);
  EXPECT_EQ(ReadFile(folder / "new/file"), bytes);
}

TEST(Files, AnUnfinishedWriteLeavesTheOldContents) {
  const TemporaryFolder folder;
  WriteFile(folder / "file", "old");
  FileWriter(folder / "file").Write("new");
  EXPECT_EQ(ReadFile(folder / "file"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, ErrorsNameTheFileAndTheCause) {
  const TemporaryFolder folder;
  EXPECT_ERROR(ReadFile(folder / "absent"), kInvalidInput, "absent: No such file");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_ERROR(ReadFile(folder / "pipe"), kInvalidInput, "pipe: not a regular file");
  EXPECT_ERROR(WriteFile(folder / "pipe/file", ""), kUnavailable, "cannot make");
}

TEST(Subprocess, ReportsHowTheChildEnded) {
  EXPECT_EQ(ToString(Subprocess({{"bash", "-c", "exit 3"}}).Wait()), "exited with status 3");
  EXPECT_EQ(ToString(Subprocess({{"bash", "-c", "kill -KILL $$"}}).Wait()), "died of SIGKILL");
  EXPECT_ERROR(Subprocess({{"/no/such/program"}}), kUnavailable, "cannot start /no/such/program");
}

TEST(Subprocess, StaysInTheGroupAndDiesWithItsObject) {
  pid_t pid = 0;
  {
    Subprocess child({{"sleep", "100"}});
    pid = child.pid();
    EXPECT_EQ(getpgid(pid), getpgrp());
    EXPECT_FALSE(child.Wait(std::chrono::milliseconds(1)));
  }
  EXPECT_NE(kill(pid, 0), 0);
}

}  // namespace
}  // namespace assay
