#pragma once

#include <optional>
#include <vector>

#include <weft/base/clock.hpp>
#include <weft/base/measurements.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/base/scheme.hpp>
#include <weft/switch/cadence.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Settings;
class Switch;

/// One of a switch's pipelines, each of which serves some consecutive ports.
using PipelineId = std::uint16_t;

struct PipelineConfig {
  Hertz clock = 1'000'000'000;
  bool cut_through = false;
  std::optional<Bytes> width_bytes{};         ///< a cycle, for each port and direction
  std::optional<double> packets_per_cycle{};  ///< of each ingress pipeline
  Cycles parse_cycles = 0;
  Cycles admit_cycles = 0;
  Cycles route_cycles = 0;
  Cycles arbitrate_cycles = 0;
  Cycles egress_cycles = 0;
  Cycles min_read_cycles = 0;  ///< from one packet of an output to the next

  std::optional<double> egress_packets_per_cycle{};
  /// The ports of a pipeline; or else how many pipelines divide the switch's capacity.
  std::optional<std::int64_t> ports{};
  std::int64_t count = 1;
  std::optional<BitsPerSecond> capacity{};
  /// Of each port's queue before the lookup. Unset, a packet takes its memory first, and waits
  /// there.
  std::optional<Bytes> fifo_bytes{};
  std::optional<Bytes> fifo_headroom_bytes{};  ///< unset: computed for each port

  static PipelineConfig from(const Settings& settings);

  /// Each port's. They rise from 0.
  std::vector<PipelineId> pipelines_of(const std::vector<BitsPerSecond>& port_rates) const;

  /// From the edge at which a packet is taken in to the edge at which it may be sent.
  Cycles forwarding_cycles() const {
    return parse_cycles + admit_cycles + route_cycles + arbitrate_cycles;
  }

  /// From that same edge to the buffer's request for a pause.
  Cycles admission_cycles() const { return parse_cycles + admit_cycles; }
  Picoseconds latency_ps() const { return Clock(clock).min_duration(forwarding_cycles()); }
  /// A faster egress would run out of bits, so such packets are stored whole.
  bool cuts_through(BitsPerSecond ingress_rate, BitsPerSecond egress_rate) const {
    return cut_through && egress_rate <= ingress_rate;
  }
  /// How much of a packet's time on its ingress link passes before the switch can start to send it.
  Picoseconds intake_delay(BitsPerSecond ingress_rate, BitsPerSecond egress_rate, Bytes frame_bytes,
                           Picoseconds wire_ps) const {
    return cuts_through(ingress_rate, egress_rate) ? header_time(frame_bytes, ingress_rate)
                                                   : wire_ps;
  }

  /// Makes room for a block through which every packet passes: its latency goes into `stage`, and
  /// its interval limits the packet rate.
  void add_block(Cycles PipelineConfig::*stage, const BlockTiming& timing);
};

/// The timing of a switch's clocked stages. Ports share an ingress and an egress pipeline of
/// limited packet rates, and each port writes and reads its packets through a datapath of limited
/// width.
class Pipeline {
 public:
  Pipeline(const PipelineConfig& config, const std::vector<BitsPerSecond>& port_rates);

  /// When the switch starts on an arriving packet: at its header's end, or at its tail. In a
  /// running switch, the port that the packet comes to works this out.
  Picoseconds intake_time(PortId ingress, Bytes frame_bytes, Picoseconds head_ps,
                          Picoseconds tail_ps) const {
    return config_.cut_through ? head_ps + header_time(frame_bytes, ports_[ingress].rate) : tail_ps;
  }

  /// Books the ingress datapath for a packet taken in `now`, and its lookup unless it has queued
  /// for one. Returns when it may be sent. One port's packets come out in order, on different
  /// edges.
  Picoseconds pass(PortId ingress, PortId egress, Bytes frame_bytes, Picoseconds head_ps,
                   Picoseconds tail_ps, Picoseconds now) {
    return adds_no_delay_ ? now : book(ingress, egress, frame_bytes, head_ps, tail_ps, now);
  }

  /// Books the egress pipeline and datapath for a packet that is sent `now`.
  void read(PortId egress, Bytes frame_bytes, Picoseconds now) {
    if (limits_reads_) book_read(egress, frame_bytes, now);
  }
  Picoseconds read_free_at(PortId egress) const {
    return limits_reads_ ? ports_[egress].read_free_ps : 0;
  }

  /// Keeps an output from starting another packet before `time`.
  void hold_reads(PortId egress, Picoseconds time) {
    limits_reads_ = true;
    ports_[egress].read_free_ps = std::max(ports_[egress].read_free_ps, time);
  }

  /// Lets no further packet through an ingress pipeline before `time`, for a block that is busy.
  void stall(PipelineId pipeline, Picoseconds time);

  std::size_t count() const { return stages_.size(); }
  PipelineId pipeline_of(PortId port) const { return ports_[port].pipeline; }
  PacketCadence& lookups(PipelineId pipeline) { return stages_[pipeline].lookups; }
  /// Until when some pipeline or output is taken up by work that it has begun.
  Picoseconds busy_until_ps() const;

  /// When a pause or resume that the buffer decides on `now` reaches the port.
  Picoseconds pause_request_time(Picoseconds now) const {
    return clock_.time_of(clock_.edge_at_or_after(now) + config_.admission_cycles());
  }

  /// The least time from a packet's head arriving to its being sent; `wire_ps` is its time on the
  /// ingress link.
  Picoseconds min_delay(PortId ingress, PortId egress, Bytes frame_bytes,
                        Picoseconds wire_ps) const {
    return latency_ps_ +
           config_.intake_delay(ports_[ingress].rate, ports_[egress].rate, frame_bytes, wire_ps);
  }

  void set_rate(PortId port, BitsPerSecond rate) { ports_[port].rate = rate; }

  Picoseconds latency_ps() const { return latency_ps_; }

  /// The longest that a packet can keep the lookup pipeline or a datapath to itself.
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
    PacketCadence lookups;
    PacketCadence egress;
    PortId first_port;
    PortId ports = 0;
    Cycles egress_lag = 0;  ///< how far `egress` may be behind, before a port waits for it
  };

  Cycles beats(Bytes frame_bytes) const {
    return config_.width_bytes ? by_width_.divide(frame_bytes - 1) + 1 : 0;
  }

  Picoseconds book(PortId ingress, PortId egress, Bytes frame_bytes, Picoseconds head_ps,
                   Picoseconds tail_ps, Picoseconds now);
  void book_read(PortId egress, Bytes frame_bytes, Picoseconds now);
  void book_egress_pipeline(PortId egress, Cycles edge);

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
