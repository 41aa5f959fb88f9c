#include "assay/engine/workers/worker_pool.h"

#include <algorithm>

namespace assay {

std::shared_ptr<JobHost> WorkerPool::Borrow(const Case* data) {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && hosts_.size() < size_)
    idle_.push_back(hosts_.emplace_back(make_host_()).get());
  returned_.wait(lock, [&] { return !idle_.empty(); });
  const auto holder = std::ranges::find_if(
      idle_, [&](const JobHost* host) { return data != nullptr && host->Holds(data); });
  JobHost* host = holder != idle_.end() ? *holder : idle_.back();
  std::erase(idle_, host);
  lock.unlock();
  return {host, [this](JobHost* borrowed) {
            const std::lock_guard returning(mutex_);
            idle_.push_back(borrowed);
            returned_.notify_one();
          }};
}

void WorkerPool::DismissIdleHosts() {
  const std::lock_guard lock(mutex_);
  for (JobHost* host : idle_) host->Dismiss();
}

}  // namespace assay
