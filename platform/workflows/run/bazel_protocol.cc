#include "assay/workflows/run/bazel_protocol.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/text.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

std::string FromBazel(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? text : "";
}

void Touch(const std::string& path) {
  if (!path.empty() && !std::ofstream(path))
    throw Unavailable("cannot write ", path, ": ", SystemErrorText());
}

}  // namespace

BazelTest::BazelTest()
    : filter(FromBazel("TESTBRIDGE_TEST_ONLY")),
      outputs_folder(FromBazel("TEST_UNDECLARED_OUTPUTS_DIR")),
      target(FromBazel("TEST_TARGET")),
      timeout_seconds(ParseNumber<uint32_t>(FromBazel("TEST_TIMEOUT"))),
      premature_exit_file_(FromBazel("TEST_PREMATURE_EXIT_FILE")) {
  const std::string text = FromBazel("TEST_SHARD_INDEX") + "/" + FromBazel("TEST_TOTAL_SHARDS");
  try {
    if (text != "/") shard = ParseShard(text);
  } catch (const Error& error) {
    throw error.In("TEST_SHARD_INDEX/TEST_TOTAL_SHARDS");
  }
  Touch(FromBazel("TEST_SHARD_STATUS_FILE"));
  Touch(premature_exit_file_);
}

BazelTest::~BazelTest() {
  if (InterruptSignal() == 0) unlink(premature_exit_file_.c_str());
}

void BazelTest::Publish(const std::string& out) const {
  const std::string path = FromBazel("XML_OUTPUT_FILE");
  if (path.empty()) return;
  FileWriter copy(path);
  std::ifstream report(StrCat(out, "/", kJunitFile));
  std::string bytes(1 << 16, '\0');
  while (report.read(bytes.data(), std::ssize(bytes)).gcount() > 0)
    copy.Write(std::string_view(bytes).substr(0, report.gcount()));
  if (!report.eof()) throw Unavailable("cannot read ", out, "/", kJunitFile);
  copy.Commit();
}

}  // namespace assay
