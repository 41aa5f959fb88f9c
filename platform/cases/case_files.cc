#include "assay/cases/case_files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "assay/base/content_hash.h"
#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/data_recognizer.h"
#include "assay/cases/folder_files.h"
#include "assay/cases/model_forms.h"
#include "assay/cases/subfolder_survey.h"
#include "assay/cases/user_files.h"
#include "assay/onnx/protobuf_text.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

bool IsBelow(const fs::path& path, const fs::path& folder) {
  return !folder.empty() && path.string().starts_with(Join(folder, ""));
}

Model ParseModel(const std::string& path, std::string contents) {
  return InContext(path, [&] {
    if (contents.empty()) throw InvalidInput("the file is empty");
    if (const std::string advice = AdviceForContents(contents); !advice.empty())
      throw InvalidInput(advice);
    switch (FormOf(path, contents)) {
      case ModelForm::kOnnxText:
        return Model::FromText(AsText(contents));
      case ModelForm::kTextProto:
        return ModelFromTextProto(AsText(contents));
      case ModelForm::kJson:
        return ModelFromJson(AsText(contents));
      case ModelForm::kBinary:
        break;
    }
    return Model::FromBytes(std::move(contents));
  });
}

// Returns the form in which a file's path is compared with a location of external data.
std::string Comparable(const fs::path& path) { return Lowercase(path.lexically_normal().string()); }

std::vector<std::string> PathsOf(const std::string& folder, std::vector<std::string> names) {
  std::ranges::sort(names);
  for (std::string& name : names) name = Join(folder, name);
  return names;
}

}  // namespace

std::string CaseFiles::model_folder() const {
  return source_.model_path.substr(0, std::max<size_t>(source_.model_path.rfind('/'), 1));
}

const ModelFolder& CaseFiles::Folder() {
  if (folder_) return *folder_;
  // A model that was named by itself may lie in a folder that cannot be listed.
  folder_ = source_.owns_folder || access(model_folder().c_str(), R_OK) == 0
                ? ModelFolder::Read(model_folder())
                : std::make_shared<const ModelFolder>();
  return *folder_;
}

const std::vector<FolderEntry>& CaseFiles::Entries(const std::string& folder) {
  if (folder == model_folder()) return Folder().entries;
  const auto found = entries_.find(folder);
  return found != entries_.end() ? found->second
                                 : entries_.emplace(folder, EntriesIn(folder)).first->second;
}

bool CaseFiles::IsASavedFailure() {
  const auto has = [&](const std::string& name) {
    return std::ranges::binary_search(Folder().entries, name, {}, &FolderEntry::name);
  };
  return has("command.txt") && has("message.txt");
}

std::vector<std::string> CaseFiles::PossibleOwnData() {
  // Beside a saved failure lies what stubs have attached. ONNX's light models have outputs beside
  // them, but not the inputs that those are for.
  if (source_.has_placeholder_weights() || IsASavedFailure()) return {};
  const ModelFolder& folder = Folder();
  std::vector<std::string> names;
  const auto own = folder.files_by_model.find(Lowercase(StemOf(source_.model_path)));
  if (own != folder.files_by_model.end()) names = own->second;
  for (const std::string& name : folder.other_files) {
    if (source_.owns_folder || IsNamedAfter(source_.model_path, name)) names.push_back(name);
  }
  return PathsOf(model_folder(), names);
}

std::vector<std::string> CaseFiles::PossibleSharedData() {
  if (source_.has_placeholder_weights() || source_.owns_folder || Folder().layout.owner) return {};
  std::vector<std::string> names = Folder().other_files;
  std::erase_if(names,
                [&](const std::string& name) { return IsNamedAfter(source_.model_path, name); });
  return PathsOf(model_folder(), names);
}

std::vector<std::string> CaseFiles::OtherSubfolders() {
  std::vector<std::string> names;
  for (const FolderEntry& entry : Folder().layout.subfolders) {
    if ((source_.owns_folder || entry.name == StemOf(source_.model_path)) &&
        !HasModelExtension(entry.name) && !IsACopy(entry.name, Folder().entries))
      names.push_back(entry.name);
  }
  return names;
}

std::vector<std::string> CaseFiles::MisnamedSets() {
  std::vector<std::string> names;
  for (const auto& [name, kind] : Folder().entries) {
    if (IsMeantAsADataSet(name) && !DataSetNumber(name) && !IsACopy(name, Folder().entries))
      names.push_back(name);
  }
  return names;
}

std::string CaseFiles::Read(const std::string& path) {
  if (before_reading_) before_reading_(path);
  std::string contents = ReadFile(path);
  hashes_[path] = ContentHash(contents);
  InContext(path, [&] { RefuseLfsPointer(contents); });
  return contents;
}

const Model& CaseFiles::ParsedModel() {
  if (!parsed_) parsed_ = ParseModel(source_.model_path, Read(source_.model_path));
  return *parsed_;
}

const DeclaredPorts& CaseFiles::Ports() {
  if (!ports_) ports_ = PortsOf(ParsedModel());
  return *ports_;
}

