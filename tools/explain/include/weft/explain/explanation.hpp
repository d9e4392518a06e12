#pragma once

#include <weft/explain/losses.hpp>
#include <weft/explain/subject.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {

/// Where a subject's time went. The losses come to `time_ps - best_ps`.
struct Explanation {
  /// The ports that a flow's data left by, and how many of its packets went that way.
  struct Route {
    std::vector<PortRef> ports;
    std::int64_t packets = 0;
  };

  Subject subject;  ///< with what each leg lost
  Picoseconds time_ps = 0;
  Picoseconds best_ps = 0;
  Losses losses{};
  /// Waits that were taken off the losses, because the best flow spends that time too.
  Picoseconds overlap_ps = 0;

  // Of a flow.
  std::optional<Flow> flow{};
  Bytes delivered_bytes = 0;
  std::int64_t packets = 0;  ///< with its repeats
  std::int64_t repeats = 0;
  std::int64_t marks = 0;
  std::vector<Route> routes{};  ///< the most used first
};

/// Runs a bench that has one partition, for as long as the subject needs. Unset if `carry_on` ends
/// that. Throws InputError.
std::optional<Explanation> explain(Testbench& bench, Subject subject,
                                   const std::function<bool()>& carry_on);

}  // namespace weft
