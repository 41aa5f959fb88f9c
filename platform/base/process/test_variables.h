// The environment variables through which a test program is steered.
#ifndef ASSAY_PLATFORM_BASE_PROCESS_TEST_VARIABLES_H_
#define ASSAY_PLATFORM_BASE_PROCESS_TEST_VARIABLES_H_

namespace assay {

// The rules set this to the path of the assay program, under which the test is to run.
inline constexpr char kRunnerVariable[] = "ASSAY_TEST_RUNNER";

// `assay run` sets this to "PID:FOLDER" for a program that it starts. The PID is its own, so that
// only that program takes it up. The program may save cases in the folder.
inline constexpr char kScheduledVariable[] = "ASSAY_SCHEDULED_BY";

// Such a program tells the runner what GoogleTest does not, in notes on its standard output. A note
// is this mark and a JSON array of strings on one line: the test's name, a key, and its values.
inline constexpr char kNoteMark[] = "[ ASSAY    ] ";

// These are meant for the test that Bazel or CTest has started, and not for a program below it.
inline constexpr const char* kTestProtocolVariables[] = {kRunnerVariable,
                                                         "GTEST_SHARD_INDEX",
                                                         "GTEST_SHARD_STATUS_FILE",
                                                         "GTEST_TOTAL_SHARDS",
                                                         "TESTBRIDGE_TEST_ONLY",
                                                         "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
                                                         "TEST_PREMATURE_EXIT_FILE",
                                                         "TEST_SHARD_INDEX",
                                                         "TEST_SHARD_STATUS_FILE",
                                                         "TEST_TOTAL_SHARDS",
                                                         "XML_OUTPUT_FILE"};

}  // namespace assay

#endif  // ASSAY_PLATFORM_BASE_PROCESS_TEST_VARIABLES_H_
