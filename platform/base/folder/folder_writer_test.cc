#include "assay/base/folder/folder_writer.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "assay/base/files.h"

namespace assay {
namespace {

TEST(FolderWriter, StoresEqualExternalDataOnce) {
  const TemporaryFolder folder;
  const FolderWriter writer(folder.path());
  for (const auto& [name, byte] : {std::pair("a", 'w'), std::pair("b", 'w'), std::pair("c", 'x')}) {
    const std::string file = std::string(name) + "/model.onnx.data";
    writer.Announce(file);
    WriteFile(writer.PathOf(file), std::string(1 << 20, byte));
    writer.Record(file);
  }
  EXPECT_TRUE(
      std::filesystem::equivalent(folder / "a/model.onnx.data", folder / "b/model.onnx.data"));
  EXPECT_EQ(ReadFile(folder / "b/model.onnx.data"), std::string(1 << 20, 'w'));
  EXPECT_EQ(ReadFile(folder / "c/model.onnx.data"), std::string(1 << 20, 'x'));
}

}  // namespace
}  // namespace assay
