#pragma once

#include <weft/explain/losses.hpp>
#include <weft/explain/subject.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {

/// Where the time of a flow or a job went. The losses add up to `time_ps - best_ps`.
struct Explanation {
  /// The output ports of one path, and how many of the flow's data packets took that path.
  struct Route {
    std::vector<PortRef> ports;
    std::int64_t packets = 0;
  };

  Subject subject;  ///< with what each leg lost
  Picoseconds time_ps = 0;
  Picoseconds best_ps = 0;
  Losses losses{};
  /// Waiting time that was subtracted from the losses, because the flow would spend that time even
  /// at its best.
  Picoseconds overlap_ps = 0;

  // The rest are set only if the subject is a flow.
  std::optional<Flow> flow{};
  Bytes delivered_bytes = 0;
  std::int64_t packets = 0;  ///< including retransmissions
  std::int64_t repeats = 0;
  std::int64_t marks = 0;
  std::vector<Route> routes{};  ///< the most used first
};

/// Runs the testbench, which must have one partition, until the subject's flows have ended. Returns
/// nothing if `carry_on` stops the run. Throws InputError.
std::optional<Explanation> explain(Testbench& bench, Subject subject,
                                   const std::function<bool()>& carry_on);

}  // namespace weft
