// Feeds a parser damaged copies of good input. It is seeded, so a run can be repeated.
#ifndef ASSAY_TESTS_PARSERS_MUTATOR_H_
#define ASSAY_TESTS_PARSERS_MUTATOR_H_

#include <functional>
#include <string>
#include <vector>

namespace assay {

struct Corpus {
  // The parser must accept each.
  std::vector<std::string> seeds;
  // Pieces of the syntax, to insert.
  std::vector<std::string> words;
  // Divides the number of rounds, for a slow parser.
  int cost = 1;
};

// Fails the running test at the first input for which `parse` fails an expectation, or throws
// anything but InvalidInput or Unsupported; and if it accepts no mutant. Such an error counts as a
// refusal wherever it comes from, so put the second half of a round trip in EXPECT_NO_THROW.
//
// PARSER_ROUNDS and PARSER_SEED in the environment choose another run. After a failure or a crash,
// the input is in the test's undeclared outputs.
void FuzzParser(const Corpus& corpus, const std::function<void(const std::string&)>& parse);

}  // namespace assay

#endif  // ASSAY_TESTS_PARSERS_MUTATOR_H_
