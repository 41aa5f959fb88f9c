#include "assay/engine/steps/builds.h"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/cases/test_list.h"
#include "assay/engine/code/file_digest.h"
#include "assay/engine/code/loaded_libraries.h"

namespace assay {
namespace {

// Any other file that an option names may be one that the backend writes, such as a log.
bool IsCodeFile(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(SELFMAG, '\0');
  std::ifstream(path).read(start.data(), SELFMAG);
  return path.ends_with(".py") || start == ELFMAG || start.starts_with("#!");
}

std::vector<std::string> CodeFilesIn(const Options& options) {
  std::vector<std::string> files;
  for (const auto& [key, value] : options.values) {
    for (std::string word : Split(value, ' ')) {
      // A Python file may be followed by the name of something in it.
      if (const size_t dot = word.rfind(".py."); dot != std::string::npos) word.resize(dot + 3);
      if (IsCodeFile(word)) files.push_back(word);
    }
  }
  return files;
}

// The time is in nanoseconds, like those of files. It is taken at the program's start, since a
// backend may write files as soon as it is described.
const int64_t kProgramStart =
    std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();

int64_t TimeOfLastChange(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

// Returns the path that each search path gives for this name, all joined into one text.
std::string Search(const std::string& name) {
  std::string found;
  for (const char* variable : {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"}) {
    const char* value = std::getenv(variable);
    for (const std::filesystem::path folder : Split(value ? value : "", ':')) {
      if (StampOfFile(folder / name).empty()) continue;
      found += folder / name;
      break;
    }
  }
  return found;
}

std::string Replaced(std::string stored, char from, char to) {
  std::ranges::replace(stored, from, to);
  return stored;
}

}  // namespace

Builds::Builds(const Catalog& catalog, const RunSettings& settings,
               const std::vector<CaseSource>& cases)
    : catalog_(catalog) {
  // A sum does not depend on the order of the files.
  const auto digest_of = [&](const std::vector<std::string>& files) {
    uint64_t sum = 0;
    for (const std::string& file : files) {
      const auto [found, first] = files_.try_emplace(file);
      if (first) found->second = {StampOfFile(file), DigestOfFile(file)};
      sum += found->second.digest;
    }
    return sum;
  };
  uint64_t shared = digest_of(ProgramFiles());
  identity_[StrCat(kBuildKey, "assay")] = StrCat(shared);

  for (const CaseSource& source : cases) {
    if (!source.program) continue;
    const uint64_t digest = DeriveSeed(digest_of(source.program->files), source.name);
    identity_[StrCat(kBuildKey, "program ", source.name)] = StrCat(digest);
    of_cells_[source.program.get()] = shared + digest;
  }
  // A run of nothing but programs has no oracle.
  if (catalog.empty()) return;

  for (const ComponentSpec& pass : settings.spec.passes) {
    const std::vector<std::string> files = CodeFilesIn(pass.options);
    if (files.empty()) continue;
    files_in_options_.insert(files_in_options_.end(), files.begin(), files.end());
    identity_[StrCat(kBuildKey, "the code of pass ", NameOfTool(pass))] = StrCat(digest_of(files));
    shared += digest_of(files);
  }
  std::map<const BackendVariant*, uint64_t> backends;
  for (const CatalogEntry& entry : catalog) {
    const std::string name = StrCat(entry.listing.kind, " ", entry.listing.info.name);
    uint64_t digest = digest_of(entry.files);
    const uint64_t plugin = DeriveSeed(digest, name);
    for (const BackendVariant& variant : entry.variants) {
      const std::vector<std::string> files = CodeFilesIn(variant.options);
      files_in_options_.insert(files_in_options_.end(), files.begin(), files.end());
      const std::string spec = ToString(ComponentSpec{name, variant.options});
      digest += backends[&variant] =
          DeriveSeed(plugin + digest_of(files), WithoutFolders(spec) + " " + variant.version);
    }
    identity_[StrCat(kBuildKey, name)] = StrCat(digest);
    if (entry.variants.empty()) shared += plugin;

    const std::string folder = std::filesystem::path(entry.listing.origin).parent_path();
    if (std::ranges::count(settings.plugin_folders, folder) == 0)
      users_plugin_files_.insert(users_plugin_files_.end(), entry.files.begin(), entry.files.end());
  }
  shared += backends.at(&BackendIn(catalog, {settings.spec.oracle}));
  for (const auto& [variant, digest] : backends)
    of_cells_[variant] = DeriveSeed(shared, StrCat(digest));
}

std::optional<std::string> Builds::FindChangedFile() {
  for (auto& [path, file] : files_) {
    std::string stamp = StampOfFile(path);
    if (stamp == file.stamp) continue;
    if (DigestOfFile(path) != file.digest) return path;
    file.stamp = std::move(stamp);
  }
  return std::nullopt;
}

std::string Builds::StoreUsedCode(const std::string& used_code) {
  const std::filesystem::path here = std::filesystem::current_path();
  std::string text;
  std::map<std::string, int64_t> installed, cached, written;
  for (const auto& [path, time] : ParseUsedCode(used_code)) {
    if (!path.starts_with('/')) {
      text += kUsedCodeSeparator + path;
    } else if (const int64_t now = TimeOfLastChange(path); now != time) {
      // Unless it was a temporary file, what the backend used is unknown, so no digest may match.
      if ((now != 0 || time < kProgramStart) && !text.starts_with('?')) text.insert(0, "?");
    } else if (time >= kProgramStart ||
               first_times_.try_emplace(path, time).first->second != time) {
      written[path] = time;
    } else {
      const std::string folder =
          std::filesystem::path(path).lexically_proximate(here).parent_path();
      (folder.find("cache") == std::string::npos ? installed : cached)[path] = time;
    }
  }
  // The files with a tab may differ between shards, since only IsCurrent() reads them.
  return text + used_digests_.Store(installed) +
         Replaced(used_digests_.Store(cached) + UsedCodeDigests().Store(written), ' ', '\t');
}

std::string Builds::WithSearchResults(uint64_t digest, const std::string& stored) const {
  for (const std::string& entry : Split(stored, kUsedCodeSeparator)) {
    const auto [found, first] = search_results_.try_emplace(entry);
    if (first && !entry.empty())
      found->second = Search(entry.substr(entry.find_last_of("/ \t") + 1));
    digest = DeriveSeed(digest, found->second);
  }
  return StrCat(digest, stored);
}

std::string Builds::OfCell(const Mode& mode, const std::string& used_code) {
  const auto [stored, first] = stored_code_.try_emplace(std::hash<std::string>()(used_code));
  if (first) stored->second = StoreUsedCode(used_code);
  return WithSearchResults(of_cells_.at(&BackendIn(catalog_, mode)), stored->second);
}

std::string Builds::OfProgram(const CaseSource& source) const {
  return StrCat(of_cells_.at(source.program.get()));
}

bool Builds::IsCurrent(const std::string& build) const {
  const std::string stored = build.substr(std::min(build.find(kUsedCodeSeparator), build.size()));
  const auto matches = [&](const auto& cell) {
    return WithSearchResults(cell.second, stored) == build;
  };
  return std::ranges::any_of(of_cells_, matches) &&
         used_digests_.AreCurrent(Replaced(stored, '\t', ' '));
}

std::string Builds::WithoutFolders(std::string specs) const {
  for (const std::string& path : files_in_options_) {
    const size_t folder_size = path.rfind('/') + 1;
    for (size_t at = specs.find(path, 1); at != std::string::npos; at = specs.find(path, at + 1)) {
      if (specs[at - 1] == '=' || specs[at - 1] == ' ') specs.erase(at, folder_size);
    }
  }
  return specs;
}

std::string Builds::LastChangeByUser() const {
  std::time_t latest = 0;
  for (const std::vector<std::string>* files : {&users_plugin_files_, &files_in_options_}) {
    for (const std::string& file : *files) {
      if (struct stat status{}; stat(file.c_str(), &status) == 0)
        latest = std::max(latest, status.st_mtim.tv_sec);
    }
  }
  if (latest == 0) return "";
  std::tm utc{};
  char text[32];
  return {text, std::strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&latest, &utc))};
}

}  // namespace assay
