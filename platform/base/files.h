// Whole-file reading and writing. Every error names the file and the cause.
#ifndef ASSAY_BASE_FILES_H_
#define ASSAY_BASE_FILES_H_

#include <string>
#include <string_view>

namespace assay {

std::string ReadFile(const std::string& path);

// Makes missing parent folders. A reader sees the old contents or the new, never a part.
void WriteFile(const std::string& path, std::string_view contents);

// Writes everything to an open descriptor. Sets errno and returns false if it cannot.
[[nodiscard]] bool WriteAll(int descriptor, std::string_view bytes);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// WriteFile(), in pieces. Nothing shows until Commit().
class FileWriter {
 public:
  explicit FileWriter(std::string path);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void Write(std::string_view bytes);
  void Commit();

 private:
  void Check(bool succeeded) const;

  std::string path_;
  std::string partial_;
  Descriptor file_;
};

// A new, empty folder that goes with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

// What errno says.
std::string SystemErrorText();

}  // namespace assay

#endif  // ASSAY_BASE_FILES_H_
