#include "assay/tests/conformance/support_page.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <utility>
#include <vector>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"

namespace assay {
namespace {

constexpr char kPage[] = "docs/support.md";

// Without the node's name before it, or the figures after it.
std::string Reason(const Result& result) {
  std::string line = result.message.substr(0, result.message.find('\n'));
  if (result.status != Status::kUnsupported) return line.substr(0, line.find(": "));
  const size_t node_end = line.rfind("': ");
  return node_end == std::string::npos ? line : line.substr(node_end + 3);
}

std::string Section(const std::map<std::string, Result>& results) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> left;
  size_t passes = 0;
  for (const auto& [cell, result] : results) {
    if (result.status == Status::kPass) {
      ++passes;
    } else {
      left[{ToString(result.status), Reason(result)}].push_back(result.case_name);
    }
  }
  std::string text = StrCat("\n", passes, " of ", results.size(), " cases pass.\n\n",
                            "| status | why | cases |\n|---|---|---|\n");
  for (const auto& [cause, cases] : left)
    text += StrCat("| ", cause.first, " | ", cause.second, " | `", StrJoin(cases, "`, `"), "` |\n");
  return text;
}

}  // namespace

void ExpectSupportSection(const std::string& title, const std::map<std::string, Result>& results) {
  const char* checkout = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  const std::string path = checkout ? StrCat(checkout, "/", kPage) : kPage;
  std::string page = ReadFile(path);
  const std::string heading = StrCat("\n## ", title, "\n");
  ASSERT_NE(page.find(heading), std::string::npos) << kPage << " has no section " << title;
  const size_t start = page.find(heading) + heading.size();
  const size_t length = page.find("\n## ", start) - start;
  if (checkout) return WriteFile(path, page.replace(start, length, Section(results)));
  EXPECT_EQ(page.substr(start, length), Section(results))
      << kPage << " is out of date; its first lines say how to write it again";
}

}  // namespace assay
