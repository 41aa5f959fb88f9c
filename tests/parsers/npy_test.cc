#include "assay/cases/npy.h"

#include <gtest/gtest.h>

#include "assay/cases/test_files.h"
#include "assay/tests/parsers/mutator.h"

namespace assay {
namespace {

std::vector<std::string> Arrays() {
  return {NpyVector({1, 2, 3}),
          NpyFile(">i2", "(2, 3, 2)", std::string(24, '\1'), /*fortran_order=*/true, 2),
          NpyFile("|b1", "()", "\1", false, 3),
          NpyFile(">c8", "(1, 0)", ""),
          NpyFile("<U2", "(2, 1)", BytesOf<char32_t>({U'a', U'é', U'模', 0}), true),
          NpyFile("|S3", "(2,)", "abcdef")};
}

// Reads every element, and holds the tensor to the size of its source.
void ExpectWithin(const Tensor& tensor, uint64_t bytes) {
  EXPECT_EQ(tensor.Clone(), tensor);
  EXPECT_LT(static_cast<uint64_t>(tensor.size()), bytes);
}

TEST(Npy, SurvivesMutants) {
  FuzzParser({.seeds = Arrays(),
              .words = {"'descr'", "'shape'", "True", "False", "<f8", ">U1", "|O", "|V1", "<c16",
                        "(", ")", ",", "0, ", "1, ", "L", "4294967296", "9223372036854775807"}},
             [](const std::string& bytes) { ExpectWithin(ParseNpy(bytes), bytes.size()); });
}

TEST(Npy, SurvivesMutantsOfATypeThatNumPyLacks) {
  FuzzParser({.seeds = {NpyFile("|V1", "(3, 1)", "\1\2\x0f", true)}, .words = {"f1", "V2", ">"}},
             [](const std::string& bytes) {
               ExpectWithin(ParseNpy(bytes, {DType::kInt4}), bytes.size());
             });
}

TEST(Npz, SurvivesMutants) {
  Corpus corpus{.words = {"PK\1\2", "PK\3\4", "PK\5\6", "PK\6\6", "PK\6\7", "\xff\xff\xff\xff"}};
  const std::vector<std::string> arrays = Arrays();
  for (const ZipForm form : {ZipForm{}, {true}, {false, true}, {true, true}})
    corpus.seeds.push_back(ZipFile({{"a.npy", arrays[1]}, {"b.npy", arrays[4]}}, form));
  FuzzParser(corpus, [](const std::string& bytes) {
    for (const ZipMember& member : ListZip(bytes)) ExpectWithin(ParseNpy(member), member.size);
  });
}

}  // namespace
}  // namespace assay
