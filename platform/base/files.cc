#include "assay/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "assay/base/error.h"

namespace assay {

std::string SystemErrorText() { return std::generic_category().message(errno); }

std::string ReadFile(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) {
    throw InvalidInput(path, ": ", SystemErrorText());
  }
  if (!S_ISREG(status.st_mode)) throw InvalidInput(path, ": not a regular file");
  std::string contents(status.st_size + 1, '\0');
  size_t size = 0;
  while (const ssize_t count = read(file.get(), contents.data() + size, contents.size() - size)) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw InvalidInput(path, ": ", SystemErrorText());
    size += count;
    if (std::cmp_equal(size, status.st_size)) break;
    if (size == contents.size()) contents.resize(2 * size + 4096);
  }
  contents.resize(size);
  return contents;
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

void WriteFile(const std::string& path, std::string_view contents) {
  FileWriter writer(path);
  writer.Write(contents);
  writer.Commit();
}

FileWriter::FileWriter(std::string path) : path_(std::move(path)) {
  const std::filesystem::path folder = std::filesystem::path(path_).parent_path();
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) throw Unavailable("cannot make ", folder.string(), ": ", error.message());
  partial_ = StrCat(path_, ".partial-", gettid());
  file_ = Descriptor(open(partial_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  Check(file_.get() >= 0);
}

FileWriter::~FileWriter() { unlink(partial_.c_str()); }

void FileWriter::Write(std::string_view bytes) { Check(WriteAll(file_.get(), bytes)); }
void FileWriter::Commit() { Check(rename(partial_.c_str(), path_.c_str()) == 0); }

void FileWriter::Check(bool succeeded) const {
  if (!succeeded) throw Unavailable("cannot write ", path_, ": ", SystemErrorText());
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

TemporaryFolder::TemporaryFolder() : path_("/tmp") {
  // Bazel lets a test write only in TEST_TMPDIR.
  for (const char* variable : {"TMPDIR", "TEST_TMPDIR"}) {
    if (const char* folder = std::getenv(variable); folder && *folder) path_ = folder;
  }
  path_ += "/assay-XXXXXX";
  if (!mkdtemp(path_.data())) throw Unavailable("cannot make ", path_, ": ", SystemErrorText());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace assay
