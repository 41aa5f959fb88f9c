#include "assay/engine/workers/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "assay/cases/case_data.h"

namespace assay {
namespace {

struct FakeHost : JobHost {
  void AskForCatalog(const CatalogRequest& /*request*/) override {}
  Catalog AwaitCatalog() override { return {}; }
  void Run(CaseJob job, JobClient& /*client*/) override { held = job.in_memory.get(); }
  bool Holds(const Case* data) const override { return held == data; }

  const Case* held = nullptr;
  std::atomic<int> users = 0;
};

struct NoClient : JobClient {
  void Deliver(DetailedResult /*result*/) override {}
  bool ShouldContinue() override { return true; }
};

TEST(WorkerPool, PrefersTheHostThatHoldsTheCaseAndThenTheLatest) {
  WorkerPool pool(3, std::make_unique<FakeHost>);
  const auto data = std::make_shared<const Case>(Case{Graph()});
  std::shared_ptr<JobHost> holder = pool.Borrow();
  std::shared_ptr<JobHost> latest = pool.Borrow();
  const std::vector<JobHost*> hosts = {holder.get(), latest.get()};
  NoClient client;
  holder->Run({.in_memory = data}, client);
  holder.reset();
  latest.reset();
  EXPECT_EQ(pool.Borrow().get(), hosts[1]);
  EXPECT_EQ(pool.Borrow(data.get()).get(), hosts[0]);
}

TEST(WorkerPool, LendsEachHostToOneThreadAndMakesNoMoreThanItsSize) {
  int made = 0;
  WorkerPool pool(2, [&] {
    ++made;
    return std::make_unique<FakeHost>();
  });
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 200; ++i) {
        const auto host = std::static_pointer_cast<FakeHost>(pool.Borrow());
        EXPECT_EQ(++host->users, 1);
        std::this_thread::yield();
        --host->users;
      }
    });
  }
  threads.clear();
  EXPECT_LE(made, 2);
}

}  // namespace
}  // namespace assay
