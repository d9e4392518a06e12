#pragma once

#include <map>
#include <vector>

#include <weft/harness/probe.hpp>
#include <weft/traces/detail/sampler.hpp>

namespace weft {

/// Gathers the data that a run's report shows in addition to its Result, in bounded memory.
class RunRecorder final : public Probe {
 public:
  /// The testbench must not run after this object is destroyed.
  explicit RunRecorder(Testbench& bench);

  Picoseconds look(Picoseconds now) override;

  /// A few hundred samples, from the first flow's start to the end of the traffic.
  const std::vector<Sample>& samples() const { return samples_; }

  const std::map<std::uint16_t, Distribution>& slowdown_by_source() const { return by_source_; }
  /// Each entry covers the flows whose size is at most its key, and more than a quarter of its key.
  const std::map<Bytes, Distribution>& slowdown_by_size() const { return by_size_; }

 private:
  void thin_samples();

  Testbench& bench_;
  Sampler sampler_;
  std::vector<Sample> samples_;
  Picoseconds interval_ps_;
  std::map<std::uint16_t, Distribution> by_source_;
  std::map<Bytes, Distribution> by_size_;
};

}  // namespace weft
