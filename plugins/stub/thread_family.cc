// A thread has no other way to know its parent, so this defines pthread_create().
#include "assay/stub/thread_family.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <list>
#include <mutex>
#include <new>

#include "assay/stub/declarations.h"

namespace assay::internal {
namespace {

struct Loan {
  ApiStub* stub;
  int calls = 0;
  bool is_open = true;
};

struct Thread {
  std::shared_ptr<Thread> parent;
  // The innermost is last.
  std::list<Loan> loans;
};

// Threads may still make calls while statics are destroyed, so these never are.
struct Family {
  std::mutex mutex;
  std::condition_variable call_ended;
};

Family& TheFamily() {
  static Family& family = *new Family;
  return family;
}

// It is a plain pointer, since destructors of a thread's other variables may make calls too.
thread_local const std::shared_ptr<Thread>* this_thread = nullptr;

const std::shared_ptr<Thread>& ThisThread() {
  // Only the main thread, or one that a stubbed library started, has none yet.
  thread_local const auto own = std::make_shared<Thread>();
  return this_thread ? *this_thread : own;
}

struct Start {
  void* (*function)(void*);
  void* argument;
  std::shared_ptr<Thread> thread;

  ~Start() {
    if (this_thread == &thread) this_thread = nullptr;
  }
};

void* RunThread(void* pointer) {
  // It is the thread's first such variable, and so outlives those whose destructors make calls.
  thread_local const std::unique_ptr<Start> start(static_cast<Start*>(pointer));
  this_thread = &start->thread;
  return start->function(start->argument);
}

}  // namespace

std::shared_ptr<ApiStub> BorrowStubOfAncestor() {
  if (this_thread == nullptr) return nullptr;
  Family& family = TheFamily();
  const std::lock_guard lock(family.mutex);
  for (Thread* thread = (*this_thread)->parent.get(); thread != nullptr;
       thread = thread->parent.get()) {
    const auto loan =
        std::ranges::find(thread->loans.rbegin(), thread->loans.rend(), true, &Loan::is_open);
    if (loan == thread->loans.rend()) continue;
    ++loan->calls;
    return {loan->stub, [&family, &calls = loan->calls](ApiStub*) {
              const std::lock_guard ending(family.mutex);
              --calls;
              family.call_ended.notify_all();
            }};
  }
  return nullptr;
}

void LendToDescendants(ApiStub& stub) {
  const std::lock_guard lock(TheFamily().mutex);
  ThisThread()->loans.push_back({&stub});
}

void TakeBackFromDescendants(ApiStub& stub) {
  std::unique_lock lock(TheFamily().mutex);
  std::list<Loan>& loans = ThisThread()->loans;
  const auto loan = std::ranges::find(loans, &stub, &Loan::stub);
  if (loan == loans.end()) return;
  loan->is_open = false;
  TheFamily().call_ended.wait(lock, [&] { return loan->calls == 0; });
  loans.erase(loan);
}

}  // namespace assay::internal

// It is weak, so that a program may still stub this function itself.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((weak)) int pthread_create(pthread_t* id, const pthread_attr_t* attributes,
                                                    void* (*function)(void*),
                                                    void* argument) noexcept {
  using assay::internal::Start;
  using assay::internal::Thread;
  // A sanitizer that is linked into the program has its own under the first name.
  static const auto kReal = reinterpret_cast<decltype(&pthread_create)>([] {
    void* own = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create");
    return own ? own : dlsym(RTLD_NEXT, "pthread_create");
  }());
  // A library's own threads do their work in the course of other calls.
  if (assay::internal::IsInStubbedLibrary()) return kReal(id, attributes, function, argument);
  auto* start = new (std::nothrow)
      Start{function, argument, std::make_shared<Thread>(Thread{assay::internal::ThisThread()})};
  if (start == nullptr) return EAGAIN;
  const int error = kReal(id, attributes, assay::internal::RunThread, start);
  if (error != 0) delete start;
  return error;
}
