// Makes the result of a program's test, and saves its failure.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_RESULT_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_RESULT_H_

#include "assay/engine/programs/test_batch.h"

namespace assay {

// The test fails only if the `earlier` ones run before it in its process. The remark, if there is
// one, ends the message.
Result ResultOfTest(const CaseSource& source, const RunSettings& settings, EndedTest ended,
                    const TestBatch& earlier = {}, const std::string& remark = "");

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_RESULT_H_
