// Random programs, on the simulator and on a brute-force model. The model has no clocks and no
// arithmetic on strides: it keeps a graph of all calls, and a list of the bytes that each touches.
#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <semaphore>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "assay/backends/ascend/simulator/tests/fixture.h"
#include "assay/base/random.h"
#include "assay/base/str_cat.h"

namespace assay::ascend {
namespace {

using ::testing::HasSubstr;

struct Touch {
  std::set<uintptr_t> bytes;
  bool writes = false;
};

Touch TouchRange(const void* address, size_t size, bool writes) {
  Touch touch = {.writes = writes};
  for (size_t i = 0; i < size; ++i) touch.bytes.insert(reinterpret_cast<uintptr_t>(address) + i);
  return touch;
}

bool ShareAByte(const Touch& a, const Touch& b) {
  return std::ranges::any_of(a.bytes, [&](uintptr_t byte) { return b.bytes.contains(byte); });
}

bool SpansMeet(const Touch& a, const Touch& b) {
  return *a.bytes.begin() <= *b.bytes.rbegin() && *b.bytes.begin() <= *a.bytes.rbegin();
}

// A view of at most `room` bytes, whose elements may lie far apart, or upon each other.
class RandomView {
 public:
  RandomView(Rng& rng, std::vector<int64_t> dims, int64_t width, int64_t room, bool writes)
      : dims_(std::move(dims)), width_(width), writes_(writes) {
    int64_t last = room;
    while (last >= room / width) {
      strides_.clear();
      last = 0;
      for (const int64_t size : dims_) {
        strides_.push_back(rng.Int(writes ? 1 : 0, rng.Int(1, room / width / 2)));
        last += (size - 1) * strides_.back();
      }
    }
    offset_ = rng.Int(0, room / width - 1 - last);
  }

  aclTensor* Describe(void* address) const {
    const aclDataType type = width_ == 1 ? ACL_INT8 : width_ == 2 ? ACL_INT16 : ACL_INT32;
    return aclCreateTensor(dims_.data(), dims_.size(), type, strides_.data(), offset_,
                           ACL_FORMAT_ND, nullptr, 0, address);
  }

  Touch At(const void* address) const {
    std::vector<int64_t> elements = {offset_};
    for (size_t axis = 0; axis < dims_.size(); ++axis) {
      for (const int64_t first : std::vector(elements)) {
        for (int64_t i = 1; i < dims_[axis]; ++i) elements.push_back(first + i * strides_[axis]);
      }
    }
    Touch touch = {.writes = writes_};
    for (const int64_t element : elements) {
      touch.bytes.merge(
          TouchRange(static_cast<const char*>(address) + element * width_, width_, writes_).bytes);
    }
    return touch;
  }

 private:
  std::vector<int64_t> dims_;
  std::vector<int64_t> strides_;
  int64_t offset_ = 0;
  int64_t width_;
  bool writes_;
};

constexpr size_t kWorkspaceBytes = 2048;

// Queues a copy between two random views. Returns what it touches: `from`, `to` and any workspace.
std::vector<Touch> CopyRandomView(Rng& rng, void* from, void* to, int64_t room, int64_t longest,
                                  void* workspace, aclrtStream stream) {
  std::vector<int64_t> dims(rng.Int(0, 3));
  for (int64_t& size : dims) size = rng.Int(1, longest);
  const int64_t width = int64_t{1} << rng.Int(0, 2);
  const RandomView source(rng, dims, width, room, /*writes=*/false);
  const RandomView target(rng, dims, width, room, /*writes=*/true);
  aclTensor* in = source.Describe(from);
  aclTensor* out = target.Describe(to);
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  EXPECT_OK(aclnnInplaceCopyGetWorkspaceSize(out, in, &bytes, &executor));
  EXPECT_OK(aclnnInplaceCopy(workspace, bytes, executor, stream));
  for (aclTensor* tensor : {in, out}) EXPECT_OK(aclDestroyTensor(tensor));
  std::vector<Touch> touches = {source.At(from), target.At(to)};
  if (bytes > 0) touches.push_back(TouchRange(workspace, bytes, /*writes=*/true));
  return touches;
}

class RaceModel {
 public:
  // A stream or a host thread.
  struct Line {
    std::string name;
    bool is_stream = false;
    int last = kNothing;
    int tasks = 0;
  };
  static constexpr int kNothing = -1;

