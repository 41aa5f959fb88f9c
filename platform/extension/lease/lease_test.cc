#include "assay/lease/lease.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

// A forked process that does something, and then stays until it is killed.
class Child {
 public:
  explicit Child(const std::function<void()>& action) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    const Descriptor reader(ends[0]);
    char done = 0;
    pid_ = fork();
    if (pid_ == 0) {
      action();
      if (write(ends[1], &done, 1) == 1) pause();
      _exit(1);
    }
    close(ends[1]);
    EXPECT_EQ(read(reader.get(), &done, 1), 1);
  }
  ~Child() {
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

class LeaseTest : public ::testing::Test {
 protected:
  LeaseRequest For(std::vector<Device> devices, std::string backend = "npu") const {
    return {.backend = std::move(backend), .devices = std::move(devices), .folder = folder.path()};
  }

  static bool IsFree(LeaseRequest request) {
    request.before_waiting = [] { throw Unavailable("busy"); };
    try {
      const DeviceLease lease(request);
      return true;
    } catch (const Error& error) {
      EXPECT_STREQ(error.what(), "busy");
      return false;
    }
  }

  TemporaryFolder folder;
};

TEST_F(LeaseTest, SpreadsOverTheChosenDevicesUntilTheyAreFull) {
  LeaseRequest request = For({{"a", 2}, {"b", 2}, {"c", 2}});
  request.chosen = {0, 2};
  std::deque<DeviceLease> leases;
  std::array<int, 3> held{};
  const auto take = [&] { ++held.at(leases.emplace_back(request).device()); };
  take();
  take();
  EXPECT_THAT(held, ElementsAre(1, 0, 1));
  take();
  take();
  EXPECT_THAT(held, ElementsAre(2, 0, 2));
  EXPECT_FALSE(IsFree(request));
  const int freed = leases.front().device();
  leases.pop_front();
  EXPECT_EQ(DeviceLease(request).device(), freed);
}

TEST_F(LeaseTest, AProcessStaysWithItsDeviceWhileThatIsFree) {
  const LeaseRequest request = For({{"a", 1}, {"b", 1}, {"c", 1}});
  auto holder = std::make_unique<DeviceLease>(request);
  const int second = DeviceLease(request).device();
  EXPECT_NE(second, holder->device());
  holder.reset();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(DeviceLease(request).device(), second);
}

TEST_F(LeaseTest, DevicesWithoutALimitAreSharedEvenlyAndNeverFull) {
  const LeaseRequest request = For({{"a", 0}, {"b", 0}});
  std::deque<DeviceLease> leases;
  int on_b = 0;
  for (int i = 0; i < 200; ++i) on_b += leases.emplace_back(request).device();
  EXPECT_EQ(on_b, 100);
  EXPECT_TRUE(IsFree({.backend = "cpu", .devices = {{"cpu"}}, .folder = "/no/such/folder"}));
}

TEST_F(LeaseTest, GoesByBackendAndDeviceName) {
  const DeviceLease lease(For({{"npu:0", 1}}));
  EXPECT_FALSE(IsFree(For({{"npu:0", 1}})));
  EXPECT_TRUE(IsFree(For({{"npu/0", 1}})));
  EXPECT_TRUE(IsFree(For({{"npu:0", 1}}, "other")));
  LeaseRequest respelled = For({{"npu:0", 1}});
  respelled.folder += "/.";
  EXPECT_FALSE(IsFree(respelled));
}

TEST_F(LeaseTest, ThreadsNeverOverfillADevice) {
  const LeaseRequest request = For({{"a", 1}, {"b", 2}});
  std::array<std::atomic<int>, 2> held{};
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 20; ++round) {
        const DeviceLease lease(request);
        EXPECT_LE(++held.at(lease.device()), request.devices[lease.device()].capacity);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        --held.at(lease.device());
      }
    });
  }
}

TEST_F(LeaseTest, WaitsForAnotherProcessUntilThatDies) {
  LeaseRequest request = For({{"a", 1}});
  auto holder = std::make_unique<Child>([&] { new DeviceLease(request); });
  EXPECT_FALSE(IsFree(request));
  int waits = 0;
  request.before_waiting = [&] {
    ++waits;
    holder.reset();
  };
  const DeviceLease lease(request);
  EXPECT_EQ(waits, 1);
}

TEST_F(LeaseTest, AFailedAttemptLeavesTheProcessItsLease) {
  const LeaseRequest request = For({{"a", 1}});
  const DeviceLease lease(request);
  EXPECT_FALSE(IsFree(request));
  EXPECT_EXIT(_exit(IsFree(request) ? 1 : 0), ::testing::ExitedWithCode(0), "");
}

TEST_F(LeaseTest, IsNotInherited) {
  const LeaseRequest request = For({{"a", 1}});
  auto lease = std::make_unique<DeviceLease>(request);
  const Child child([] {});
  lease.reset();
  EXPECT_TRUE(IsFree(request));
}

TEST_F(LeaseTest, ANewcomerDoesNotOvertakeOneWhoWaits) {
  const LeaseRequest request = For({{"a", 1}});
  auto holder = std::make_unique<DeviceLease>(request);
  LeaseRequest patient = request;
  patient.before_waiting = [&] {
    holder.reset();
    EXPECT_FALSE(IsFree(request));
  };
  const DeviceLease lease(patient);
  EXPECT_EQ(holder, nullptr);
}

TEST_F(LeaseTest, EveryUserCanOpenItsFile) {
  const mode_t earlier = umask(077);
  const DeviceLease lease(For({{"a", 1}}));
  umask(earlier);
  struct stat status{};
  ASSERT_EQ(stat((folder / "assay-lease.npu.a").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0666);
}

TEST_F(LeaseTest, RefusesWhatItCannotServe) {
  EXPECT_ERROR(DeviceLease{For({})}, kUnavailable, "the backend npu has no device");
  LeaseRequest request = For({{"a", 1}});
  request.folder = folder / "no/such";
  EXPECT_ERROR(DeviceLease{request}, kUnavailable, "ASSAY_LEASE_DIR can name another folder");
  request.chosen = {1};
  EXPECT_ERROR(DeviceLease{request}, kInvalidInput, "has no device 1");
}

TEST(ChooseDevices, TakesIndicesAndNames) {
  const std::vector<Device> devices = {{"a", 1}, {"b", 1}, {"c", 1}};
  EXPECT_THAT(ChooseDevices("", devices), ElementsAre(0, 1, 2));
  EXPECT_THAT(ChooseDevices("c,0,2", devices), ElementsAre(0, 2));
  EXPECT_THAT(ChooseDevices("5", {{"cpu"}}), ElementsAre(0));
  for (const char* list : {"3", "-1", "d", "0,"})
    EXPECT_ERROR(ChooseDevices(list, devices), kInvalidInput, "numbered from 0: a, b, c");
}

}  // namespace
}  // namespace assay
