#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <sched.h>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/base/thread_pool.hpp>
#include <weft/base/units.hpp>

namespace weft {
namespace {

/// A sleeping thread takes tens of microseconds to wake, and would miss whole rounds.
constexpr std::chrono::microseconds kSpinBeforeSleep(500);
/// After this many spins, a waiting thread yields its core to any thread that needs it.
constexpr int kSpinsBeforeYield = 2000;

void spin(int& spins) {
  if (++spins > kSpinsBeforeYield) return std::this_thread::yield();
  asm volatile("" ::: "memory");
}

/// The tasks that one thread has still to start. That thread takes tasks from the front, and other
/// threads steal from the back.
class alignas(kCacheLineBytes) TaskRange {
 public:
  void fill(std::uint64_t first, std::uint64_t end) { bounds_ = first << 32 | end; }
  bool empty() const { return is_empty(bounds_); }

  bool take(bool from_front, std::size_t& task) {
    for (std::uint64_t seen = bounds_; !is_empty(seen);) {
      if (!bounds_.compare_exchange_weak(seen, from_front ? seen + kOneAtFront : seen - 1))
        continue;
      task = from_front ? seen >> 32 : seen % kOneAtFront - 1;
      return true;
    }
    return false;
  }

 private:
  static constexpr std::uint64_t kOneAtFront = std::uint64_t{1} << 32;
  static bool is_empty(std::uint64_t bounds) { return bounds >> 32 >= bounds % kOneAtFront; }

  std::atomic<std::uint64_t> bounds_{0};
};

}  // namespace

int usable_cores() {
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::thread::hardware_concurrency();
  std::int64_t quota_us = 0;
  std::int64_t period_us = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota_us >> period_us && period_us > 0)
    cores = std::min(cores, quota_us / period_us);
  return static_cast<int>(std::clamp<std::int64_t>(cores, 1, kMaxThreads));
}

class ThreadPool::Impl {
 public:
  explicit Impl(int threads) : ranges_(static_cast<std::size_t>(threads)) {
    workers_.reserve(ranges_.size());
    try {
      for (std::size_t own = 1; own < ranges_.size(); ++own)
        workers_.emplace_back([this, own] { run_worker(own); });
    } catch (const std::system_error&) {  // the other threads steal the missing threads' tasks
    }
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    is_stopping_ = true;
    wake_sleepers();
    for (std::thread& worker : workers_) worker.join();
  }

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  void run(std::size_t tasks, const std::function<void(std::size_t)>& work) {
    work_ = &work;
    unfinished_ = tasks - 1;
    const auto start_of = [&](std::size_t own) {
      return std::max<std::size_t>(1, tasks * own / ranges_.size());
    };
    for (std::size_t own = ranges_.size(); own-- > 0;)
      ranges_[own].fill(start_of(own), start_of(own + 1));
    if (sleepers_ > 0) wake_sleepers();
    run_task(0);
    drain_ranges(0);
    for (int spins = 0; unfinished_ != 0;) spin(spins);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void run_worker(std::size_t own) {
    while (!is_stopping_) {
      drain_ranges(own);
      wait_for_tasks(ranges_[own]);
    }
  }

  void wait_for_tasks(const TaskRange& own) {
    const auto has_work = [&] { return is_stopping_ || !own.empty(); };
    const auto since = std::chrono::steady_clock::now();
    for (int spins = 0; !has_work(); spin(spins)) {
      if (spins < kSpinsBeforeYield || std::chrono::steady_clock::now() - since < kSpinBeforeSleep)
        continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      has_work_.wait(lock, has_work);
      --sleepers_;
      return;
    }
  }

  void wake_sleepers() {
    const std::lock_guard lock(mutex_);
    has_work_.notify_all();
  }

  void drain_ranges(std::size_t own) {
    std::size_t finished = 0;
    for (std::size_t step = 0, task = 0; step < ranges_.size(); ++step) {
      for (TaskRange& range = ranges_[(own + step) % ranges_.size()]; range.take(step == 0, task);
           ++finished)
        run_task(task);
    }
    if (finished > 0) unfinished_ -= finished;
  }

  void run_task(std::size_t task) {
    try {
      (*work_)(task);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (error_ && failed_task_ < task) return;
      error_ = std::current_exception();
      failed_task_ = task;
    }
  }

  std::vector<TaskRange> ranges_;  ///< by thread
  const std::function<void(std::size_t)>* work_ = nullptr;
  std::atomic<bool> is_stopping_{false};
  std::atomic<int> sleepers_{0};
  alignas(kCacheLineBytes) std::atomic<std::size_t> unfinished_{0};
  alignas(kCacheLineBytes) std::mutex mutex_;
  std::condition_variable has_work_;
  std::exception_ptr error_;
  std::size_t failed_task_ = 0;
  std::vector<std::thread> workers_;
};

ThreadPool::ThreadPool(int threads) : impl_(std::make_unique<Impl>(std::max(1, threads))) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::threads() const { return impl_->threads(); }

void ThreadPool::run(std::size_t tasks, const std::function<void(std::size_t)>& work) {
  if (tasks > 0) impl_->run(tasks, work);
}

}  // namespace weft
