#pragma once

#include <vector>

#include <weft/sim/timer.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>
#include <weft/switch/watchdog.hpp>

namespace weft {

/// The watchdogs of all of a switch's output queues, and their timers.
class QueueWatchdogs {
 public:
  /// The configuration, the shell and the manager must outlive this object.
  QueueWatchdogs(const WatchdogConfig& config, SwitchShell& shell, TrafficManager& manager)
      : config_(config),
        shell_(shell),
        manager_(manager),
        lanes_(shell.link().qos.lanes),
        watchdogs_(shell.port_count() * static_cast<std::size_t>(lanes_)),
        timers_(shell.port_count()) {}

  /// True if packets that arrive by this port and lane are to be dropped.
  bool blocks_ingress(PortId id, Lane lane) {
    return config_.drops_ingress && watchdog(id, lane).is_tripped();
  }
  /// Discards the packets that have waited too long at a port. Call it whenever the port's queues
  /// or pauses change.
  [[gnu::noinline]] void run(PortId egress, Picoseconds now);
  void note_sent(PortId egress, Lane lane, Picoseconds now) {
    watchdog(egress, lane).note_sent();
    run(egress, now);
  }
  void on_timer(PortId egress, Picoseconds now) { timers_[egress].ring(now); }

 private:
  Watchdog& watchdog(PortId id, Lane lane) { return watchdogs_[id * lanes_ + lane]; }

  const WatchdogConfig& config_;
  SwitchShell& shell_;
  TrafficManager& manager_;
  int lanes_;
  std::vector<Watchdog> watchdogs_;
  std::vector<Timer> timers_;  ///< by port
};

}  // namespace weft
