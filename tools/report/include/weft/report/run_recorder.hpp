#pragma once

#include <map>
#include <vector>

#include <weft/harness/probe.hpp>
#include <weft/traces/detail/sampler.hpp>

namespace weft {

/// Gathers, in bounded memory, what a run's report shows beyond its Result.
class RunRecorder final : public Probe {
 public:
  /// The testbench must not run after this is gone.
  explicit RunRecorder(Testbench& bench);

  Picoseconds look(Picoseconds now) override;

  /// A few hundred, from the first flow's start to the end of the traffic.
  const std::vector<Sample>& samples() const { return samples_; }

  const std::map<std::uint16_t, Distribution>& slowdown_by_source() const { return by_source_; }
  /// Each holds the flows of up to its key's bytes, and of more than a quarter of that.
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