Model CaseFiles::ReadModel() {
  if (source_.model_path.ends_with('/')) {
    const std::string folder = source_.folder();
    const std::vector<std::string>& models = Folder().layout.models;
    if (models.empty()) {
      for (const FolderEntry& entry : Folder().entries) {
        const std::string advice = AdviceForExtension(entry.name);
        if (!advice.empty() && !IsMeantAsADataSet(entry.name))
          throw InvalidInput(Join(folder, entry.name), ": ", advice);
      }
      throw InvalidInput(folder, ": it has data sets, but no model");
    }
    throw InvalidInput(folder, ": its data could be for ", StrJoin(models, " or "),
                       "; give that file as the case, or let it alone be named model.onnx");
  }
  const Model& model = ParsedModel();
  const auto path_of = [&](const std::string& location) {
    std::string path = FindExternalData(location);
    if (before_reading_) before_reading_(path);
    return path;
  };
  return InContext(source_.model_path,
                   [&] { return WithWeightsApart(ReadExternalData(model, path_of)); });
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

bool CaseFiles::IsPartOfTheModel(const std::string& path) const {
  for (const auto& [location, real_path] : external_paths_) {
    if (Comparable(Join(model_folder(), location)) == Comparable(path)) return true;
  }
  return path == source_.model_path;
}

bool CaseFiles::IsPartOfAModel(const std::string& path) {
  if (IsPartOfTheModel(path)) return true;
  if (HasDataExtension(path)) return false;
  if (!other_locations_) {
    other_locations_.emplace();
    for (const std::string& name : Folder().layout.models) {
      const std::string model = Join(model_folder(), name);
      try {
        if (model == source_.model_path || !MayHaveExternalData(MappedFile(model).bytes()))
          continue;
        for (const std::string& location : ExternalLocations(ParseModel(model, ReadFile(model))))
          other_locations_->insert(Comparable(Join(model_folder(), location)));
      } catch (const Error&) {
        continue;  // It is an error of that model's own cells.
      }
    }
  }
  return other_locations_->contains(Comparable(path));
}

// What cannot be read counts as 0, since it is an error of the case's own cells.
uint64_t CaseFiles::AddFile(uint64_t digest, const std::string& path, bool is_folder) const {
  digest = DeriveSeed(digest, std::string_view(path).substr(path.rfind('/')));
  if (const auto read = hashes_.find(path); read != hashes_.end())
    return Rng(digest ^ read->second).Next();
  return Rng(digest ^ (is_folder ? 0 : ContentHashOfFile(path).value_or(0))).Next();
}

// Other files do not count, since they may be other cases, notes, or the run's own output. A file
// counts if loading could read or refuse it, so that no earlier result hides an error.
uint64_t CaseFiles::AddData(uint64_t digest) {
  DataRecognizer recognizer(*this);
  const std::string folder = model_folder();
  const auto add_possible = [&](const std::string& parent, const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      const bool added_below = source_.owns_folder && IsAlwaysData(parent, path);
      if (!added_below && recognizer.LooksLikeData(path, /*has_inputs=*/true))
        digest = AddFile(digest, path);
    }
  };
  // What is never read counts by its path alone.
  const auto add_path = [&](const std::string& path) {
    digest = DeriveSeed(digest, std::string_view(path).substr(folder.size()));
  };
  add_possible(folder, PossibleOwnData());
  for (const std::string& path : PossibleSharedData()) {
    if (recognizer.MayBeShared(path)) digest = AddFile(digest, path);
  }
  for (const std::string& name : OtherSubfolders()) {
    for (const auto& [path, roles, fit] : SurveySubfolder(*this, name))
      add_path(StrCat(path, "/", roles.inputs, roles.outputs, static_cast<int>(fit)));
  }
  if (!source_.owns_folder) return digest;
  for (const std::string& name : MisnamedSets()) add_path(Join(folder, name));
  for (const auto& [name, kind] : Folder().entries) {
    const std::string lower = Lowercase(name);
    const bool is_set = DataSetNumber(name) && !HoldsSeveralTensors(name);
    if (IsHidden(name) || !(DataSetNumber(name) || HasDataExtension(name) ||
                            lower == kOnnxToleranceFile || lower == kRuntimeToleranceFile))
      continue;
    const std::string entry = Join(folder, name);
    digest = AddFile(digest, entry, kind == FolderEntry::kFolder);
    if (!is_set) continue;
    for (const FolderEntry& file : Entries(entry)) {
      if (!IsHidden(file.name) && HasDataExtension(file.name))
        digest = AddFile(digest, Join(entry, file.name));
      if (Lowercase(file.name) == kOnnxToleranceFile) add_path(Join(entry, file.name));
    }
    for (const std::string& path : PossibleOutputsIn(entry, Entries(entry))) {
      if (!IsAlwaysData(entry, path)) add_path(path);
    }
    add_possible(entry, PathsOf(entry, PossibleDataIn(entry, Entries(entry))));
  }
  return digest;
}

uint64_t CaseFiles::Digest() {
  bool external_data_unseen = false;
  static_assert(kExternalDataMarkSize <= kPieceOverlap);
  const auto look = [&](std::string_view piece) {
    external_data_unseen |= MayHaveExternalData(piece);
  };
  if (!hashes_.contains(source_.model_path))
    hashes_[source_.model_path] = ContentHashOfFile(source_.model_path, look).value_or(0);
  uint64_t digest = AddFile(DeriveSeed(0, source_.name), source_.model_path);
  try {
    if (external_data_unseen) {
      for (const std::string& location : ExternalLocations(ParsedModel()))
        FindExternalData(location);
    }
    for (const auto& [location, path] : external_paths_)
      digest = Rng(digest ^ ContentHashOfFile(path).value_or(0)).Next();
    return AddData(digest);
  } catch (const Error&) {
    return ~digest;  // Loading the case says what is wrong.
  }
}

uint64_t DigestOfCase(const CaseSource& source) { return CaseFiles(source).Digest(); }

}  // namespace assay
