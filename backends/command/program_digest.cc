#include "assay/backends/command/program_digest.h"

#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "assay/base/content_hash.h"
#include "assay/base/text.h"

namespace assay::command {
namespace {

std::string FindProgram(const std::string& name) {
  const char* folders = std::getenv("PATH");
  if (name.find('/') != std::string::npos || folders == nullptr) return name;
  for (const std::string& folder : Split(folders, ':')) {
    const std::string path = StrCat(folder.empty() ? "." : folder, "/", name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

// An argument such as "log=FILE" is more likely an output, unless the file is code.
bool IsCode(const std::string& path) {
  return path.ends_with(".py") || path.ends_with(".so") || access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string ProgramDigest(const Process& process) {
  const Command& command = process.command();
  std::set<std::string> paths = MappedCode(process.pid());
  std::erase_if(paths, [](const std::string& path) { return path.ends_with(kPreloadLibrary); });
  paths.insert(FindProgram(command.arguments[0]));
  for (size_t i = 1; i < command.arguments.size(); ++i) {
    const std::string& word = command.arguments[i];
    for (const std::string& path : {word, word.substr(word.find('=') + 1)}) {
      if (i < command.run_words || IsCode(path)) paths.insert(path);
    }
  }
  // A set, since one file may be named in two ways.
  std::set<uint64_t> hashes;
  for (const std::string& path : paths) {
    if (const std::optional<uint64_t> hash = ContentHashOfFile(path)) hashes.insert(*hash);
  }
  char text[17];
  std::snprintf(text, sizeof(text), "%016" PRIx64, ContentHash(StrJoin(hashes, " ")));
  return text;
}

}  // namespace assay::command
