#pragma once

#include <cstdint>
#include <functional>

#include <weft/base/message.hpp>

namespace weft {

/// What a run does for one host program.
class HostRuntime {
 public:
  virtual Picoseconds now() const = 0;
  /// Posts a message now. Its source must be the program's own host.
  virtual void start(Message message) = 0;
  /// Even for now, the call is made only once the present one has returned.
  virtual void at(Picoseconds time, std::function<void()> call) = 0;

  /// Tells the same source's program on another host, with no packet. The latency may not be less
  /// than `min_signal_latency_ps`, which is that of the fabric's shortest link.
  virtual void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) = 0;
  virtual Picoseconds min_signal_latency_ps() const = 0;

  /// Has `call` made at the end of an instant, on the kernel's thread, with all hosts at rest. So
  /// it may use the source's `Runtime`, the state of any program, and any program's `at`. The
  /// latency may be less than `min_signal_latency_ps` only while the source `needs_unison`.
  virtual void meet(Picoseconds latency_ps, std::function<void()> call) = 0;

 protected:
  ~HostRuntime() = default;
};

/// A source's part on one host. While the run goes on it touches only its own state, so it may be
/// in any partition. Its source may use that state in a meeting, and for its report. The runtime is
/// the same in each call, and lasts for the whole run.
class HostProgram {
 public:
  explicit HostProgram(HostId host) : host_(host) {}
  virtual ~HostProgram() = default;

  HostId host() const { return host_; }

  /// Called once, before time zero.
  virtual void attach(HostRuntime& /*runtime*/) {}
  /// Called at its source's `start`.
  virtual void begin(HostRuntime& runtime) = 0;
  /// A message from this host has gone out to its last packet.
  virtual void on_sent(HostRuntime& /*runtime*/, const Message& /*message*/) {}
  /// A message from this host has completed or failed.
  virtual void on_finished(HostRuntime& /*runtime*/, const Message& /*message*/,
                           bool /*completed*/) {}
  /// A message that `tells_receiver` has landed on this host. Any payload may be a copy of the
  /// sender's.
  virtual void on_received(HostRuntime& /*runtime*/, const Message& /*message*/) {}
  virtual void on_signal(HostRuntime& /*runtime*/, HostId /*sender*/, std::uint64_t /*word*/) {}

 private:
  HostId host_;
};

}  // namespace weft
