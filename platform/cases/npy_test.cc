#include "assay/cases/npy.h"

#include "assay/base/expect_error.h"
#include "assay/cases/test_files.h"

namespace assay {
namespace {

using std::string_literals::operator""s;

std::string Parsed(const std::string& bytes, const Type& expected = {}) {
  return ToString(ParseNpy(bytes, expected));
}

TEST(Npy, ReadsEachTypeInEitherByteOrder) {
  const struct {
    const char* descr;
    std::string data;
    const char* tensor;
  } rows[] = {
      {"|b1", "\0\7"s, "bool[2] {false, true}"},
      {"|i1", "\xff\2", "int8[2] {-1, 2}"},
      {">u2", "\1\2\0\3"s, "uint16[2] {258, 3}"},
      {"<u2", "\1\2\0\3"s, "uint16[2] {513, 768}"},
      {"=i8", BytesOf<int64_t>({-5, 6}), "int64[2] {-5, 6}"},
      {">f2", "\x3c\0\xc0\0"s, "float16[2] {1, -2}"},
      {">f4", "\x3f\x80\0\0\xc0\0\0\0"s, "float32[2] {1, -2}"},
      {"<c16", BytesOf<double>({1, 2, 3, 4}), "complex128[2] {(1, 2), (3, 4)}"},
      {">c8", "\x3f\x80\0\0\xc0\0\0\0\0\0\0\0\x40\0\0\0"s, "complex64[2] {(1, -2), (0, 2)}"},
      {"|S3", "abcd\0\0"s, R"(string[2] {"abc", "d"})"},
      {"<U2", BytesOf<char32_t>({U'é', U'模', U'😀', 0}), R"(string[2] {"é模", "😀"})"},
      {">U1", "\0\0\0a\0\0\0\0"s, R"(string[2] {"a", ""})"}};
  for (const auto& [descr, data, tensor] : rows) {
    for (const int version : {1, 2, 3})
      EXPECT_EQ(Parsed(NpyFile(descr, "(2,)", data, false, version)), tensor);
  }
  EXPECT_EQ(ParseNpy(NpyFile("|b1", "()", "\7")).elements<uint8_t>()[0], 1);
}

TEST(Npy, ReadsScalarsEmptyArraysAndFortranOrder) {
  EXPECT_EQ(Parsed(NpyFile("<f8", "()", BytesOf<double>({7}), true)), "float64[] {7}");
  EXPECT_EQ(Parsed(NpyFile("<f4", "(3, 0)", "", true)), "float32[3,0] {}");
  EXPECT_THAT(ParseNpy(NpyFile("|u1", "(2, 3, 2)", "\0\6\2\10\4\12\1\7\3\11\5\13"s, true)).ToInts(),
              ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(Parsed(NpyFile("|S1", "(2, 2)", "acbd", true)), R"(string[2,2] {"a", "b", "c", "d"})");
  EXPECT_EQ(
      Parsed(NpyFileWithHeader(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "\1\2")),
      "uint8[1,2] {1, 2}");
}

TEST(Npy, TheModelNamesTheTypesThatNumPyLacks) {
  const std::string two = NpyFile("<V2", "(1,)", "\0\x40"s);
  EXPECT_EQ(Parsed(two, {DType::kBFloat16}), "bfloat16[1] {2}");
  EXPECT_ERROR(Parsed(two, {DType::kFloat16}), kInvalidInput, "dtype '<V2' is not float16");
  EXPECT_EQ(ParseNpy(NpyFile("|V1", "(2,)", "\x0f\3"), {DType::kInt4}),
            Tensor::FromInts(DType::kInt4, {2}, {-1, 3}));
}

TEST(Npy, RefusesWhatIsNoTensorOrClaimsTooMuch) {
  const std::pair<std::string, const char*> rows[] = {
      {"", "not a .npy file"},
      {"\x80\x04\x95", "a Python pickle"},
      {NpyFile("|O", "(1,)", "\x80\x04"), "pickled Python objects"},
      {NpyFile("<M8[s]", "()", "12345678"), "dtype '<M8[s]' is not one of ONNX's"},
      {NpyFile("<f16", "(0,)", ""), "dtype '<f16'"},
      {NpyFile("|S0", "(1000000000,)", ""), "dtype '|S0'"},
      {NpyFile("<U1", "()", "\xff\xff\xff\xff"), "which is no character"},
      {NpyFileWithHeader("{'descr': [('a', '<f4')]}", ""), "array of records"},
      {NpyFileWithHeader("{'descr': '<f4', 'shape': ()}", "1234"), "its header is not"},
      {NpyFile("<f4", "(-1,)", ""), "its header is not"},
      {NpyFile("<f4", "()", "1234", false, 4), "version 4.0"},
      {"\x93NUMPY\2\0\xff\xff\xff\xff"s, "its header claims 4294967295 bytes"},
      {NpyVector({1}).substr(0, 30), "truncated"},
      {NpyVector({1}) + "more", "float32[1], which does not fit its 8 bytes"},
      {NpyFile("<f4", "(1000000, 10000)", "1234"), "does not fit its 4 bytes"}};
  for (const auto& row : rows) EXPECT_ERROR(Parsed(row.first), kInvalidInput, row.second);
  EXPECT_ERROR(Parsed(NpyVector({1}), Type::Of(DType::kFloat32, {2})), kInvalidInput,
               "it holds float32[1], not float32[2]");
}

TEST(Zip, ReadsStoredAndDeflatedMembersWithOrWithoutZip64) {
  const std::vector<float> many(100'000, 3);
  for (const ZipForm form : {ZipForm{}, {true}, {false, true}, {true, true}}) {
    const std::string archive =
        ZipFile({{"a.npy", NpyVector({1, 2})}, {"d/", ""}, {"d/模.npy", NpyVector(many)}}, form);
    const std::vector<ZipMember> members = ListZip(archive);
    ASSERT_EQ(members.size(), 2);
    EXPECT_EQ(members[1].name, "d/模.npy");
    EXPECT_EQ(ToString(ParseNpy(members[0])), "float32[2] {1, 2}");
    EXPECT_EQ(ParseNpy(members[1]).ToDoubles(), std::vector<double>(many.size(), 3));
    EXPECT_ERROR(ListZip(archive.substr(0, archive.size() - 1)), kInvalidInput, "truncated");
  }
}

TEST(Zip, RefusesDamageAndBombs) {
  EXPECT_ERROR(ListZip(NpyVector({1})), kInvalidInput, "not a zip archive");
  const std::string sound = ZipFile({{"a", NpyVector({1})}});
  const size_t entry = sound.find("PK\1\2");
  const auto changed = [&](size_t at, char byte) {
    return std::string(sound).replace(at, 1, 1, byte);
  };
  EXPECT_ERROR(ParseNpy(ListZip(changed(entry - 1, 0)).at(0)), kInvalidInput, "its CRC is wrong");
  EXPECT_ERROR(ListZip(changed(entry + 8, 1)), kInvalidInput, "a is encrypted");
  EXPECT_ERROR(ListZip(changed(entry + 10, 12)), kInvalidInput, "but has method 12");
  EXPECT_ERROR(ListZip(changed(entry + 27, 1)), kInvalidInput, "cannot hold");

  // Many entries for the same megabyte of zeros.
  std::string bomb = ZipFile({{"a", std::string(1 << 20, '\0')}}, {.deflated = true});
  const size_t first = bomb.rfind("PK\1\2");
  const std::string one = bomb.substr(first, bomb.rfind("PK\5\6") - first);
  for (int i = 0; i < 1024; ++i) bomb.insert(first, one);
  bomb.replace(bomb.size() - 10, 4, BytesOf<uint32_t>({static_cast<uint32_t>(1025 * one.size())}));
  EXPECT_ERROR(ListZip(bomb), kInvalidInput, "it unpacks to more than 1073741824 bytes");
}

}  // namespace
}  // namespace assay
