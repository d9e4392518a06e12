#include <algorithm>
#include <cmath>

#include <weft/base/settings.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {
namespace {

const ChoiceParameter kForwarding =
    declare("switch.forwarding", "cut_through",
            "Whether a packet may leave before its tail has arrived. One bound for a faster port "
            "is always stored whole.")
        .one_of({"cut_through", "store_and_forward"});

const FrequencyParameter kClock =
    declare("switch.clock", "1GHz", "The core clock, on whose edges packets are taken in.")
        .between("1MHz", "1000GHz");

const SizeParameter kWidth =
    declare("switch.pipeline.width", "256B",
            "Bytes that each port writes to the buffer, and reads from it, in a cycle. A packet "
            "takes whole cycles.")
        .between("1B", "64KiB")
        .or_word("unlimited");

const RealParameter kPacketsPerCycle =
    declare("switch.pipeline.packets_per_cycle", "16",
            "Packets that the whole switch looks up in a cycle. The rest wait in the buffer.")
        .between("0.0001", "1024")
        .or_word("unlimited");

Declaration stage(const std::string& name, const std::string& cycles, const std::string& purpose) {
  return declare("switch.pipeline." + name + "_cycles", cycles, "Cycles " + purpose)
      .between("0", "1000000");
}

const IntegerParameter kParseCycles =
    stage("parse", "60", "in the receive MAC and the parser. They also delay a pause.");
const IntegerParameter kAdmitCycles =
    stage("admit", "20", "to admit a packet to the buffer. They also delay a pause.");
const IntegerParameter kRouteCycles = stage("route", "80", "to choose the output port.");
const IntegerParameter kArbitrateCycles = stage("arbitrate", "40", "to queue and arbitrate.");
const IntegerParameter kEgressCycles =
    stage("egress", "50",
          "to mark a packet and pass the transmit MAC. They also delay pause and credit frames.");

const Resource kLookupRate{
    Resource::Kind::kCapacity,
    "the packet rate of the lookup pipeline, busy {} (see switch.pipeline.packets_per_cycle)", 40};
const Resource kDatapathWidth{Resource::Kind::kCapacity,
                              "the width of the datapath, busy {} (see switch.pipeline.width)", 50};

}  // namespace

PipelineConfig PipelineConfig::from(const Settings& settings) {
  return {settings.get(kClock),       settings.get(kForwarding) == "cut_through",
          settings.find(kWidth),      settings.find(kPacketsPerCycle),
          settings.get(kParseCycles), settings.get(kAdmitCycles),
          settings.get(kRouteCycles), settings.get(kArbitrateCycles),
          settings.get(kEgressCycles)};
}

void PipelineConfig::add_block(Cycles PipelineConfig::*stage, const BlockTiming& timing) {
  this->*stage += timing.latency_cycles;
  if (timing.interval_cycles == 0) return;
  const double rate = ratio(1, timing.interval_cycles);
  packets_per_cycle = std::min(rate, packets_per_cycle.value_or(rate));
}

Pipeline::Pipeline(const PipelineConfig& config, const std::vector<BitsPerSecond>& port_rates)
    : adds_no_delay_(config.clock == Clock::kFastest && !config.cut_through &&
                     !config.width_bytes && !config.packets_per_cycle &&
                     config.forwarding_cycles() == 0),
      limits_reads_(config.width_bytes || config.min_read_cycles > 0),
      config_(config),
      clock_(config.clock),
      latency_ps_(config.latency_ps()),
      lookup_interval_(config.packets_per_cycle
                           ? std::llround((1 << kFractionBits) / *config.packets_per_cycle)
                           : 0) {
  for (const BitsPerSecond rate : port_rates) ports_.push_back({rate});
}

Picoseconds Pipeline::book(PortId ingress, PortId egress, Bytes frame_bytes, Picoseconds head_ps,
                           Picoseconds tail_ps, Picoseconds now) {
  Datapath& port = ports_[ingress];
  const Cycles length = beats(frame_bytes);
  const Cycles write_start = std::max(clock_.edge_at_or_after(head_ps), port.write_free);
  port.write_free = write_start + length;
  port.cycles_written += length;

  const bool keeps_up = clock_.min_duration(length) <= tail_ps - head_ps;
  const Cycles data_ready = config_.cuts_through(port.rate, ports_[egress].rate) && keeps_up
                                ? write_start
                                : std::max(clock_.edge_at_or_after(tail_ps), port.write_free);
  port.last_ready =
      std::max({book_lookup(clock_.edge_at_or_after(now)), data_ready, port.last_ready + 1});
  return clock_.time_of(port.last_ready + config_.forwarding_cycles());
}

/// Counts from the edge before, since the transmit MAC's FIFO hides the phase of the clock.
void Pipeline::book_read(PortId egress, Bytes frame_bytes, Picoseconds now) {
  const Cycles cycles = std::max(beats(frame_bytes), config_.min_read_cycles);
  ports_[egress].read_free_ps = clock_.time_of(clock_.edge_at_or_before(now) + cycles);
  ports_[egress].cycles_read += cycles;
}

Picoseconds Pipeline::longest_service(Bytes frame_bytes) const {
  return clock_.time_of(beats(frame_bytes) + config_.min_read_cycles +
                        (lookup_interval_ >> kFractionBits) + 1);
}

void Pipeline::report(const BlockReport& report) const {
  report.offer(kLookupRate,
               clock_.min_duration(scale(lookups_, lookup_interval_, 1 << kFractionBits)));
  for (PortId id = 0; id < static_cast<PortId>(ports_.size()); ++id)
    report.at_port(id).offer(kDatapathWidth, clock_.min_duration(std::max(ports_[id].cycles_written,
                                                                          ports_[id].cycles_read)));
}

Cycles Pipeline::book_lookup(Cycles arrival) {
  if (arrival > lookup_free_) {
    lookup_free_ = arrival;
    lookup_free_fraction_ = 0;
  }
  const Cycles start = lookup_free_;
  lookup_free_fraction_ += lookup_interval_;
  lookup_free_ += lookup_free_fraction_ >> kFractionBits;
  lookup_free_fraction_ &= (1 << kFractionBits) - 1;
  ++lookups_;
  return start;
}

}  // namespace weft
