// Measures the time and memory that this process has used.

#include <chrono>
#include <sys/resource.h>

#include <weft/harness/result_json.hpp>

namespace weft {
namespace {

const auto kProgramStart = std::chrono::steady_clock::now();

}  // namespace

HostUsage HostUsage::measure() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto microseconds = [](const timeval& time) {
    return time.tv_sec * 1'000'000 + time.tv_usec;
  };
  return {ratio(microseconds(usage.ru_utime) + microseconds(usage.ru_stime), 1'000'000),
          usage.ru_maxrss * 1024,
          std::chrono::duration<double>(std::chrono::steady_clock::now() - kProgramStart).count()};
}

HostUsage HostUsage::measure(const Partitions& partitions) {
  HostUsage usage = measure();
  usage.parallel_seconds = partitions.parallel_time().count();
  usage.threads = partitions.threads();
  return usage;
}

}  // namespace weft
