#pragma once

#include <optional>
#include <string>

#include <weft/link/flow_control.hpp>
#include <weft/link/link_retry.hpp>
#include <weft/link/preemption.hpp>
#include <weft/link/replay_config.hpp>
#include <weft/link/tx_scheduler.hpp>

namespace weft {

/// The blocks that both ports of a link use: flow control, transmit scheduler, retry and
/// pre-emption. They are chosen per link, independently of the wire format.
struct LinkLayer {
  std::string flow_control_name;
  Backpressure backpressure = Backpressure::kNone;
  FlowControlScheme flow_control;
  std::string scheduler_name;
  TxSchedulerScheme scheduler;
  bool is_work_conserving = true;
  LinkRetryScheme retry;
  bool is_thread_safe = false;           ///< true if all of the blocks are thread-safe
  std::optional<ReplayConfig> replay{};  ///< set if the retry is Weft's own
  PreemptionScheme preemption{};

  /// Reads the choices from the settings. Throws InputError.
  static LinkLayer from(const Settings& settings);
};

}  // namespace weft
