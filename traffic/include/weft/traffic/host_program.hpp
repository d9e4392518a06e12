#pragma once

#include <cstdint>
#include <functional>

#include <weft/base/message.hpp>

namespace weft {

/// The services that a run gives to one host program.
class HostRuntime {
 public:
  virtual Picoseconds now() const = 0;
  /// Posts a message now. Its source must be the program's own host.
  virtual void start(Message message) = 0;
  /// Calls `call` at `time`. Even if that time is now, it is called only after the present call has
  /// returned.
  virtual void at(Picoseconds time, std::function<void()> call) = 0;

  /// Sends a word to the same source's program on another host, without a packet. The latency must
  /// be at least `min_signal_latency_ps`.
  virtual void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) = 0;
  /// The latency of the fabric's shortest link.
  virtual Picoseconds min_signal_latency_ps() const = 0;

  /// Calls `call` in a meeting: at the end of an instant, on the kernel's thread, with all hosts at
  /// rest. So `call` may use the source's `Runtime`, the state of any program, and any program's
  /// `at`. The latency may be less than `min_signal_latency_ps` only while the source's
  /// `needs_unison` is true.
  virtual void meet(Picoseconds latency_ps, std::function<void()> call) = 0;

 protected:
  ~HostRuntime() = default;
};

/// The part of a traffic source that runs on one host.
///
/// During the run a program touches only its own state, so it may be in any partition. Its source
/// may use that state in a meeting, and for its report. Every call gets the same runtime, which
/// lasts for the whole run.
class HostProgram {
 public:
  explicit HostProgram(HostId host) : host_(host) {}
  virtual ~HostProgram() = default;

  HostId host() const { return host_; }

  /// Called once, before time zero.
  virtual void attach(HostRuntime& /*runtime*/) {}
  /// Called at the `start` of the program's source.
  virtual void begin(HostRuntime& runtime) = 0;
  /// The last packet of a message from this host has been sent.
  virtual void on_sent(HostRuntime& /*runtime*/, const Message& /*message*/) {}
  /// A message from this host has completed or failed.
  virtual void on_finished(HostRuntime& /*runtime*/, const Message& /*message*/,
                           bool /*completed*/) {}
  /// A message that has `tells_receiver` set has arrived in this host's memory. Its payload, if
  /// any, may be a copy of the sender's.
  virtual void on_received(HostRuntime& /*runtime*/, const Message& /*message*/) {}
  /// Another host's program has called `HostRuntime::signal` for this host.
  virtual void on_signal(HostRuntime& /*runtime*/, HostId /*sender*/, std::uint64_t /*word*/) {}

 private:
  HostId host_;
};

}  // namespace weft