  // Adds a call to the line, after its last one and after those others.
  void Add(Line& line, std::vector<int> after, const std::string& call = "",
           std::vector<Touch> touches = {}) {
    after.push_back(line.last);
    line.last = static_cast<int>(nodes_.size());
    const std::string task =
        line.is_stream && !call.empty() ? StrCat("task ", ++line.tasks, " of ") : "";
    nodes_.push_back({&line, StrCat(call, " (", task, line.name), after, std::move(touches)});
  }

  // How a report should name the calls that the newest races with: the last of each line.
  std::vector<std::string> RivalsOfNewest() {
    std::set<int> earlier;
    for (std::vector<int> open = nodes_.back().after; !open.empty();) {
      const int node = open.back();
      open.pop_back();
      if (node == kNothing || !earlier.insert(node).second) continue;
      open.insert(open.end(), nodes_[node].after.begin(), nodes_[node].after.end());
    }
    std::map<const Line*, std::string> last;
    for (int i = 0; i + 1 < std::ssize(nodes_); ++i) {
      if (!Conflict(nodes_[i], nodes_.back())) continue;
      if (!earlier.contains(i)) last[nodes_[i].line] = nodes_[i].label;
      if (earlier.contains(i) && nodes_[i].line != nodes_.back().line) ++ordered_conflicts_;
    }
    std::vector<std::string> rivals;
    for (const auto& [line, label] : last) rivals.push_back(label);
    return rivals;
  }

  const std::string& newest_label() const { return nodes_.back().label; }
  // Between two lines.
  int ordered_conflicts() const { return ordered_conflicts_; }

 private:
  struct Node {
    const Line* line;
    std::string label;
    std::vector<int> after;
    std::vector<Touch> touches;
  };

  static bool Conflict(const Node& a, const Node& b) {
    for (const Touch& x : a.touches) {
      for (const Touch& y : b.touches) {
        if ((x.writes || y.writes) && SpansMeet(x, y) && ShareAByte(x, y)) return true;
      }
    }
    return false;
  }

  std::vector<Node> nodes_;
  int ordered_conflicts_ = 0;
};

// A thread that does one call at a time, while the test waits.
class Caller {
 public:
  ~Caller() { Do(nullptr); }

  void Do(std::function<void()> call) {
    call_ = std::move(call);
    given_.release();
    finished_.acquire();
  }

 private:
  std::function<void()> call_;
  std::binary_semaphore given_{0};
  std::binary_semaphore finished_{0};
  std::jthread thread_{[this] {
    for (bool more = true; more; finished_.release()) {
      given_.acquire();
      more = call_ != nullptr;
      if (more) call_();
    }
  }};
};

// Makes random calls on two contexts, and tells the model of each.
class RandomProgram {
 public:
  RandomProgram(uint64_t seed, AssaySimScope* scope, bool separate_threads)
      : rng_(seed), scope_(scope), separate_threads_(separate_threads) {
    for (aclrtContext& context : contexts_) {
      EXPECT_OK(aclrtCreateContext(&context, 0));
      queues_.push_back({context, nullptr, NewLine("the default stream", /*is_stream=*/true)});
      CreateStream(queues_.emplace_back(Queue{context}));
    }
    queues_.resize(rng_.Int(2, std::ssize(queues_)), {});
    for (Event& event : events_) EXPECT_OK(aclrtCreateEventExWithFlag(&event.handle, 0));
    for (void*& block : blocks_) EXPECT_OK(aclrtMalloc(&block, kBlockBytes, kPolicy));
    for (void*& block : workspaces_) EXPECT_OK(aclrtMalloc(&block, kWorkspaceBytes, kPolicy));
    for (int i = 0; i < (separate_threads ? kThreads : 1); ++i) {
      hosts_.push_back(NewLine(separate_threads ? "host thread" : "the host", /*is_stream=*/false));
    }
    if (separate_threads) assaySimSeparateThreads(scope);
  }

