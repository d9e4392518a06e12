#include <algorithm>
#include <cmath>
#include <numeric>

#include <weft/base/settings.hpp>
#include <weft/switch/pipeline.hpp>
#include <weft/wire/framing.hpp>

namespace weft {
namespace {

const ChoiceParameter kForwarding =
    declare("switch.forwarding", "cut_through",
            "Whether a packet may leave before its tail has arrived. A packet for a faster port is "
            "always stored whole.")
        .one_of({"cut_through", "store_and_forward"});

const FrequencyParameter kClock =
    declare("switch.clock", "1GHz", "The core clock. Packets are taken in on its edges.")
        .between("1MHz", "1000GHz");

const SizeParameter kWidth = declare("switch.pipeline.width", "256B",
                                     "The bytes per cycle that each port writes to the buffer, and "
                                     "reads from it. A packet takes a whole number of cycles.")
                                 .between("1B", "64KiB")
                                 .or_word("unlimited")
                                 .default_when(fabric_is_omni_path(), "unlimited")
                                 .when(fabric_is_not_omni_path().because(
                                     "its switches move flits at the rate of their links"));
const PresetExemption kFlitsHaveNoWidth("switch.pipeline.width", fabric_is_omni_path());

const RateParameter kCapacity =
    declare("switch.capacity", "unlimited",
            "The maximum total rate of a switch's ports. A fabric that needs more gets a warning.")
        .between("1Gbps", "100000Tbps")
        .or_word("unlimited");

const IntegerParameter kPipelinePorts =
    declare("switch.pipeline.ports", "all",
            "The number of consecutive ports that share an ingress and an egress pipeline. With "
            "`all`, `count` sets the number of pipelines.")
        .between("1", "4096")
        .or_word("all");

const IntegerParameter kPipelineCount =
    declare("switch.pipeline.count", "1",
            "The number of pipelines. They divide `switch.capacity` equally, and the ports fill "
            "them in order. If no capacity is set, or the ports' total rate is higher, they divide "
            "that total instead.")
        .between("1", "4096")
        .when("switch.pipeline.ports", {"all"});

const RealParameter kPacketsPerCycle =
    declare("switch.pipeline.packets_per_cycle", "16",
            "The packets that are looked up per cycle. If `ports` is a number, this is the rate of "
            "each pipeline. Otherwise it is the rate of the whole switch, which its pipelines "
            "share equally. `auto` is one packet per pipeline.")
        .between("0.0001", "1024")
        .one_of({"auto", "unlimited"});

const RealParameter kEgressPacketsPerCycle =
    declare("switch.pipeline.egress_packets_per_cycle", "auto",
            "The packets that each egress pipeline sends per cycle. `auto` is the rate of an "
            "ingress pipeline if there are several pipelines, and is otherwise unlimited.")
        .between("0.0001", "1024")
        .one_of({"auto", "unlimited"});

const SizeParameter kFifo =
    declare("switch.pipeline.fifo", "none",
            "The size of each port's lookup queue, in which packets wait for their pipeline. A "
            "full queue drops or pauses. With `none`, a packet takes buffer memory at once, and "
            "waits there.")
        .between("1B", "1GiB")
        .or_word("none")
        .default_when({"switch.pipeline.ports", {"all"}, true}, "32KiB")
        .default_when({"switch.pipeline.count", {"1"}, true}, "32KiB")
        .default_when({"switch.buffer.write_cells_per_cycle", {"unlimited"}, true}, "32KiB")
        .when(fabric_is_ethernet());

const SizeParameter kFifoHeadroom =
    declare("switch.pipeline.fifo_headroom", "auto",
            "The space in addition to `fifo`, for packets that still arrive after the lookup queue "
            "has decided to pause. `auto` is enough for the worst timing.")
        .between("0B", "1GiB")
        .or_word("auto")
        .unless("switch.pipeline.fifo", {"none"})
        .when("switch.pfc.enabled", {"true"});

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
const Resource kEgressRate{Resource::Kind::kCapacity,
                           "the packet rate of the egress pipeline, busy {} (see "
                           "switch.pipeline.egress_packets_per_cycle)",
                           41};
const Resource kDatapathWidth{Resource::Kind::kCapacity,
                              "the width of the datapath, busy {} (see switch.pipeline.width)", 50};

}  // namespace

PipelineConfig PipelineConfig::from(const Settings& settings) {
  PipelineConfig config{settings.get(kClock),       settings.get(kForwarding) == "cut_through",
                        settings.find(kWidth),      settings.find(kPacketsPerCycle),
                        settings.get(kParseCycles), settings.get(kAdmitCycles),
                        settings.get(kRouteCycles), settings.get(kArbitrateCycles),
                        settings.get(kEgressCycles)};
  config.ports = settings.find(kPipelinePorts);
  config.count = config.ports ? 1 : settings.get(kPipelineCount);
  config.capacity = settings.find(kCapacity);
  if (config.packets_per_cycle) *config.packets_per_cycle /= static_cast<double>(config.count);
  if (settings.text(kPacketsPerCycle) == "auto") config.packets_per_cycle = 1;
  config.egress_packets_per_cycle = settings.find(kEgressPacketsPerCycle);
  if (settings.text(kEgressPacketsPerCycle) == "auto" && (config.ports || config.count > 1))
    config.egress_packets_per_cycle = config.packets_per_cycle;
  if (read_protocol(settings) == Protocol::kInfiniband) return config;
  config.fifo_bytes = settings.find(kFifo);
  config.fifo_headroom_bytes = settings.find(kFifoHeadroom);
  return config;
}

std::vector<PipelineId> PipelineConfig::pipelines_of(
    const std::vector<BitsPerSecond>& port_rates) const {
  const BitsPerSecond whole =
      std::max(capacity.value_or(0),
               std::accumulate(port_rates.begin(), port_rates.end(), BitsPerSecond{0}));
  std::vector<PipelineId> pipelines;
  BitsPerSecond before = 0;
  for (const BitsPerSecond rate : port_rates) {
    const auto port = static_cast<std::int64_t>(pipelines.size());
    // A port that is faster than one pipeline's share still uses one pipeline. No number is
    // skipped.
    pipelines.push_back(static_cast<PipelineId>(
        ports ? port / *ports
              : std::min<std::int64_t>(scale(before, count, whole),
                                       port == 0 ? 0 : pipelines.back() + 1)));
    before += rate;
  }
  return pipelines;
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
      limits_reads_(config.width_bytes || config.min_read_cycles > 0 ||
                    config.egress_packets_per_cycle),
      config_(config),
      clock_(config.clock),
      by_width_(config.width_bytes.value_or(1)),
      forwarding_cycles_(config.forwarding_cycles()),
      latency_ps_(config.latency_ps()) {
  for (const PipelineId pipeline : config.pipelines_of(port_rates)) {
    const auto port = static_cast<PortId>(ports_.size());
    ports_.push_back({port_rates[port]});
    ports_.back().pipeline = pipeline;
    if (pipeline == stages_.size())
      stages_.push_back({PacketRateLimiter(config.packets_per_cycle),
                         PacketRateLimiter(config.egress_packets_per_cycle), port});
    Stages& stages = stages_.back();
    stages.egress_lag = stages.egress.cycles_for(++stages.ports) + 1;
  }
}

Picoseconds Pipeline::schedule_pass(PortId ingress, PortId egress, Bytes frame_bytes,
                                    Picoseconds head_ps, Picoseconds tail_ps, Picoseconds now) {
  Datapath& port = ports_[ingress];
  const Cycles length = beats(frame_bytes);
  const Cycles write_start = std::max(clock_.edge_at_or_after(head_ps), port.write_free);
  port.write_free = write_start + length;
  port.cycles_written += length;

  const auto keeps_up = [&] { return clock_.min_duration(length) <= tail_ps - head_ps; };
  const Cycles data_ready = config_.cuts_through(port.rate, ports_[egress].rate) && keeps_up()
                                ? write_start
                                : std::max(clock_.edge_at_or_after(tail_ps), port.write_free);
  const Cycles edge = clock_.edge_at_or_after(now);
  const Cycles lookup = config_.fifo_bytes ? edge : lookups(port.pipeline).schedule(edge);
  port.last_ready = std::max({lookup, data_ready, port.last_ready + 1});
  return clock_.time_of(port.last_ready + forwarding_cycles_);
}

void Pipeline::stall(PipelineId pipeline, Picoseconds time) {
  adds_no_delay_ = false;
  Stages& stages = stages_[pipeline];
  const Cycles edge = clock_.edge_at_or_after(time);
  stages.lookups.stall_until(edge);
  for (PortId port = stages.first_port; port < stages.first_port + stages.ports; ++port)
    ports_[port].last_ready = std::max(ports_[port].last_ready, edge - 1);
}

/// Counts from the previous clock edge, because the transmit MAC's FIFO hides the clock's phase.
void Pipeline::schedule_read(PortId egress, Bytes frame_bytes, Picoseconds now) {
  const Cycles cycles = std::max(beats(frame_bytes), config_.min_read_cycles);
  const Cycles edge = clock_.edge_at_or_before(now);
  ports_[egress].read_free_ps =
      std::max(ports_[egress].read_free_ps, clock_.time_of(edge + cycles));
  ports_[egress].cycles_read += cycles;
  if (config_.egress_packets_per_cycle) schedule_egress_pipeline(egress, edge);
}

/// The transmit MAC's FIFO also lets the egress pipeline lag by one packet per port before any port
/// must wait.
void Pipeline::schedule_egress_pipeline(PortId egress, Cycles edge) {
  Stages& stages = stages_[pipeline_of(egress)];
  stages.egress.schedule(edge);

  const Cycles next = stages.egress.free_cycle() - stages.egress_lag;
  if (next > edge) hold_reads(egress, clock_.time_of(next));
}

Picoseconds Pipeline::busy_until_ps() const {
  Picoseconds until_ps = 0;
  for (const Datapath& port : ports_)
    until_ps = std::max(
        {until_ps, port.read_free_ps, clock_.time_of(stages_[port.pipeline].lookups.free_cycle())});
  return until_ps;
}

Picoseconds Pipeline::longest_service(Bytes frame_bytes) const {
  return clock_.time_of(beats(frame_bytes) + config_.min_read_cycles +
                        PacketRateLimiter(config_.packets_per_cycle).cycles_for(1) + 1);
}

void Pipeline::report(const BlockReport& report) const {
  for (const Stages& stages : stages_) {
    const BlockReport place = count() > 1 ? report.at_port(stages.first_port) : report;
    place.offer(kLookupRate, clock_.min_duration(stages.lookups.busy_cycles()));
    place.offer(kEgressRate, clock_.min_duration(stages.egress.busy_cycles()));
  }
  for (PortId id = 0; id < static_cast<PortId>(ports_.size()); ++id)
    report.at_port(id).offer(kDatapathWidth, clock_.min_duration(std::max(ports_[id].cycles_written,
                                                                          ports_[id].cycles_read)));
}

}  // namespace weft
