// A GoogleTest program without the kit, and with its own main(). FAULT says how it misbehaves, and
// each test adds its process's number to the file "pids".
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <tuple>
#include <vector>

namespace {

bool Has(const std::string& fault) {
  const char* faults = std::getenv("FAULT");
  return faults != nullptr &&
         (" " + std::string(faults) + " ").find(" " + fault + " ") != std::string::npos;
}

bool is_damaged = false;
bool has_leaked = false;
std::string own_argument;

class Many : public ::testing::TestWithParam<int> {
 protected:
  static void SetUpTestSuite() {
    std::puts("probe npu0: Failure");
    ASSERT_FALSE(Has("set-up"));
    if (Has("set-up-crash")) std::abort();
  }
  static void TearDownTestSuite() { ASSERT_FALSE(Has("tear-down")); }
};

TEST_P(Many, Runs) {
  std::ofstream("pids", std::ios::app) << getpid() << '\n';
  is_damaged |= GetParam() == 3 && Has("damage");
  has_leaked |= GetParam() == 3 && Has("leak");
  if (GetParam() != 20) return;
  std::printf("about to misbehave\n");
  std::fflush(stdout);
  if (Has("crash")) std::raise(SIGKILL);
  if (Has("exit")) _exit(0);
  if (Has("child") && fork() == 0) {
    std::ofstream("child") << getpid();
    pause();
  }
  if (Has("hang")) pause();
  if (Has("memory")) {
    const std::vector<char> block(300 << 20, 1);
    pause();
  }
  if (Has("mute")) std::ignore = std::freopen("/dev/null", "w", stdout);
  if (Has("second-time")) {
    static int runs = 0;
    EXPECT_EQ(++runs, 1);
  }
  if (Has("flaky")) {
    EXPECT_FALSE(std::filesystem::create_directory("tried"));
  }
  EXPECT_FALSE(Has("fail")) << "as asked";
  EXPECT_FALSE(is_damaged);
}
INSTANTIATE_TEST_SUITE_P(N, Many, ::testing::Range(0, 100));

TEST(Other, Skips) { GTEST_SKIP() << "no device"; }
TEST(Other, DISABLED_Fails) { FAIL(); }
TEST(Other, GetsItsArgument) { EXPECT_EQ(own_argument, Has("argument") ? "--own=a,b" : ""); }
TEST(OtherDeathTest, Dies) { EXPECT_DEATH(std::abort(), ""); }

class Device : public ::testing::Environment {
  void SetUp() override {
    ASSERT_FALSE(Has("environment"));
    if (Has("no-device")) GTEST_SKIP();
  }
};

}  // namespace

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  if (argc > 1) own_argument = argv[1];
  ::testing::AddGlobalTestEnvironment(new Device);
  ::testing::TestEventListeners& listeners = ::testing::UnitTest::GetInstance()->listeners();
  if (Has("quiet")) delete listeners.Release(listeners.default_result_printer());
  if (Has("colour")) GTEST_FLAG_SET(color, "yes");
  if (Has("second-time")) GTEST_FLAG_SET(repeat, 2);
  const int status = RUN_ALL_TESTS() * (Has("own-status") ? 2 : 1);
  if (!has_leaked) return status;
  if (!Has("sanitizer")) return 23;
  std::fputs("SUMMARY: AddressSanitizer: 8 byte(s) leaked in 1 allocation(s).\n", stderr);
  return 1;
}