  // The statuses say nothing here, since races are still pending.
  ~RandomProgram() {
    aclrtSynchronizeDevice();
    for (const Event& event : events_) aclrtDestroyEvent(event.handle);
    for (void* block : blocks_) aclrtFree(block);
    for (void* block : workspaces_) aclrtFree(block);
    for (const auto& [stream, context] : streams_) {
      aclrtSetCurrentContext(context);
      aclrtDestroyStream(stream);
    }
    for (aclrtContext context : contexts_) aclrtDestroyContext(context);
    assaySimClearMisuse(scope_);
  }

  static constexpr int kThreads = 3;

  // Call it on the thread of that number.
  void Step(int thread) {
    assaySimEnterScope(scope_);
    RaceModel::Line& host = *hosts_[separate_threads_ ? thread : 0];
    Queue& queue = Pick(queues_);
    EXPECT_OK(aclrtSetCurrentContext(queue.context));
    const int64_t choice = rng_.Int(0, 99);
    if (choice < 35) return QueueAccess(host, queue);
    if (choice < 47) return AccessFromHost(host);
    if (choice < 80) return UseEvent(host, queue);
    if (choice < 90) return WaitForStream(host, queue);
    return TellOtherThreads(host);
  }

  RaceModel& model() { return model_; }

 private:
  static constexpr auto kPolicy = ACL_MEM_MALLOC_HUGE_FIRST;
  static constexpr int64_t kBlockBytes = 64;

  struct Queue {
    aclrtContext context = nullptr;
    aclrtStream stream = nullptr;
    RaceModel::Line* line = nullptr;
  };
  struct Event {
    aclrtEvent handle = nullptr;
    int recorded = RaceModel::kNothing;
  };

  template <typename Items>
  auto Pick(Items& items) -> decltype(items[0]) {
    return items[rng_.Int(0, std::ssize(items) - 1)];
  }

  RaceModel::Line* NewLine(const std::string& name, bool is_stream) {
    return &lines_.emplace_back(RaceModel::Line{name, is_stream});
  }

  void CreateStream(Queue& queue) {
    EXPECT_OK(aclrtCreateStream(&queue.stream));
    streams_[queue.stream] = queue.context;
    queue.line = NewLine(StrCat("stream ", ++streams_made_[queue.context]), /*is_stream=*/true);
  }

  void QueueAccess(RaceModel::Line& host, const Queue& queue) {
    const int64_t first = rng_.Int(0, 2);
    void* from = blocks_[first];
    void* to = blocks_[(first + rng_.Int(1, 2)) % 3];
    const int64_t kind = rng_.Int(0, 9);
    if (kind < 5) {
      return model_.Add(
          *queue.line, {host.last}, "aclnnInplaceCopy",
          CopyRandomView(rng_, from, to, kBlockBytes, 3, Pick(workspaces_), queue.stream));
    }
    const int64_t size = rng_.Int(1, 24);
    from = static_cast<char*>(from) + rng_.Int(0, kBlockBytes - size);
    to = static_cast<char*>(to) + rng_.Int(0, kBlockBytes - size);
    if (kind < 7) {
      EXPECT_OK(aclrtMemsetAsync(to, size, 0, size, queue.stream));
      return model_.Add(*queue.line, {host.last}, "aclrtMemsetAsync", {TouchRange(to, size, true)});
    }
    if (kind < 9) {
      EXPECT_OK(aclrtMemcpyAsync(to, size, from, size, ACL_MEMCPY_DEFAULT, queue.stream));
      return model_.Add(*queue.line, {host.last}, "aclrtMemcpyAsync",
                        {TouchRange(from, size, false), TouchRange(to, size, true)});
    }
    // A copy to ordinary host memory returns only when it is done.
    EXPECT_OK(aclrtMemcpyAsync(host_bytes_, size, from, size, ACL_MEMCPY_DEFAULT, queue.stream));
    const int before = host.last;
    model_.Add(*queue.line, {before}, "aclrtMemcpyAsync", {TouchRange(from, size, false)});
    host.last = queue.line->last;
  }

