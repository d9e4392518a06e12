#pragma once

#include <vector>

#include <weft/base/random.hpp>
#include <weft/link/device.hpp>
#include <weft/tester/stream.hpp>

namespace weft {

/// A tester that has one port for each port of a switch. It sends frames with no transport, accepts
/// every frame that arrives, obeys flow control, and adds no delay of its own.
class TesterPorts final : public Device {
 public:
  struct Config {
    Priority priority;
    /// If true, latency runs from a frame's last bit into the switch. If false, it runs from the
    /// first bit. Either way it ends at the first bit out.
    bool times_from_tail;
    Picoseconds switch_cycle_ps;
  };

  TesterPorts(const sc_core::sc_module_name& name, const DeviceContext& context,
              const std::vector<PortConfig>& ports, const Config& config);

  /// Starts a stream. The previous stream must have left the switch.
  void start(const TestStream& stream, Picoseconds now);
  void stop_sending();
  bool is_sending() const;
  bool was_held_back() const { return held_at_.has_value(); }
  /// Returns the result. Call it once the stream has left the switch.
  StreamResult finish();

 private:
  /// A port's part of the stream.
  struct Sender {
    std::vector<PortId> destinations{};  ///< used in turn; empty if the port is idle
    std::int64_t frames = 0;
    std::int64_t sent = 0;
    std::size_t place_in_mix = 0;
    double byte_ps = 0;  ///< the time per byte at the stream's load
    double due_ps = 0;
    std::vector<bool> has_arrived{};
    /// The minimum latency in the second eighth of the stream, and in the last eighth.
    Picoseconds early_ps = kNever;
    Picoseconds late_ps = kNever;
  };

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void assign_destinations();
  void transmit(PortId id, Picoseconds now);
  void receive(Slot slot, Picoseconds now);
  bool builds_backlog(const Sender& sender) const;

  Config config_;
  Lane lane_;
  Random random_;
  TestStream stream_;
  std::vector<Sender> senders_;
  /// The fewest frames that a port had sent when flow control held it back.
  std::optional<std::int64_t> held_at_;
  std::vector<Picoseconds> latencies_ps_;
};

}  // namespace weft
