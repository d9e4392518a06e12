#pragma once

#include <optional>
#include <vector>

#include <weft/base/clock.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Settings;

struct PipelineConfig {
  Hertz clock = 1'000'000'000;
  bool cut_through = false;
  std::optional<Bytes> width_bytes{};  ///< a cycle, for each port and direction
  std::optional<double> packets_per_cycle{};
  Cycles parse_cycles = 0;
  Cycles admit_cycles = 0;
  Cycles route_cycles = 0;
  Cycles arbitrate_cycles = 0;
  Cycles egress_cycles = 0;

  static PipelineConfig from(const Settings& settings);

  /// From the edge at which a packet is taken in to the edge at which it may be sent.
  Cycles forwarding_cycles() const {
    return parse_cycles + admit_cycles + route_cycles + arbitrate_cycles;
  }

  /// From that same edge to the buffer's request for a pause.
  Cycles admission_cycles() const { return parse_cycles + admit_cycles; }
};

/// The timing of a switch's clocked stages. Lookups share one pipeline of limited packet rate, and
/// each port writes and reads its packets through a datapath of limited width.
class Pipeline {
 public:
  Pipeline(const PipelineConfig& config, const std::vector<BitsPerSecond>& port_rates);

  /// When the switch starts on an arriving packet: at its header's end, or at its tail. In a
  /// running switch, the port that the packet comes to works this out.
  Picoseconds intake_time(PortId ingress, Bytes frame_bytes, Picoseconds head_ps,
                          Picoseconds tail_ps) const {
    return config_.cut_through ? head_ps + header_time(frame_bytes, ports_[ingress].rate) : tail_ps;
  }

  /// Books a lookup and the ingress datapath for a packet taken in `now`, and returns when it may
  /// be sent. One port's packets come out in order, on different edges.
  Picoseconds pass(PortId ingress, PortId egress, Bytes frame_bytes, Picoseconds head_ps,
                   Picoseconds tail_ps, Picoseconds now) {
    return adds_no_delay_ ? now : book(ingress, egress, frame_bytes, head_ps, tail_ps, now);
  }

  /// Books the egress datapath for a packet that is sent `now`.
  void read(PortId egress, Bytes frame_bytes, Picoseconds now) {
    if (config_.width_bytes) book_read(egress, frame_bytes, now);
  }
  Picoseconds read_free_at(PortId egress) const {
    return config_.width_bytes ? ports_[egress].read_free_ps : 0;
  }

  /// When a pause or resume that the buffer decides on `now` reaches the port.
  Picoseconds pause_request_time(Picoseconds now) const {
    return clock_.time_of(clock_.edge_at_or_after(now) + config_.admission_cycles());
  }

  /// The least time from a packet's head arriving to its being sent; `wire_ps` is its time on the
  /// ingress link.
  Picoseconds min_delay(PortId ingress, PortId egress, Bytes frame_bytes,
                        Picoseconds wire_ps) const;

  void set_rate(PortId port, BitsPerSecond rate) { ports_[port].rate = rate; }

  void prefetch_ports(std::size_t first, std::size_t count) const {
    if (!adds_no_delay_) prefetch_all(&ports_[first], count);
  }

  Picoseconds latency_ps() const { return latency_ps_; }

  /// The longest that a packet can keep the lookup pipeline or a datapath to itself.
  Picoseconds longest_service(Bytes frame_bytes) const;

  Picoseconds lookup_busy_ps() const;
  /// Of the busier direction.
  Picoseconds datapath_busy_ps(PortId port) const;

 private:
  static constexpr int kFractionBits = 16;

  struct alignas(kCacheLineBytes) Datapath {
    BitsPerSecond rate = 0;
    Cycles write_free = 0;
    Cycles last_ready = -1;
    Picoseconds read_free_ps = 0;
    Cycles cycles_written = 0;
    Cycles cycles_read = 0;
  };

  /// A faster egress would run out of bits, so such packets are stored whole.
  bool cuts_through(PortId ingress, PortId egress) const {
    return config_.cut_through && ports_[egress].rate <= ports_[ingress].rate;
  }

  Cycles beats(Bytes frame_bytes) const {
    return config_.width_bytes ? divide_up(frame_bytes, *config_.width_bytes) : 0;
  }

  [[gnu::noinline]] Picoseconds book(PortId ingress, PortId egress, Bytes frame_bytes,
                                     Picoseconds head_ps, Picoseconds tail_ps, Picoseconds now);
  void book_read(PortId egress, Bytes frame_bytes, Picoseconds now);
  Cycles book_lookup(Cycles arrival);

  bool adds_no_delay_;
  PipelineConfig config_;
  Clock clock_;
  Picoseconds latency_ps_;
  std::vector<Datapath> ports_;
  std::int64_t lookup_interval_;  ///< in fixed-point cycles; 0 if unlimited
  Cycles lookup_free_ = 0;
  std::int64_t lookup_free_fraction_ = 0;
  std::int64_t lookups_ = 0;
};

}  // namespace weft
