// Public: the host of the work that a thread is doing, and the routing of glog's records to it.
// For programs only: a plugin gets its host as an argument.
#ifndef ASSAY_HOST_BINDING_H_
#define ASSAY_HOST_BINDING_H_

#include <memory>

#include "assay/host/host.h"

namespace assay {

// The innermost one bound to this thread, or else one that does nothing.
Host& CurrentHost();

// Binds a host to this thread, and to each TBB worker while it is in this thread's arena.
// glog's records from those threads go to the host, whichever library they come from.
class ScopedHost {
 public:
  // Tasks of one arena must not bind each other's threads, since one may end before the other.
  enum Reach { kArena, kThisThread };

  explicit ScopedHost(Host& host, Reach reach = kArena);
  ScopedHost(const ScopedHost&) = delete;
  ScopedHost& operator=(const ScopedHost&) = delete;
  ~ScopedHost();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay

#endif  // ASSAY_HOST_BINDING_H_
