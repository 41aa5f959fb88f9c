// `assay new`.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class NewTest : public ::testing::Test {
 protected:
  void ExpectRefusal(const std::string& arguments, const std::string& cause) {
    const std::string before = here_.Run("ls -lAR --full-time").out;
    const Finished end = here_.Run("assay new " + arguments);
    EXPECT_THAT(end.err, HasSubstr(cause));
    EXPECT_EQ(end.status.code, 2);
    EXPECT_EQ(here_.Run("ls -lAR --full-time").out, before);
  }

  Workspace here_;
};

// The templates' own libraries stand in for a build of the project.
TEST_F(NewTest, TheCommandInEachReadmePasses) {
  for (const char* kind : {"backend", "faker", "stub", "checker", "pass", "operator"}) {
    const Finished end = here_.Run(
        StrCat("assay new ", kind, " my_name --out=", kind, " && cd ", kind,
               " && mkdir build && cp ", DataPath(StrCat("tools/assay/templates/", kind, ".so")),
               " build/my_name_plugin.so && eval \"$(grep '^assay run' README.md) --jobs=1\""));
    EXPECT_THAT(end.out, ::testing::ContainsRegex("[123] passed, 0 failed")) << kind << end.err;
  }
}

TEST_F(NewTest, LeavesNoPlaceholder) {
  ASSERT_EQ(here_.Run("mkdir a-1 && assay new pass a-1").status.code, 0);
  EXPECT_EQ(here_.Run("LC_ALL=C ls -A a-1 | xargs").out,
            ".bazelrc .gitignore BUILD CMakeLists.txt MODULE.bazel README.md WORKSPACE "
            "model.onnxtxt plugin.cc plugin_test.cc\n");
  EXPECT_EQ(here_.Run("grep -rE 'my_(name|kind|flag|source|hint)' a-1").out, "");
  EXPECT_THAT(ReadFile(here_ / "a-1/BUILD"), HasSubstr("\"--passes=a-1\""));
  here_.Run("assay new pass my_kind");
  EXPECT_THAT(ReadFile(here_ / "my_kind/plugin.cc"), HasSubstr("\"my_kind\""));
}

TEST_F(NewTest, RefusesABadRequestAndWritesNothing) {
  ExpectRefusal("backend", "name a kind and the component");
  ExpectRefusal("backnd a", "did you mean 'backend'?");
  for (const char* name : {"''", "../a", "1a", "'a b'", "a,b", "é", "$(printf 'a%.0s' {0..64})"})
    ExpectRefusal(StrCat("stub ", name), "will not do as a name");
  ExpectRefusal("operator a-b", "will not do as a name");
  ExpectRefusal("backend reference", "Assay has a backend 'reference' already");
  ExpectRefusal("stub a --source=nowhere", "no checkout of Assay, and no git URL");
  here_.Run("mkdir full && echo mine > full/.notes && echo mine > file && ln -s absent link");
  for (const char* place : {"full", "file", "link"})
    ExpectRefusal(StrCat("stub ", place), "is there already, and is no empty folder");
}

TEST_F(NewTest, SaysWhereAssayIs) {
  WriteFile(here_ / "the \"source\"/tools/build/workspace.bzl", "");
  here_.Run("assay new stub a --source='the \"source\"'; assay new stub b --source=git@host:a.git");
  EXPECT_THAT(ReadFile(here_ / "a/WORKSPACE"), HasSubstr(R"(/the \"source\"",)"));
  EXPECT_THAT(ReadFile(here_ / "b/WORKSPACE"),
              AllOf(HasSubstr("git_repository("), HasSubstr(R"(remote = "git@host:a.git")")));

  const Finished installed =
      here_.Run(StrCat("mkdir -p lib/assay lib/cmake/Assay && cp ", DataPath("tools/assay/assay"),
                       " lib/assay && ln -s ", DataPath("tools/assay/plugins"),
                       " lib/assay && lib/assay/assay new stub c"));
  EXPECT_THAT(installed.out, AllOf(HasSubstr("Clone it as ../assay"), Not(HasSubstr("PREFIX"))));
  EXPECT_THAT(ReadFile(here_ / "c/CMakeLists.txt"), HasSubstr("/lib/cmake/Assay\")"));
}

}  // namespace
}  // namespace assay
