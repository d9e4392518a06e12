#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace weft {

constexpr int kMaxThreads = 256;

/// How many cores this process may use, given its CPU affinity and its control group's quota.
int usable_cores();

/// A thread pool that runs rounds of short tasks. A round may last only microseconds, so between
/// rounds the threads spin for a while before they sleep.
///
/// Each thread starts with the same range of tasks in every round, so those tasks' memory stays in
/// its core's cache. A thread that finishes its range steals tasks from the others. A round
/// therefore never waits for a thread that the system has not scheduled.
class ThreadPool {
 public:
  /// The count includes the caller's thread. If the system refuses to start some threads, the other
  /// threads do their work.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const;

  /// Calls `work(task)` for each task from 0 to `tasks` - 1. Task 0 runs on the caller's thread. If
  /// tasks throw, this waits for all tasks to end and rethrows the exception of the lowest-numbered
  /// task.
  void run(std::size_t tasks, const std::function<void(std::size_t)>& work);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft
