#pragma once

#include <optional>
#include <vector>

#include <weft/base/clock.hpp>
#include <weft/base/measurements.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/base/scheme.hpp>
#include <weft/switch/rate_limiter.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Settings;
class Switch;

/// The number of one of a switch's pipelines. Each pipeline serves some consecutive ports.
using PipelineId = std::uint16_t;

/// The clock, stage latencies and rate limits of a switch's pipelines.
struct PipelineConfig {
  Hertz clock = 1'000'000'000;
  bool cut_through = false;
  std::optional<Bytes> width_bytes{};         ///< per cycle, port and direction
  std::optional<double> packets_per_cycle{};  ///< per ingress pipeline
  Cycles parse_cycles = 0;
  Cycles admit_cycles = 0;
  Cycles route_cycles = 0;
  Cycles arbitrate_cycles = 0;
  Cycles egress_cycles = 0;
  Cycles min_read_cycles = 0;  ///< the minimum between two packets of one output

  std::optional<double> egress_packets_per_cycle{};
  /// The number of ports per pipeline. If it is unset, `count` pipelines divide the switch's
  /// capacity between them.
  std::optional<std::int64_t> ports{};
  std::int64_t count = 1;
  std::optional<BitsPerSecond> capacity{};
  /// The size of each port's lookup queue. If it is unset, a packet takes its buffer memory first,
  /// and waits there for its lookup.
  std::optional<Bytes> fifo_bytes{};
  std::optional<Bytes> fifo_headroom_bytes{};  ///< unset: computed for each port

  static PipelineConfig from(const Settings& settings);

  /// Returns the pipeline of each port. The numbers rise from 0, without gaps.
  std::vector<PipelineId> pipelines_of(const std::vector<BitsPerSecond>& port_rates) const;

  /// Returns the cycles from the edge at which a packet is taken in to the edge at which it may be
  /// sent.
  Cycles forwarding_cycles() const {
    return parse_cycles + admit_cycles + route_cycles + arbitrate_cycles;
  }

  /// Returns the cycles from the edge at which a packet is taken in to the buffer's pause request.
  Cycles admission_cycles() const { return parse_cycles + admit_cycles; }
  Picoseconds latency_ps() const { return Clock(clock).min_duration(forwarding_cycles()); }
  /// True if a packet may cut through between ports of these rates. A faster egress would run out
  /// of bits to send, so a packet for it is stored whole.
  bool cuts_through(BitsPerSecond ingress_rate, BitsPerSecond egress_rate) const {
    return cut_through && egress_rate <= ingress_rate;
  }
  /// Returns how much of a packet's time on its ingress link must pass before the switch can start
  /// to send it.
  Picoseconds intake_delay(BitsPerSecond ingress_rate, BitsPerSecond egress_rate, Bytes frame_bytes,
                           Picoseconds wire_ps) const {
    return cuts_through(ingress_rate, egress_rate) ? header_time(frame_bytes, ingress_rate)
                                                   : wire_ps;
  }

  /// Adds the timing of a block through which every packet passes. The block's latency adds to
  /// `stage`, and its interval limits the packet rate.
  void add_block(Cycles PipelineConfig::*stage, const BlockTiming& timing);
};

/// Computes the timing of a switch's clocked stages. Several ports share an ingress and an egress
/// pipeline, each with a limited packet rate. Each port writes and reads its packets through a
/// datapath of limited width.
class Pipeline {
 public:
  Pipeline(const PipelineConfig& config, const std::vector<BitsPerSecond>& port_rates);

  /// Returns when the switch takes in an arriving packet: at the end of its header under
  /// cut-through, and otherwise at its tail. In a running switch, the receiving port computes this
  /// time itself.
  Picoseconds intake_time(PortId ingress, Bytes frame_bytes, Picoseconds head_ps,
                          Picoseconds tail_ps) const {
    return config_.cut_through ? head_ps + header_time(frame_bytes, ports_[ingress].rate) : tail_ps;
  }

  /// Schedules a packet that is taken in `now` on the ingress datapath, and returns when the packet
  /// may be sent. It also schedules the lookup, unless the switch has lookup queues. The packets of
  /// one port come out in order, on different clock edges.
  Picoseconds pass(PortId ingress, PortId egress, Bytes frame_bytes, Picoseconds head_ps,
                   Picoseconds tail_ps, Picoseconds now) {
    return adds_no_delay_ ? now
                          : schedule_pass(ingress, egress, frame_bytes, head_ps, tail_ps, now);
  }

  /// Schedules a packet that is sent `now` on the egress pipeline and datapath.
  void read(PortId egress, Bytes frame_bytes, Picoseconds now) {
    if (limits_reads_) schedule_read(egress, frame_bytes, now);
  }
  /// Returns the earliest time at which an output may start its next packet.
  Picoseconds read_free_at(PortId egress) const {
    return limits_reads_ ? ports_[egress].read_free_ps : 0;
  }

  /// Keeps an output from starting another packet before `time`.
  void hold_reads(PortId egress, Picoseconds time) {
    limits_reads_ = true;
    ports_[egress].read_free_ps = std::max(ports_[egress].read_free_ps, time);
  }

  /// Lets no further packet through an ingress pipeline before `time`. A busy block calls this.
  void stall(PipelineId pipeline, Picoseconds time);

  std::size_t count() const { return stages_.size(); }
  PipelineId pipeline_of(PortId port) const { return ports_[port].pipeline; }
  PacketRateLimiter& lookups(PipelineId pipeline) { return stages_[pipeline].lookups; }
  /// Returns when all the pipelines and outputs will have finished the work that they have begun.
  Picoseconds busy_until_ps() const;

  /// Returns when a pause or a resume that the buffer decides on `now` reaches the port.
  Picoseconds pause_request_time(Picoseconds now) const {
    return clock_.time_of(clock_.edge_at_or_after(now) + config_.admission_cycles());
  }

  /// Returns the minimum time from the arrival of a packet's head until the packet is sent.
  /// `wire_ps` is the packet's time on the ingress link.
  Picoseconds min_delay(PortId ingress, PortId egress, Bytes frame_bytes,
                        Picoseconds wire_ps) const {
    return latency_ps_ +
           config_.intake_delay(ports_[ingress].rate, ports_[egress].rate, frame_bytes, wire_ps);
  }

  void set_rate(PortId port, BitsPerSecond rate) { ports_[port].rate = rate; }

  Picoseconds latency_ps() const { return latency_ps_; }

  /// Returns an upper bound on the time for which one packet occupies the lookup or a datapath.
  Picoseconds longest_service(Bytes frame_bytes) const;

  void report(const BlockReport& report) const;

 private:
  friend struct Prefetcher<Switch>;

  struct alignas(kCacheLineBytes) Datapath {
    BitsPerSecond rate = 0;
    Cycles write_free = 0;
    Cycles last_ready = -1;
    Picoseconds read_free_ps = 0;
    Cycles cycles_written = 0;
    Cycles cycles_read = 0;
    PipelineId pipeline = 0;
  };

  struct Stages {
    PacketRateLimiter lookups;
    PacketRateLimiter egress;
    PortId first_port;
    PortId ports = 0;
    /// How many cycles the egress pipeline may lag before a port must wait for it.
    Cycles egress_lag = 0;
  };

  Cycles beats(Bytes frame_bytes) const {
    return config_.width_bytes ? by_width_.divide(frame_bytes - 1) + 1 : 0;
  }

  Picoseconds schedule_pass(PortId ingress, PortId egress, Bytes frame_bytes, Picoseconds head_ps,
                            Picoseconds tail_ps, Picoseconds now);
  void schedule_read(PortId egress, Bytes frame_bytes, Picoseconds now);
  void schedule_egress_pipeline(PortId egress, Cycles edge);

  bool adds_no_delay_;
  bool limits_reads_;
  PipelineConfig config_;
  Clock clock_;
  Divider by_width_;
  Cycles forwarding_cycles_;
  Picoseconds latency_ps_;
  std::vector<Datapath> ports_;
  std::vector<Stages> stages_;  ///< by pipeline
};

}  // namespace weft
