// The driver of rtl_model/sv/shared_buffer_switch.sv.

#include <cmath>
#include <set>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/switch/traffic_manager.hpp>
#include <weft/wire/packet_frames.hpp>

#include "refusals.hpp"
#include "shared_buffer_design.hpp"
#include "shared_buffer_registers.hpp"

namespace weft::shared_buffer {
namespace {

constexpr std::uint64_t kWordMax = UINT32_MAX;

/// The names of the verdicts, in the order of their codes.
constexpr std::array<const char*, 8> kVerdictNames{"admitted",  "over_ingress",  "over_egress",
                                                   "pool_full", "headroom_full", "trimmed",
                                                   "no_route",  "malformed"};

/// Returns log2 of an alpha, since the RTL multiplies by shifting. An alpha that is not a power of
/// two is rounded down instead of refused, so that `weft size` can search over alphas.
int shift_of(double alpha) {
  const int shift = std::ilogb(alpha);
  require(std::abs(shift) <= 7, fmt::format("cannot have an alpha of {:.6g}", alpha),
          "choose a power of two from 1/128 to 128, or none");
  return shift;
}

std::uint64_t alpha_code(const Threshold& threshold) {
  return threshold.alpha() == 0 ? 0 : 8 + shift_of(static_cast<double>(threshold.alpha()) / 65'536);
}

std::vector<std::string> warn_of_alphas(const Instance& rtl) {
  std::set<std::string> warnings;
  for (const BufferClasses& classes : rtl.kinds_of_port()) {
    for (const BufferClass& of : classes) {
      for (const ThresholdConfig* threshold :
           {&of.lossless.ingress, &of.lossless.egress, &of.lossy.ingress, &of.lossy.egress}) {
        const double alpha = threshold->alpha.value_or(1);
        if (const double used = std::ldexp(1, shift_of(alpha)); used != alpha) {
          warnings.insert(fmt::format(
              "the RTL has only powers of two, so an alpha of {:.6g} is {} there", alpha, used));
        }
      }
    }
  }
  return {warnings.begin(), warnings.end()};
}

/// Warns if the links can bring more packets than the shared pipeline takes. The excess waits in
/// the design's input rings, and then in the transactors.
std::optional<std::string> warn_of_rate(const Instance& rtl) {
  const Framing& framing = rtl.plan.link.framing;
  const double wire_bits =
      8 * static_cast<double>(count_of(framing.smallest_frame_bytes() + framing.gap_bytes()));
  double packets_per_cycle = 0;
  double fastest = 0;
  for (PortId port = 0; port < rtl.linked_ports(); ++port) {
    const double of_port = ratio(count_of(rtl.rate_of(port)), count_of(rtl.clock)) / wire_bits;
    packets_per_cycle += of_port;
    fastest = std::max(fastest, of_port);
  }
  const double load = std::max(packets_per_cycle, fastest * count_of(kChoiceCycles));
  if (load <= 1) return std::nullopt;
  return fmt::format(
      "with the smallest frames, its links can bring {:.2g} times what the RTL "
      "passes; what waits outside it is no part of its buffer, so size that "
      "only with a switch.clock of {:.3g}GHz or more",
      load, std::ceil(load * static_cast<double>(count_of(rtl.clock)) / 1e7) / 100);
}

/// Lists the register writes that configure the switch.
class Setup {
 public:
  explicit Setup(const Instance& rtl)
      : rtl_(rtl),
        config_(rtl.config()),
        link_(rtl.plan.link),
        ports_(ports_of_buffer(rtl.plan, rtl.node)),
        ledger_(buffer_partition_of(rtl.plan, rtl.node)) {
    if (config_.ecn) ecn_ = config_.ecn->for_ports(ports_, link_, rtl.cell_bytes);
    add_switch();
    add_memory();
    for (PortId port = 0; port < rtl.linked_ports(); ++port) {
      add_port(port);
      for (Lane priority = 0; priority < kPriorities; ++priority) {
        add_account(port, priority);
        add_queue(port, priority);
      }
    }
    add(Page::kSwitch, kEnable, 1);
  }

  std::vector<RegisterWrite> writes;

 private:
  void add(Page page, std::uint64_t index, std::uint64_t value) {
    writes.push_back({address_of(page, index), value});
  }
  /// A count above the size of the memory means no limit.
  std::uint64_t cells_word(Cells cells) const {
    return count_of(std::min(cells, rtl_.usable_cells));
  }
  bool trims() const { return config_.trim && config_.trim->trims; }

  void add_switch() {
    const RoutingConfig& routing = config_.routing;
    const bool is_adaptive = routing.policy == "adaptive";
    const std::string& name = rtl_.plan.topology.node(rtl_.node).name;
    add(Page::kSwitch, kSeed, routing_salt(rtl_.plan.seed, name) % kWordMax + 1);
    add(Page::kSwitch, kFirstAddress, ip_of(0));
    add(Page::kSwitch, kRouteCount, rtl_.plan.topology.host_count());
    add(Page::kSwitch, kPolicy,
        is_adaptive                 ? kAdaptive
        : routing.policy == "spray" ? kSpray
                                    : kEcmp);
    add(Page::kSwitch, kLevelShift,
        is_adaptive ? __builtin_ctzll(routing.level_bytes / rtl_.cell_bytes) : 0);
    add(Page::kSwitch, kTopLevel, is_adaptive ? routing.levels - 1 : 0);
    add(Page::kSwitch, kPauseQuanta, link_.pause_quanta);
    add(Page::kSwitch, kMacAddressLow, mac_of(rtl_.node) & kWordMax);
    add(Page::kSwitch, kMacAddressHigh, mac_of(rtl_.node) >> 32);
  }

  /// Trimmed packets have cells of their own, in addition to the model's buffer size.
  void add_memory() {
    const BufferPartition::Slice& slice = ledger_.slices.front();
    rtl_.require_cells(ledger_.total, "the buffer has");
    Cells trimmed_cells = 0;
    if (trims()) {
      for (const PortConfig& port : ports_)
        trimmed_cells = std::max(trimmed_cells, limits_at(port).others);
      rtl_.require_cells(
          ledger_.total + std::min(trimmed_cells, rtl_.usable_cells) * rtl_.linked_ports(),
          "the buffer and each port's switch.trim.header_limit have");
    }
    add(Page::kSwitch, kSharedCells, cells_word(slice.pools[ledger_.ingress_pool.front()]));
    add(Page::kSwitch, kHeadroomCells, cells_word(slice.headroom));
    add(Page::kSwitch, kTrimmedCells, cells_word(trimmed_cells));
    add(Page::kSwitch, kTrimmedBytes,
        trims() ? count_of(config_.trim->frame_bytes) - kFcsBytes : 0);
  }

  TrimConfig::Limits limits_at(const PortConfig& port) const {
    return config_.trim->limits_at(port.cable.rate, link_, rtl_.cell_bytes);
  }

  void add_port(PortId port) {
    const BitsPerSecond rate = rtl_.rate_of(port);
    const double quantum_cycles =
        8 * ratio(count_of(kPauseQuantumBytes) * count_of(rtl_.clock), count_of(rate));
    const auto quantum = static_cast<std::uint64_t>(std::ceil(quantum_cycles * 65'536));
    require(quantum < 1 << 24, "counts a pause quantum in fewer than 256 cycles",
            "raise link.rate, or lower switch.clock");
    const Bytes lookahead_bytes = std::min<Bytes>(rtl_.lookahead_bytes(rate), 4095);
    add(Page::kPorts, kPortWords * port + kPauseQuantum, quantum);
    add(Page::kPorts, kPortWords * port + kRefreshCycles,
        std::llround(quantum_cycles * link_.refresh_quanta));
    add(Page::kPorts, kPortWords * port + kLookaheadBytes, count_of(lookahead_bytes));
    add(Page::kPorts, kPortWords * port + kTrimmedDscp, trims() ? config_.trim->priority << 3 : 0);
  }

  void add_account(PortId port, Lane priority) {
    const BufferProfile& profile = ledger_.profile(port, priority);
    const std::uint64_t index = kPriorities * port + priority;
    add(Page::kIngressThresholds, index,
        threshold_word(cells_word(profile.ingress.limit()), alpha_code(profile.ingress),
                       profile.is_lossless));
    add(Page::kReserves, index, cells_word(profile.reserved));
    add(Page::kHeadroom, index, cells_word(profile.headroom));
    add(Page::kResumeOffsets, index, cells_word(profile.xon_offset));
  }

  void add_queue(PortId port, Lane priority) {
    const BufferProfile& profile = ledger_.profile(port, priority);
    const std::uint64_t index = kPriorities * port + priority;
    const Threshold& threshold =
        profile.is_lossless ? profile.lossless_egress : profile.lossy_egress;
    Cells limit = threshold.limit();
    if (config_.trim && !profile.is_lossless) {
      // The model's limit counts only waiting packets. The RTL also counts the packet that is being
      // sent.
      const TrimConfig::Limits limits = limits_at(ports_[port]);
      limit = std::min<Cells>(
          limit, priority == config_.trim->priority || priority == rtl_.control_priority
                     ? limits.others
                     : limits.data + config_.buffer.cells_in(link_.framing.largest_frame_bytes()));
    }
    add(Page::kEgressThresholds, index,
        threshold_word(cells_word(limit), alpha_code(threshold), trims()));
    add_curve(index, ecn_ ? ecn_->curves[port][priority] : std::nullopt);

    const QosConfig& qos = config_.qos.empty() ? link_.qos : config_.qos[port];
    std::uint64_t outranked_by = 0;
    for (Lane other = 0; other < kPriorities; ++other)
      outranked_by |= qos.level(other) > qos.level(priority) ? lane_bit(other) : 0;
    require(qos.quantum_bytes[priority] < 1 << 20, "has quanta of less than 1 MiB",
            "lower the weights, or switch.trim.share");
    add(Page::kSchedule, index,
        schedule_word(outranked_by, count_of(std::max<Bytes>(1, qos.quantum_bytes[priority]))));
  }

  void add_curve(std::uint64_t index, const std::optional<RedCurve>& curve) {
    const auto word = [](Bytes bytes) {
      return std::min<std::uint64_t>(count_of(bytes), kWordMax);
    };
    const RedCurve used = curve.value_or(RedCurve{kUnlimited, kUnlimited, 1});
    const bool rises = used.pmax > 0;
    const std::uint64_t slope =
        rises ? (word(used.kmax_bytes) - word(used.kmin_bytes)) * 65'536 / used.pmax : 0;
    require(slope <= kWordMax, "has marking curves that would reach 1 within 4 GiB",
            "raise switch.ecn.pmax, or lower kmax");
    add(Page::kKmin, index, word(rises ? used.kmin_bytes : used.kmax_bytes));
    add(Page::kKmax, index, word(used.kmax_bytes));
    add(Page::kSlopes, index, slope);
  }

  const Instance& rtl_;
  const SwitchConfig& config_;
  const LinkConfig& link_;
  std::vector<PortConfig> ports_;
  BufferPartition ledger_;
  std::optional<EcnConfig> ecn_;
};

class Driver final : public SwitchDriver {
 public:
  explicit Driver(const SwitchDriverContext& context) : rtl_(context) {}

  std::vector<RegisterWrite> setup() const override { return Setup(rtl_).writes; }

  std::vector<RegisterWrite> routes(const RouteTable& table) const override {
    const bool is_static = rtl_.config().routing.policy == "static";
    std::vector<RegisterWrite> writes;
    for (HostId host = 0; host < rtl_.plan.topology.host_count(); ++host) {
      std::uint64_t ports = 0;
      if (table.reaches(host) && (is_static || (*table.attachments)[host].edge == table.own_edge)) {
        ports = std::uint64_t{1} << table.usual_port(host);
      } else {
        for (const PortId port : table.group_to(host)) ports |= std::uint64_t{1} << port;
      }
      writes.push_back({address_of(Page::kRoutes, host), ports});
    }
    return writes;
  }

  std::vector<CounterRegister> counters() const override {
    const std::int64_t cell = count_of(rtl_.cell_bytes);
    std::vector<CounterRegister> all{
        {"peak_cells", address_of(Page::kStatus, kPeakCells), &kBufferPeakCounter, cell},
        {"peak_headroom_cells", address_of(Page::kStatus, kPeakHeadroom), &kHeadroomPeakCounter,
         cell}};
    for (PortId port = 0; port < rtl_.linked_ports(); ++port) {
      const auto add = [&](const char* name, Page page, std::uint64_t index) {
        all.push_back({fmt::format("port{}.{}", port, name), address_of(page, index)});
      };
      for (std::size_t verdict = 0; verdict < kVerdictNames.size(); ++verdict)
        add(kVerdictNames[verdict], Page::kArrivals, kVerdictNames.size() * port + verdict);
      add("left_as_they_came", Page::kDepartures, 2UL * port);
      add("left_marked", Page::kDepartures, 2UL * port + 1);
      add("pfc_frames_in", Page::kPauses, 2UL * port);
      add("pfc_frames_out", Page::kPauses, 2UL * port + 1);
    }
    return all;
  }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> all = warn_of_alphas(rtl_);
    if (const auto warning = warn_of_rate(rtl_)) all.push_back(*warning);
    return all;
  }

  Picoseconds min_latency_ps() const override { return rtl_.config().pipeline.latency_ps(); }

  /// The sum of the time to receive the pause, to send the packets already chosen, and to send the
  /// design's own PFC frames between them.
  std::optional<Picoseconds> pause_response_ps(BitsPerSecond rate) const override {
    return rtl_.time_of(kParseCycles + kPriorities + kFetchCycles + kEgressCycles + rtl_.ports) +
           time_to_send(rtl_.lookahead_bytes(rate) + (2 + kPriorities) * kPauseFrameWireBytes,
                        rate);
  }

 private:
  Instance rtl_;
};

const SwitchDrivers::Shipped kDriver("shared_buffer_switch",
                                     [](const SwitchDriverContext& context) {
                                       return std::make_unique<Driver>(context);
                                     },
                                     {/*does_pfc=*/true, /*has_models_buffer=*/true});

}  // namespace
}  // namespace weft::shared_buffer
