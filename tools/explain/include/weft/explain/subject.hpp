#pragma once

#include <string>
#include <vector>

#include <weft/explain/leg.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// What is to be explained: a flow, or else a job.
struct Subject {
  std::optional<FlowId> flow{};
  std::int64_t flows_compared = 0;  ///< set if the flow was chosen as the slowest of this many

  // These are set only for a job.
  SourceId group = 0;
  Picoseconds end_ps = 0;
  std::vector<Leg> legs{};

  /// Serializes the subject, to pass it from the child process to its parent.
  std::string to_text() const;
  static Subject from_text(const std::string& text);
};

/// Runs a plan to find the flow that loses the most time, among all flows or those of the source
/// `group`. If that flow belongs to a job that ends, the subject is the job. Throws InputError if
/// there is no flow or job to explain.
Subject find_subject(RunPlan plan, std::optional<SourceId> group);

}  // namespace weft
