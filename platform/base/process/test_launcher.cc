// Replaces a test program that Bazel or CTest has started by `assay run` on that program. It uses
// nothing of Assay's, since it runs before any other static initialiser.
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/process/test_variables.h"

namespace assay {
namespace {

std::string Variable(const char* name) {
  const char* text = std::getenv(name);
  return text ? text : "";
}

// Neither a debugger nor Valgrind would follow the tests into other processes.
bool IsBeingDebugged() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "TracerPid:";) {
  }
  int tracer = 0;
  status >> tracer;
  return tracer != 0 || Variable("LD_PRELOAD").find("vgpreload") != std::string::npos;
}

std::optional<std::string> After(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  return std::string(text.substr(prefix.size()));
}

std::string AsListItem(std::string_view text) {
  std::string item;
  for (const char c : text) item += c == ',' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return item;
}

// `output` is "xml", or "xml:" and a file or a folder that ends in a slash.
std::string XmlFileOf(const std::string& output, const std::filesystem::path& program) {
  const std::string path = After("xml:", output).value_or("test_detail.xml");
  return path.ends_with('/') ? path + program.filename().string() + ".xml" : path;
}

// Returns the flags for `assay run`, or nothing if only GoogleTest itself can do what is asked.
std::optional<std::vector<std::string>> TranslateRequest(std::span<char* const> arguments,
                                                         const std::filesystem::path& program) {
  std::vector<std::string> flags;
  std::string filter = Variable("GTEST_FILTER");
  std::string output = Variable("GTEST_OUTPUT");
  std::string own;
  for (const std::string_view argument : arguments) {
    if (const auto flag = After("--assay-", argument)) {
      flags.push_back("--" + *flag);
    } else if (const auto patterns = After("--gtest_filter=", argument)) {
      filter = *patterns;
    } else if (const auto place = After("--gtest_output=", argument)) {
      output = *place;
    } else if (argument.starts_with("--gtest_") || argument == "--help") {
      return std::nullopt;
    } else {
      own += (own.empty() ? "--program-args=" : ",") + AsListItem(argument);
    }
  }
  if (!Variable("GTEST_REPEAT").empty() || !(output.empty() || output.starts_with("xml")))
    return std::nullopt;
  if (!own.empty()) flags.push_back(own);
  if (Variable("TESTBRIDGE_TEST_RUNNER_FAIL_FAST") == "1") flags.emplace_back("--fail-fast");
  if (!filter.empty()) setenv("TESTBRIDGE_TEST_ONLY", filter.c_str(), 1);
  if (!output.empty()) setenv("XML_OUTPUT_FILE", XmlFileOf(output, program).c_str(), 1);
  if (const std::string shards = Variable("GTEST_TOTAL_SHARDS"); !shards.empty()) {
    setenv("TEST_TOTAL_SHARDS", shards.c_str(), 1);
    setenv("TEST_SHARD_INDEX", Variable("GTEST_SHARD_INDEX").c_str(), 1);
  }
  // Bazel promises a test one core, but CTest runs one test at a time by default.
  if (cpu_set_t cores;
      Variable("TEST_TARGET").empty() && sched_getaffinity(0, sizeof(cores), &cores) == 0)
    flags.insert(flags.begin(), "--jobs=" + std::to_string(CPU_COUNT(&cores)));
  return flags;
}

// glibc gives an initialiser the arguments of main().
__attribute__((constructor(101))) void RunUnderScheduler(int argc, char** argv) {
  const std::string runner = Variable(kRunnerVariable);
  // A program that a plain test starts must stay plain too.
  unsetenv(kRunnerVariable);
  const bool is_bazel_run = !Variable("BUILD_WORKING_DIRECTORY").empty();
  if (runner.empty() || is_bazel_run || IsBeingDebugged()) return;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const auto flags = TranslateRequest({argv + 1, argv + argc}, program);
  if (!flags) return;
  std::vector<const char*> words = {runner.c_str(), "run", "--bazel-test", program.c_str()};
  for (const std::string& flag : *flags) words.push_back(flag.c_str());
  words.push_back(nullptr);
  execv(words[0], const_cast<char* const*>(words.data()));
  std::perror(("cannot start " + runner).c_str());
  _exit(2);
}

}  // namespace
}  // namespace assay
