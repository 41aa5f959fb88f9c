#include <gflags/gflags.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>

#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/tools/assay/shared_flags.h"

DEFINE_string(new_out, "", "DIR|The project's folder, which is new or empty. Default: NAME.");
DEFINE_string(new_source, "",
              "PLACE|Where Bazel finds Assay's source: a checkout, or a git URL. Default: the "
              "checkout that built this program, or else ../assay.");

namespace assay {
namespace {

struct Template {
  std::string_view path;
  std::string_view text;
};

constexpr Template kTemplates[] = {
#include "assay/tools/assay/templates/templates.inc"
};

// Returns the kind's own template, or else the one that all kinds share.
std::string_view TemplateText(ComponentKind kind, const std::string& file) {
  auto found = std::ranges::find(kTemplates, StrCat(kind, "/", file), &Template::path);
  if (found == std::end(kTemplates)) found = std::ranges::find(kTemplates, file, &Template::path);
  if (found == std::end(kTemplates)) throw InternalError("there is no template ", file);
  return found->text;
}

// This makes only one pass, since a value may itself hold a placeholder.
std::string Filled(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string filled;
  while (!text.empty()) {
    const auto placeholder = std::ranges::find_if(
        values, [&](const auto& entry) { return text.starts_with(entry.first); });
    const bool found = placeholder != values.end();
    filled += found ? placeholder->second : text.substr(0, 1);
    text.remove_prefix(found ? placeholder->first.size() : 1);
  }
  return filled;
}

std::string Escaped(const std::string& text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\n' || special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

ComponentKind ParseKind(const std::string& word) {
  std::vector<std::string> known;
  for (const ComponentKind kind : kAllComponentKinds) {
    if (known.emplace_back(ToString(kind)) == word) return kind;
  }
  throw InvalidInput(UnknownName("kind", word, known));
}

void CheckName(ComponentKind kind, const std::string& name) {
  constexpr size_t kLongestName = 64;
  // ONNX's text syntax has no '-' in an operator.
  const bool dashes = kind != ComponentKind::kOperator;
  const auto letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto allowed = [&](char c) {
    return letter(c) || (c >= '0' && c <= '9') || c == '_' || (dashes && c == '-');
  };
  if (name.empty() || name.size() > kLongestName || !letter(name[0]) ||
      !std::ranges::all_of(name, allowed)) {
    throw InvalidInput("'", name,
                       "' will not do as a name: it starts with a letter, and has up to ",
                       kLongestName, " letters, digits", dashes ? ", '-'" : "", " and '_'");
  }
  RunSettings built_in = OnlyPlugins(MakeSettings(ExecutablePath(), {}));
  built_in.spec.plugins.clear();
  for (const CatalogEntry& entry : Session(built_in).Describe({.everything = true})) {
    if (entry.listing.kind == kind && entry.listing.info.name == name)
      throw InvalidInput("Assay has a ", kind, " '", name, "' already; choose another name");
  }
}

void RequireEmptyFolder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::symlink_status(folder, error).type() == fs::file_type::not_found) return;
  if (fs::is_directory(folder, error) && fs::is_empty(folder, error)) return;
  throw InvalidInput(folder, " is there already, and is no empty folder; --out names another");
}

// Returns the flag with which a run uses the component.
std::string FlagFor(ComponentKind kind, const std::string& name) {
  // The index is a ComponentKind.
  constexpr const char* kFlags[] = {"--backends=", "--faker=", "--stubs=log,", "--checkers=values,",
                                    "--passes="};
  if (kind == ComponentKind::kOperator) return "--backends=reference,llvm_cpu";
  return kFlags[static_cast<int>(kind) - 1] + name;
}

constexpr char kMarkOfCheckout[] = "tools/build/workspace.bzl";

// Returns "" if the program has left Bazel's output tree, which links to the source.
std::string CheckoutOfProgram() {
  namespace fs = std::filesystem;
  // In another workspace the program is external/REPOSITORY/tools/assay/assay.
  const fs::path repository = (fs::path(ExecutablePath()) / "../../..").lexically_normal();
  for (fs::path folder = ExecutablePath(); folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const fs::path& root :
         {folder, folder / "external" / repository.parent_path().filename()}) {
      std::error_code error;
      const fs::path mark = fs::canonical(root / kMarkOfCheckout, error);
      if (!error) return mark.parent_path().parent_path().parent_path();
    }
  }
  return "";
}