  void AccessFromHost(RaceModel::Line& host) {
    void*& block = Pick(blocks_);
    const int64_t size = rng_.Int(1, 24);
    void* address = static_cast<char*>(block) + rng_.Int(0, kBlockBytes - size);
    switch (rng_.Int(0, 4)) {
      case 0:
        aclrtMemset(address, size, 0, size);
        return model_.Add(host, {}, "aclrtMemset", {TouchRange(address, size, true)});
      case 1:
        aclrtMemcpy(address, size, host_bytes_, size, ACL_MEMCPY_HOST_TO_DEVICE);
        return model_.Add(host, {}, "aclrtMemcpy", {TouchRange(address, size, true)});
      case 2:
        aclrtFree(block);
        model_.Add(host, {}, "aclrtFree", {TouchRange(block, kBlockBytes, true)});
        EXPECT_OK(aclrtMalloc(&block, kBlockBytes, kPolicy));
        return;
      default:
        aclrtMemcpy(host_bytes_, size, address, size, ACL_MEMCPY_DEVICE_TO_HOST);
        return model_.Add(host, {}, "aclrtMemcpy", {TouchRange(address, size, false)});
    }
  }

  // A wait or a query that gives an earlier race's status has still found the work done.
  void UseEvent(RaceModel::Line& host, const Queue& queue) {
    Event& event = Pick(events_);
    const int64_t kind = rng_.Int(0, 9);
    if (kind < 4) {
      EXPECT_OK(aclrtRecordEvent(event.handle, queue.stream));
      model_.Add(*queue.line, {host.last});
      event.recorded = queue.line->last;
    } else if (kind < 8) {
      EXPECT_OK(aclrtStreamWaitEvent(queue.stream, event.handle));
      model_.Add(*queue.line, {host.last, event.recorded});
    } else if (kind < 9) {
      aclrtSynchronizeEvent(event.handle);
      model_.Add(host, {event.recorded});
    } else {
      auto status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
      bool done = false;
      for (int64_t polls = rng_.Int(1, 4); polls > 0 && !done; --polls) {
        done = aclrtQueryEventStatus(event.handle, &status) != ACL_SUCCESS ||
               status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
      }
      model_.Add(host, {done ? event.recorded : RaceModel::kNothing});
    }
  }

  void WaitForStream(RaceModel::Line& host, Queue& queue) {
    std::vector<int> awaited = {queue.line->last};
    const int64_t kind = rng_.Int(0, 9);
    if (kind < 4) {
      auto status = ACL_STREAM_STATUS_NOT_READY;
      bool done = false;
      for (int64_t polls = rng_.Int(1, 4); polls > 0 && !done; --polls) {
        done = aclrtStreamQuery(queue.stream, &status) != ACL_SUCCESS ||
               status == ACL_STREAM_STATUS_COMPLETE;
      }
      if (!done) awaited.clear();
    } else if (kind < 5) {
      aclrtSynchronizeDevice();
      for (const Queue& each : queues_) awaited.push_back(each.line->last);
    } else if (kind < 7 && queue.stream != nullptr) {
      aclrtDestroyStream(queue.stream);
      streams_.erase(queue.stream);
      CreateStream(queue);
    } else {
      aclrtSynchronizeStream(queue.stream);
    }
    model_.Add(host, awaited);
  }

  void TellOtherThreads(RaceModel::Line& host) {
    std::vector<int>& key = Pick(keys_);
    if (rng_.Int(0, 1) == 0) {
      assaySimHappensBefore(&key);
      model_.Add(host, {});
      key.push_back(host.last);
    } else {
      assaySimHappensAfter(&key);
      model_.Add(host, key);
    }
  }

