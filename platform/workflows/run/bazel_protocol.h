// Bazel's test protocol, for a run that is a test of its own.
#ifndef ASSAY_WORKFLOWS_RUN_BAZEL_PROTOCOL_H_
#define ASSAY_WORKFLOWS_RUN_BAZEL_PROTOCOL_H_

#include <optional>
#include <string>

#include "assay/matrix/matrix.h"

namespace assay {

class BazelTest {
 public:
  // Reads the environment, declares that sharding is supported, and makes the premature-exit file.
  BazelTest();
  BazelTest(const BazelTest&) = delete;
  BazelTest& operator=(const BazelTest&) = delete;
  // Removes that file, unless the run was interrupted.
  ~BazelTest();

  // Copies an output folder's junit.xml to where Bazel looks for it.
  void Publish(const std::string& out) const;

  // Each is empty if Bazel gives none.
  std::optional<Shard> shard;
  std::string filter;
  std::string outputs_folder;
  std::string target;
  std::optional<double> timeout_seconds;

 private:
  std::string premature_exit_file_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_RUN_BAZEL_PROTOCOL_H_
