#include "assay/plugin/loader.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/plugin/float_mode.h"

namespace assay {
namespace {

constexpr char kMangledEntryPoint[] = "_Z14AssayGetPluginv";

class LibraryFile {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit LibraryFile(const std::string& path)
      : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    if (file_.get() < 0 || fstat(file_.get(), &status) != 0)
      throw InvalidInput(path, ": ", SystemErrorText());
    if (!S_ISREG(status.st_mode)) throw Unloadable("it is not a file");
    size_ = status.st_size;
  }

  uint64_t size() const { return size_; }

  std::string Bytes(uint64_t offset, uint64_t count) const {
    if (offset > size_ || count > size_ - offset) throw Unloadable("the file is cut short");
    std::string bytes(count, '\0');
    if (pread(file_.get(), bytes.data(), count, offset) != std::ssize(bytes))
      throw Unloadable(SystemErrorText());
    return bytes;
  }

  template <typename Record>
  Record Read(uint64_t offset) const {
    Record record;
    std::memcpy(&record, Bytes(offset, sizeof(Record)).data(), sizeof(Record));
    return record;
  }

  Error Unloadable(std::string_view cause) const {
    return InvalidInput(path_, ": cannot be loaded as a plugin: ", cause);
  }

 private:
  std::string path_;
  Descriptor file_;
  uint64_t size_ = 0;
};

// dlopen calls another machine's library a missing file, and dies of one that is cut short.
Elf64_Ehdr CheckedHeader(const LibraryFile& file) {
  const std::string start = file.Bytes(0, std::min<uint64_t>(file.size(), 32));
  if (start.starts_with("version https://git-lfs"))
    throw file.Unloadable("it is a Git LFS pointer; `git lfs pull` fetches the library");
  if (start.starts_with("!<arch>"))
    throw file.Unloadable("it is a static library; link it with -shared");
  if (!start.starts_with(ELFMAG)) throw file.Unloadable("it is not a shared library");
  const auto header = file.Read<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
    throw file.Unloadable("it was built for another processor than x86-64");
  if (header.e_type != ET_DYN)
    throw file.Unloadable("it is a program or an object file; link it with -shared");
  file.Bytes(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  return header;
}

std::string ExplainDlerror(const std::string& file, std::string cause) {
  if (cause.starts_with(file + ": ")) cause.erase(0, file.size() + 2);
  constexpr std::string_view kUndefined = "undefined symbol: ";
  if (const size_t at = cause.find(kUndefined); at != std::string::npos) {
    const std::string user = at > 2 ? cause.substr(0, at - 2) : "it";
    return StrCat(user, " uses the symbol ", Demangled(cause.substr(at + kUndefined.size())),
                  ", which nothing defines; link the library that has it, and let -Wl,-z,defs find "
                  "any others");
  }
  if (const size_t at = cause.find(": cannot open shared object file: No such file");
      at != std::string::npos) {
    return StrCat("it needs the library ", cause.substr(0, at),
                  ", which was not found; add its folder to LD_LIBRARY_PATH, or link with "
                  "-Wl,-rpath");
  }
  return cause;
}

bool MayBeAPlugin(const std::string& path) {
  const std::optional<std::vector<std::string>> symbols = ExportedSymbols(path);
  return !symbols || std::ranges::count(*symbols, kEntryPoint) > 0 ||
         std::ranges::count(*symbols, kMangledEntryPoint) > 0;
}

}  // namespace

std::vector<std::string> PluginPath() {
  const char* list = std::getenv("ASSAY_PLUGIN_PATH");
  std::vector<std::string> paths;
  for (const std::string& entry : Split(list ? list : "", ':')) {
    if (entry.empty()) continue;
    if (access(entry.c_str(), F_OK) != 0)
      throw InvalidInput("ASSAY_PLUGIN_PATH: ", entry, ": ", SystemErrorText());
    paths.push_back(std::filesystem::absolute(entry));
  }
  return paths;
}

std::vector<std::string> PluginsIn(const std::string& folder) {
  std::error_code error;
  std::vector<std::string> libraries;
  for (const auto& file : std::filesystem::directory_iterator(folder, error)) {
    if (file.path().extension() == ".so" && MayBeAPlugin(file.path()))
      libraries.push_back(file.path());
  }
  if (error) throw InvalidInput("cannot read the plugins in ", folder, ": ", error.message());
  std::ranges::sort(libraries);
  return libraries;
}

std::optional<std::vector<std::string>> ExportedSymbols(const std::string& path) {
  const LibraryFile file(path);
  const Elf64_Ehdr header = CheckedHeader(file);
  const auto section = [&](size_t index) {
    return file.Read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_DYNSYM) continue;
    const Elf64_Shdr strings = section(table.sh_link);
    const std::string names = file.Bytes(strings.sh_offset, strings.sh_size);
    const std::string records = file.Bytes(table.sh_offset, table.sh_size);
    std::vector<std::string> symbols;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= records.size(); at += sizeof(Elf64_Sym)) {
      Elf64_Sym symbol;
      std::memcpy(&symbol, &records[at], sizeof(symbol));
      if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
          ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_name < names.size()) {
        symbols.emplace_back(&names[symbol.st_name]);
      }
    }
    return symbols;
  }
  return std::nullopt;
}

const AssayPlugin* OpenPlugin(const std::string& path) {
  const LibraryFile file(path);
  CheckedHeader(file);
  // Without a slash, dlopen would search the system's folders.
  const std::string place = path.find('/') == std::string::npos ? "./" + path : path;
  // Only the thread that runs the library's constructors sees the mode that they set.
  static std::mutex loading;
  const std::lock_guard lock(loading);
  const ScopedFloatMode scope{FloatMode()};
  void* library = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) throw file.Unloadable(ExplainDlerror(place, dlerror()));
  void* entry = dlsym(library, kEntryPoint);
  if (entry == nullptr) {
    throw InvalidInput(path, ": not an Assay plugin: it does not export ", kEntryPoint,
                       dlsym(library, kMangledEntryPoint)
                           ? ", but a C++ function of that name; include assay/plugin/abi.h first"
                           : "; define it, or in C++ use ASSAY_PLUGIN");
  }
  try {
    const AssayPlugin* plugin = reinterpret_cast<decltype(&AssayGetPlugin)>(entry)();
    PluginFloatMode::Of(plugin);
    return plugin;
  } catch (...) {
    throw CurrentError().In(path, ": ", kEntryPoint);
  }
}

std::string Demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

}  // namespace assay