bool IsGitUrl(const std::string& source) {
  const size_t colon = source.find(':');
  return colon != std::string::npos && colon < source.find('/');
}

// Returns "" if no source can be found.
std::string BazelSource() {
  if (FLAGS_new_source.empty()) return CheckoutOfProgram();
  if (IsGitUrl(FLAGS_new_source)) return FLAGS_new_source;
  if (std::error_code error;
      !std::filesystem::exists(FLAGS_new_source + "/" + kMarkOfCheckout, error))
    throw InvalidInput("--source: ", FLAGS_new_source, " is no checkout of Assay, and no git URL");
  return AbsoluteArgument(FLAGS_new_source);
}

// Returns "" unless the program is part of an installed Assay.
std::string CmakePackage() {
  const std::filesystem::path package =
      std::filesystem::path(ExecutablePath()).parent_path().parent_path() / "cmake/Assay";
  std::error_code error;
  return std::filesystem::is_directory(package, error) ? package.string() : "";
}

int New(const Request& request) {
  if (request.operands.size() != 2)
    throw InvalidInput("name a kind and the component, as in `assay new backend mine`");
  const ComponentKind kind = ParseKind(request.operands[0]);
  const std::string& name = request.operands[1];
  CheckName(kind, name);
  const std::string folder = FLAGS_new_out.empty() ? name : FLAGS_new_out;
  const std::string source = BazelSource();
  const std::string package = CmakePackage();
  RequireEmptyFolder(folder);

  const std::map<std::string, std::string> values = {
      {"my_name", name},
      {"my_kind", ToString(kind)},
      {"my_flag", FlagFor(kind, name)},
      {"my_source", source.empty() ? "../assay" : Escaped(source, "\\\"")},
      {" my_hint", package.empty() ? "" : StrCat(" HINTS \"", Escaped(package, "\\\"$;"), "\"")}};
  // Under their own names, these would act on the folder that holds the templates.
  const std::map<std::string, std::string> aliases = {
      {"WORKSPACE", IsGitUrl(source) ? "git.WORKSPACE" : "checkout.WORKSPACE"},
      {"MODULE.bazel", IsGitUrl(source) ? "git.MODULE.bazel" : "checkout.MODULE.bazel"},
      {"BUILD", "project.BUILD"},
      {".bazelrc", "bazelrc"},
      {".gitignore", "gitignore"}};
  for (const auto& [file, alias] : aliases)
    WriteFile(StrCat(folder, "/", file), Filled(TemplateText(kind, alias), values));
  for (const char* file :
       {"CMakeLists.txt", "README.md", "model.onnxtxt", "plugin.cc", "plugin_test.cc"}) {
    WriteFile(StrCat(folder, "/", file), Filled(TemplateText(kind, file), values));
  }

  const std::string message = StrCat(
      "Wrote the ", kind, " ", name, " to ", folder, ". To build and test it there:\n\n",
      "  cmake -B build", package.empty() ? " -DCMAKE_PREFIX_PATH=INSTALLED_ASSAY" : "",
      " && cmake --build build && ctest --test-dir build\n", "or\n  bazel test //...\n\n",
      source.empty() ? "Bazel needs Assay's source. Clone it as ../assay from there, or put its "
                       "place in MODULE.bazel;\n--source does that for a checkout or a git URL.\n"
                     : StrCat("Bazel takes Assay's source from ", source, ".\n"));
  std::fputs(Printable(message).c_str(), stdout);
  return kExitOk;
}

}  // namespace

Command NewCommand() {
  return {"new",
          "KIND NAME",
          "Writes a small plugin project that builds and passes its tests",
          "KIND is backend, faker, stub, checker, pass or operator. The project builds with\n"
          "Bazel, from Assay's source, and with CMake, against an installed Assay.\n",
          {"new_out", "new_source"},
          New};
}

}  // namespace assay
