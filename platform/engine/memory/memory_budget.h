// Shares the machine's memory among jobs, so that large ones wait for each other.
#ifndef ASSAY_ENGINE_MEMORY_MEMORY_BUDGET_H_
#define ASSAY_ENGINE_MEMORY_MEMORY_BUDGET_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace assay {

// Returns the bytes that the system and each cgroup around this process can still give. Page cache
// counts as free. The result is UINT64_MAX if nothing says. /proc and /sys are read below `root`.
uint64_t AvailableMemory(const std::string& root = "");

// Any thread may use a budget. It must outlive its reservations.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t bytes);
  ~MemoryBudget();

  // Holds the memory of one job until it is destroyed. A thread must not wait for one reservation
  // while it holds another.
  class Reservation {
   public:
    explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation();

    // Waits until the job can hold `bytes` in all. Jobs are served in the order of their first
    // request, and one that does not fit goes on when no other holder is running. Returns false,
    // with the reservation as it was, if `should_continue` says no. That is asked every 50 ms.
    bool RaiseTo(uint64_t bytes, const std::function<bool()>& should_continue);

   private:
    MemoryBudget& budget_;
    uint64_t held_ = 0;
    uint64_t ticket_ = 0;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_MEMORY_MEMORY_BUDGET_H_
