#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/base/message.hpp>
#include <weft/base/number_format.hpp>

namespace weft {

/// The aggregation trees that a job has been given, and the limits that hold on all of them.
///
/// A message that names a tree is a host's operand. Each member must post the same sizes in the
/// same order, and each then receives the result in place of its own message.
struct TreeGrant {
  std::vector<TreeId> trees{};  ///< one for each group asked for; none if the job is refused
  std::string refusal{};
  std::int64_t operations = 0;  ///< that a member may have outstanding
  Bytes low_latency_bytes = 0;
  bool streams = true;  ///< otherwise no message may exceed `low_latency_bytes`
};

/// A job gets all of its trees or none, so that two jobs never wait for each other.
struct TreeRequest {
  std::vector<std::vector<HostId>> groups;
  Reduction reduction;
  std::optional<Priority> priority;
  bool waits;  ///< for other jobs to end, if they have the room that it needs

  std::function<void(const TreeGrant&)> on_answer;
  /// The trees are gone, and the messages that were in them will never finish.
  std::function<void(const std::string& cause)> on_failure;
};

}  // namespace weft
