#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// Gives each flow an identity, from which its entropy and so its path are drawn. The identity
/// comes from the seed, the name of the flow's traffic and its two hosts. A flow that shares a
/// queue pair has the identity of that connection. Other flows between the same hosts are told
/// apart as the functions below describe.
class FlowIdentities {
 public:
  explicit FlowIdentities(std::uint64_t seed) : seed_(seed) {}

  /// Sources must be added in the order of their numbers.
  void add_source(const std::string& name, Picoseconds start_ps);

  /// For a message whose start was planned. Such messages are told apart by their start, counted
  /// from the start of their source. They must be given in order of start.
  FlowIdentity of_planned(const Message& message);
  /// For a message that answers something, so that the fabric decides when it starts. Such messages
  /// are told apart by how many answers their source has made on their host.
  FlowIdentity of_answer(const Message& message);
  /// For a message that shares its queue pair, whether it was planned or is an answer.
  FlowIdentity of_connection(const Message& message) const;

 private:
  struct Origin {
    std::uint64_t salt;
    Picoseconds start_ps;
  };

  std::uint64_t seed_;
  std::vector<Origin> sources_;
  Picoseconds last_start_ps_ = 0;
  /// How many messages with each identity are planned for `last_start_ps_`.
  std::map<FlowIdentity, std::uint64_t> twins_;
  std::unordered_map<std::uint64_t, std::uint64_t> answers_;  ///< by source and host
};

}  // namespace weft
