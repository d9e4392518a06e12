#pragma once

#include <string>
#include <vector>

#include <weft/explain/leg.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// What is to be explained: a flow, or else a job.
struct Subject {
  std::optional<FlowId> flow{};
  std::int64_t flows_compared = 0;  ///< if it was chosen as the slowest

  // Of a job.
  SourceId group = 0;
  Picoseconds end_ps = 0;
  std::vector<Leg> legs{};

  /// To pass it from one process to another.
  std::string to_text() const;
  static Subject from_text(const std::string& text);
};

/// Runs a plan to find the flow that loses the most time, of all or of one traffic. If that is part
/// of a job that ends, the subject is the job. Throws InputError if there is neither.
Subject find_subject(RunPlan plan, std::optional<SourceId> group);

}  // namespace weft
