#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// Gives each flow an identity, from the seed, its traffic's name and its two hosts. One that
/// shares a queue pair has that connection's. Any other is told from its like as each member below
/// says.
class FlowIdentities {
 public:
  explicit FlowIdentities(std::uint64_t seed) : seed_(seed) {}

  /// In the order of their numbers.
  void add_source(const std::string& name, Picoseconds start_ps);

  /// For a message whose start was planned: by that time, counted from its source's own start. Such
  /// messages must come in order of start.
  FlowIdentity of_planned(const Message& message);
  /// For one that answers something, and so starts at a time that the fabric decides: by how many
  /// answers its source has made on its host.
  FlowIdentity of_answer(const Message& message);
  /// Either of those, for a message that shares its queue pair.
  FlowIdentity of_connection(const Message& message) const;

 private:
  struct Origin {
    std::uint64_t salt;
    Picoseconds start_ps;
  };

  std::uint64_t seed_;
  std::vector<Origin> sources_;
  Picoseconds last_start_ps_ = 0;
  std::map<FlowIdentity, std::uint64_t> twins_;               ///< planned for that same instant
  std::unordered_map<std::uint64_t, std::uint64_t> answers_;  ///< by source and host
};

}  // namespace weft