  Rng rng_;
  AssaySimScope* scope_;
  bool separate_threads_;
  RaceModel model_;
  std::deque<RaceModel::Line> lines_;
  std::vector<RaceModel::Line*> hosts_;
  aclrtContext contexts_[2] = {};
  std::map<aclrtContext, int> streams_made_;
  std::map<aclrtStream, aclrtContext> streams_;
  std::vector<Queue> queues_;
  Event events_[2];
  void* blocks_[3] = {};
  void* workspaces_[4] = {};
  std::vector<int> keys_[2];
  char host_bytes_[kBlockBytes] = {};
};

class RacesAgainstAModel : public Simulator {
 protected:
  // The reports of races so far, which it clears. A free can also lead to a use after free.
  std::string TakeRaces() {
    std::string races;
    std::istringstream lines(assaySimListMisuse(scope_));
    for (std::string line; std::getline(lines, line);) {
      if (line.find(": use after free: ") == std::string::npos) races += line;
    }
    assaySimClearMisuse(scope_);
    return races;
  }

  void CompareOnRandomPrograms(bool separate_threads) {
    Caller callers[RandomProgram::kThreads];
    int races = 0;
    int ordered_conflicts = 0;
    for (uint64_t seed = 1; seed <= 250 && !HasFailure(); ++seed) {
      AssaySimScope* scope = assaySimOpenScope();
      {
        RandomProgram program(seed, scope, separate_threads);
        Rng turns(DeriveSeed(seed, "threads"));
        for (int step = 0, thread = 0; step < 60 && !HasFailure(); ++step) {
          SCOPED_TRACE(StrCat("seed ", seed, ", step ", step));
          if (turns.Int(0, 3) == 0)
            thread = static_cast<int>(turns.Int(0, std::ssize(callers) - 1));
          callers[thread].Do([&] { program.Step(thread); });
          races += CompareNewestCall(program.model());
        }
        ordered_conflicts += program.model().ordered_conflicts();
      }
      assaySimCloseScope(scope);
    }
    // The programs must be rich in both answers.
    EXPECT_GT(races, 1000);
    EXPECT_GT(ordered_conflicts, 1000);
  }

 private:
  int CompareNewestCall(RaceModel& model) {
    const std::string report = TakeRaces();
    const std::vector<std::string> rivals = model.RivalsOfNewest();
    size_t clauses = 0;
    for (size_t at = 0; (at = report.find("Missing: ", at)) != std::string::npos; ++at) ++clauses;
    EXPECT_EQ(clauses, rivals.size()) << report << testing::PrintToString(rivals);
    if (rivals.empty()) {
      EXPECT_EQ(report, "");
    } else {
      EXPECT_THAT(report, HasSubstr(": race: " + model.newest_label()));
    }
    for (const std::string& rival : rivals) EXPECT_THAT(report, HasSubstr(", and " + rival));
    return static_cast<int>(rivals.size());
  }
};

TEST_F(RacesAgainstAModel, WithTheHostsThreadsInOneOrder) { CompareOnRandomPrograms(false); }

TEST_F(RacesAgainstAModel, WithSeparateThreads) { CompareOnRandomPrograms(true); }

TEST_F(RacesAgainstAModel, TwoStridedViewsRaceOnlyIfTheyShareAByte) {
  constexpr int64_t kRoom = 1024;
  void* shared = Allocate(kRoom);
  void* own[] = {Allocate(kRoom), Allocate(kRoom)};
  void* workspaces[] = {Allocate(kWorkspaceBytes), Allocate(kWorkspaceBytes)};
  Rng rng(1);
  int overlapping = 0;
  int interleaved = 0;
  for (int round = 0; round < 2000; ++round) {
    const Touch written = CopyRandomView(rng, own[0], shared, kRoom, 6, workspaces[0], stream_)[1];
    const Touch read = CopyRandomView(rng, shared, own[1], kRoom, 6, workspaces[1], nullptr)[0];
    const bool races = ShareAByte(written, read);
    ASSERT_EQ(aclrtSynchronizeDevice(), races ? ACL_ERROR_FAILURE : ACL_SUCCESS) << round;
    ASSERT_EQ(TakeRaces().empty(), !races) << round;
    overlapping += races;
    interleaved += !races && SpansMeet(written, read);
  }
  EXPECT_GT(overlapping, 200);
  EXPECT_GT(interleaved, 200);
}

}  // namespace
}  // namespace assay::ascend
