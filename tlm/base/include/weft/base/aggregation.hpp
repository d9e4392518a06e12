#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/base/message.hpp>
#include <weft/base/number_format.hpp>

namespace weft {

/// The aggregation trees that a job has been granted, and the limits that apply to all of them. An
/// aggregation tree reduces the hosts' data inside the switches.
///
/// A message that names a tree is one host's operand. Every member of the tree must post the same
/// sizes in the same order. Each member then receives the result in place of its own message.
struct TreeGrant {
  std::vector<TreeId> trees{};  ///< one per group in the request; empty if the job is refused
  std::string refusal{};        ///< why the job is refused
  std::int64_t operations = 0;  ///< the maximum that a member may have outstanding
  Bytes low_latency_bytes = 0;
  bool streams = true;  ///< if false, no message may exceed `low_latency_bytes`
};

/// A job's request for aggregation trees, one per group of hosts. A job gets all of its trees or
/// none, so that two jobs never wait for each other.
struct TreeRequest {
  std::vector<std::vector<HostId>> groups;
  Reduction reduction;
  std::optional<Priority> priority;
  /// If other jobs hold the resources that this job needs, wait for those jobs to end.
  bool waits;

  /// Called when the request is granted or refused.
  std::function<void(const TreeGrant&)> on_answer;
  /// Called if the trees are lost. The messages that were in the trees will never finish.
  std::function<void(const std::string& cause)> on_failure;
};

}  // namespace weft
