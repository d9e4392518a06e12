#include <atomic>
#include <thread>

#include <weft/base/thread_pool.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(ThreadPool, DoesEachTaskOnceInEachRoundAndTheFirstOnTheCallersThread) {
  for (const int threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (std::size_t round = 0; round < 2000; ++round) {
      std::vector<int> times_done(round % 20);
      std::thread::id of_first = std::this_thread::get_id();
      pool.run(times_done.size(), [&](std::size_t task) {
        ++times_done[task];
        if (task == 0) of_first = std::this_thread::get_id();
      });
      ASSERT_THAT(times_done, testing::Each(1));
      ASSERT_EQ(of_first, std::this_thread::get_id());
    }
  }
}

/// Neither task can end until the other has begun, so the sleeping helper thread must be woken.
TEST(ThreadPool, WakesAHelperAndRunsTasksSideBySide) {
  ThreadPool pool(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::atomic<int> begun = 0;
  pool.run(2, [&](std::size_t /*task*/) {
    for (++begun; begun < 2;) std::this_thread::yield();
  });
  EXPECT_EQ(begun, 2);
}

TEST(ThreadPool, FinishesTheRoundAndThrowsTheLowestTasksError) {
  ThreadPool pool(3);
  std::atomic<int> done = 0;
  const auto work = [&](std::size_t task) {
    ++done;
    if (task % 4 == 3) throw std::runtime_error(std::to_string(task));
  };
  EXPECT_EQ(error_of([&] { pool.run(12, work); }), "3");
  EXPECT_EQ(done, 12);
  EXPECT_EQ(error_of([&] { pool.run(3, work); }), "");
}

}  // namespace weft
