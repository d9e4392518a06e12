#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace weft {

constexpr int kMaxThreads = 256;

/// How many cores this process may use, by its affinity and by its control group's quota.
int usable_cores();

/// Threads that share out rounds of short tasks. A round may last only microseconds, so they spin
/// for a while between rounds, and only then sleep.
///
/// Each thread has the same run of tasks in every round, whose memory is then in its core's cache,
/// and takes over from the others once that is done. So nobody waits for a thread that has no core.
class Crew {
 public:
  /// The caller's thread is one of them. If the system refuses some, the others do their work.
  explicit Crew(int threads);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  int threads() const;

  /// Calls `work(task)` for each task below `tasks`, and task 0 on this thread. Once all have
  /// ended, it throws what the lowest has thrown.
  void run(std::size_t tasks, const std::function<void(std::size_t)>& work);

 private:
  class Shift;
  std::unique_ptr<Shift> shift_;
};

}  // namespace weft
