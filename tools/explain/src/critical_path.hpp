#pragma once

#include <map>
#include <memory>

#include <weft/explain/leg.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {

/// The chain of messages that decided when a job ended. Whatever the job does, it does because it
/// has heard of a message, at once or after a wait of its own. That message is the cause of all
/// that it then posts. So this needs to know nothing of the job's algorithm.
class CriticalPath {
 public:
  struct Link;
  /// A chain lives only as long as something that it has caused.
  using Cause = std::shared_ptr<Link>;

  explicit CriticalPath(const Servers& servers) : servers_(servers) {}

  /// That of whatever the job does now.
  const Cause& cause() const { return cause_; }
  void resume(Cause cause) { cause_ = std::move(cause); }

  void on_flow_started(const Flow& flow);
  /// Only one that goes by NVLink counts, since any other becomes a flow.
  void on_post(const Message& message, Picoseconds now);
  void on_news(const Message& message, Milestone milestone, Picoseconds now);
  void on_end(Picoseconds now);

  /// Unset unless the job has ended.
  std::optional<Picoseconds> end_ps() const { return end_ps_; }
  /// In order.
  std::vector<Leg> legs() const;

 private:
  struct Posted {
    Cause cause;
    Leg leg;
    std::uint8_t awaited;  ///< a bit for each Milestone
  };
  using Key =
      std::tuple<HostId, HostId, std::uint64_t, std::uint32_t, Bytes, NvlinkLeg, Picoseconds>;

  static Key key_of(const Message& message);

  Servers servers_;
  Cause cause_;
  std::multimap<Key, Posted> posted_;
  Cause last_cause_;
  std::optional<Picoseconds> end_ps_;
};

}  // namespace weft
