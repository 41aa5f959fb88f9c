// Control flow, sequences, optionals and strings.
#include "assay/operator/families.h"

namespace assay::operators {
namespace {

constexpr OperatorRecord kStructureRecords[] = {
    {.op = "ConcatFromSequence", .bound = Moves},
    {.op = "If", .bound = MovesByValue, .fuzzing = {.empty = Empty::kAllowed}},
    {.op = "Loop", .bound = MovesByValue, .inputs = {.first_size = 0}},
    {.op = "Optional", .bound = Moves},
    {.op = "OptionalGetElement", .bound = Moves},
    {.op = "OptionalHasElement", .bound = Moves},
    {.op = "RegexFullMatch", .bound = Exact},
    {.op = "Scan", .bound = MovesByValue},
    {.op = "SequenceAt", .bound = Moves},
    {.op = "SequenceConstruct", .bound = Moves},
    {.op = "SequenceEmpty", .bound = Moves},
    {.op = "SequenceErase", .bound = Moves},
    {.op = "SequenceInsert", .bound = Moves},
    {.op = "SequenceLength", .bound = Moves},
    {.op = "SequenceMap", .bound = MovesByValue},
    {.op = "SplitToSequence", .bound = Moves},
    {.op = "StringConcat", .bound = Exact},
    {.op = "StringNormalizer", .bound = Exact},
    {.op = "StringSplit", .bound = Exact},
    {.op = "TfIdfVectorizer", .bound = LibraryFunction},
};

}  // namespace

std::span<const OperatorRecord> StructureRecords() { return kStructureRecords; }

}  // namespace assay::operators
