#include "assay/faker/file_faker.h"

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/ir/edges.h"
#include "assay/onnx/model.h"

namespace assay {
namespace {

bool SetVariable(const std::string& name, const std::optional<std::string>& value) {
  return (value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str())) == 0;
}

}  // namespace

std::string FakeModelData(Graph graph, ModelDamage damage) {
  if (damage == ModelDamage::kNoOpset) graph.opsets.clear();
  if (damage == ModelDamage::kDanglingEdge) {
    if (graph.nodes.empty() || graph.nodes[0].inputs.empty())
      throw InvalidInput("the graph's first node has no edge to cut");
    graph.nodes[0].inputs[0] = NameSource(graph).Fresh("missing");
  }
  std::string bytes = Model(std::move(graph)).SelfContainedBytes();
  if (damage == ModelDamage::kTruncated) bytes.resize(bytes.size() / 2);
  if (damage == ModelDamage::kGarbled) bytes[0] = '\x0f';  // Protobuf has no wire type 7.
  return bytes;
}

struct FakeFiles::Folder : TemporaryFolder {};

FakeFiles::FakeFiles(const std::map<std::string, std::string>& contents)
    : folder_(std::make_unique<Folder>()) {
  for (const auto& [path, text] : contents) Write(path, text);
}

FakeFiles::~FakeFiles() = default;

const std::string& FakeFiles::root() const { return folder_->path(); }

std::string FakeFiles::operator/(const std::string& relative) const {
  const std::filesystem::path path = std::filesystem::path(relative).lexically_normal();
  if (path.empty() || path.is_absolute() || *path.begin() == "..")
    throw InvalidInput("'", relative, "' is not inside the faked folder");
  return *folder_ / path.string();
}

void FakeFiles::Write(const std::string& relative, const std::string& contents) const {
  if (relative.ends_with('/')) {
    std::filesystem::create_directories(*this / relative);
  } else {
    WriteFile(*this / relative, contents);
  }
}

ScopedEnv::ScopedEnv(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
  if (const char* earlier = std::getenv(name_.c_str())) earlier_ = earlier;
  if (!SetVariable(name_, value))
    throw InvalidInput("'", name_, "' cannot name an environment variable");
}

ScopedEnv::~ScopedEnv() { SetVariable(name_, earlier_); }

}  // namespace assay
