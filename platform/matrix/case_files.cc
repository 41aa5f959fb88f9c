#include "assay/matrix/case_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"
#include "assay/matrix/case_layout.h"
#include "assay/matrix/user_files.h"
#include "assay/onnx/model_file.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// All pieces of a file but its last must be whole words.
uint64_t AddBytes(uint64_t hash, std::string_view bytes) {
  const auto add = [&](uint64_t word) {
    hash = (hash ^ word) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 32)) * 0x94d049bb133111eb;
    hash ^= hash >> 29;
  };
  for (uint64_t word = 0; bytes.size() >= sizeof(word); bytes.remove_prefix(sizeof(word))) {
    std::memcpy(&word, bytes.data(), sizeof(word));
    add(word);
  }
  uint64_t last = 0;
  if (bytes.copy(reinterpret_cast<char*>(&last), sizeof(last)) > 0) add(last);
  return hash;
}

// Starting from its size. Whatever cannot be read is 0: it is its own cells' error.
uint64_t HashOfFile(const std::string& path, bool* may_have_external_data = nullptr) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  uint64_t hash = status.st_size;
  constexpr size_t kPiece = 65536;
  char buffer[kPiece + kExternalDataMarkSize];
  for (off_t at = 0; at < status.st_size; at += kPiece) {
    const ssize_t size = pread(file.get(), buffer, sizeof(buffer), at);
    if (size <= 0) break;
    const std::string_view bytes(buffer, size);
    hash = AddBytes(hash, bytes.substr(0, kPiece));
    if (may_have_external_data) *may_have_external_data |= MayHaveExternalData(bytes);
  }
  return hash;
}

bool IsBelow(const fs::path& path, const fs::path& folder) {
  return !folder.empty() && path.string().starts_with(Join(folder, ""));
}

}  // namespace

const std::vector<FolderEntry>& CaseFiles::Entries(const std::string& folder) {
  const auto found = entries_.find(folder);
  return found != entries_.end() ? found->second
                                 : entries_.emplace(folder, EntriesIn(folder)).first->second;
}

std::string CaseFiles::OwnArchive() const {
  const std::string& model = source_.model_path;
  const std::string path = model.substr(0, model.size() - ExtensionOf(model).size()) + ".npz";
  return access(path.c_str(), F_OK) == 0 ? path : "";
}

std::string CaseFiles::Read(const std::string& path) {
  std::string contents = ReadFile(path);
  hashes_[path] = AddBytes(contents.size(), contents);
  try {
    RefuseLfsPointer(contents);
  } catch (const Error& error) {
    throw error.In(path);
  }
  return contents;
}

Model CaseFiles::ParseModel() {
  const std::string& path = source_.model_path;
  std::string contents = Read(path);
  try {
    if (contents.empty()) throw InvalidInput("the file is empty");
    return IsTextModel(path, contents) ? Model::FromText(AsText(contents))
                                       : Model::FromBytes(std::move(contents));
  } catch (const Error& error) {
    throw error.In(path);
  }
}

Model CaseFiles::ReadModel() {
  if (source_.model_path.ends_with('/')) {
    const std::string folder = source_.folder();
    const std::vector<std::string> models = LayoutOf(folder, Entries(folder)).models;
    if (models.empty()) throw InvalidInput(folder, ": it has data sets, but no model");
    throw InvalidInput(folder, ": its data could be for ", StrJoin(models, " or "),
                       "; give that file as the case, or let it alone be named model.onnx");
  }
  const Model model = ParseModel();
  try {
    return ReadExternalData(
        model, [&](const std::string& location) { return FindExternalData(location); });
  } catch (const Error& error) {
    throw error.In(source_.model_path);
  }
}

std::string CaseFiles::FindExternalData(const std::string& location) {
  const fs::path relative = location;
  if (relative.is_absolute() || std::ranges::find(relative, "..") != relative.end() ||
      location.find('\0') != location.npos) {
    throw InvalidInput("the location '", location, "' is not within the model's folder");
  }
  // If the model is a link, the folder that it leads to is the model's too. Bazel's runfiles and
  // Hugging Face's cache link each file by itself.
  std::error_code error;
  const fs::path folder = fs::path(source_.model_path).parent_path();
  const fs::path real_folder = fs::canonical(source_.model_path, error).parent_path();

  fs::path path = folder / relative;
  if (!fs::exists(fs::symlink_status(path, error))) {
    const std::string parent = path.parent_path();
    if (fs::exists(real_folder / relative, error)) {
      path = real_folder / relative;
    } else if (fs::is_directory(parent, error)) {
      if (const FolderEntry* entry = FindEntry(parent, Entries(parent), path.filename().string()))
        path.replace_filename(entry->name);
    }
  }
  const fs::path real = fs::canonical(path, error);
  if (error) throw InvalidInput(path.string(), ": ", error.message());
  if (!IsBelow(real, real_folder) && !IsBelow(real, fs::canonical(folder, error)))
    throw InvalidInput(path.string(), " leads out of the model's folder, to ", real.string());

  external_paths_[location] = real;
  constexpr uintmax_t kLargestLfsPointer = 1024;
  if (fs::file_size(real, error) <= kLargestLfsPointer) Read(path);
  return real;
}

bool CaseFiles::IsPartOfTheModel(const std::string& name) const {
  for (const auto& [location, path] : external_paths_) {
    if (Lowercase(fs::path(location).lexically_normal().string()) == Lowercase(name)) return true;
  }
  return source_.model_path.ends_with("/" + name);
}

uint64_t CaseFiles::AddFile(uint64_t digest, const std::string& path, bool is_folder) const {
  digest = DeriveSeed(digest, std::string_view(path).substr(path.rfind('/')));
  const auto read = hashes_.find(path);
  return Rng(digest ^ (read != hashes_.end() ? read->second
                       : is_folder           ? 0
                                             : HashOfFile(path)))
      .Next();
}

uint64_t CaseFiles::Digest() {
  bool external_data_unseen = false;
  if (!hashes_.contains(source_.model_path))
    hashes_[source_.model_path] = HashOfFile(source_.model_path, &external_data_unseen);
  uint64_t digest = AddFile(DeriveSeed(0, source_.name), source_.model_path);
  try {
    if (external_data_unseen) {
      for (const std::string& location : ExternalLocations(ParseModel()))
        FindExternalData(location);
    }
    for (const auto& [location, path] : external_paths_)
      digest = Rng(digest ^ HashOfFile(path)).Next();

    const std::string folder = source_.folder();
    if (folder.empty()) {
      const std::string archive = OwnArchive();
      return archive.empty() ? digest : AddFile(digest, archive);
    }
    // Not the whole folder, which may hold other cases, notes, or the run's own output.
    for (const auto& [name, kind] : Entries(folder)) {
      const std::string lower = Lowercase(name);
      const bool is_set = DataSetNumber(name) && !HasDataExtension(name);
      if (IsHidden(name) || !(is_set || HasDataExtension(name) || lower == kOnnxToleranceFile ||
                              lower == kRuntimeToleranceFile))
        continue;
      const std::string entry = Join(folder, name);
      digest = AddFile(digest, entry, kind == FolderEntry::kFolder);
      if (!is_set) continue;
      for (const FolderEntry& file : Entries(entry)) {
        if (!IsHidden(file.name) && HasDataExtension(file.name))
          digest = AddFile(digest, Join(entry, file.name));
      }
    }
  } catch (const Error&) {
    return ~digest;  // Loading the case says what is wrong.
  }
  return digest;
}

uint64_t DigestOfCase(const CaseSource& source) { return CaseFiles(source).Digest(); }

}  // namespace assay
