// The bench of the whole Ethernet switch, which has no SystemC twin. It plays the peer at each
// port, and the driver software. It follows every frame to its verdict and out again, and reads the
// counters when all the frames have left.

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "shared_buffer_registers.hpp"
#include "stimulus.hpp"
#include "test_frames.hpp"

namespace weft::test::shared_buffer_switch_bench {
namespace {

using namespace shared_buffer;

enum Verdict : std::uint8_t { kAdmitted, kHeadroomFull = 4, kTrimmed, kNoRoute, kMalformed };

constexpr unsigned kLossless = 3;
constexpr unsigned kTrimDscp = 6 << 3 | 1;
constexpr std::array<unsigned, 3> kUsedPriorities{0, kLossless, kTrimDscp >> 3};
constexpr std::uint32_t kFirstHost = 0x0A00'00FE;
constexpr std::size_t kRoutesUsed = 5;
constexpr std::size_t kTrimmedSize = 62;
constexpr int kBusyCycles = 500;
constexpr int kDrainCycles = 20'000;

struct Access {
  std::uint64_t address;
  std::uint64_t value;  ///< to write, or to expect
  bool is_write;
  bool is_refused = false;
};

/// The switch's settings. They survive a reset, so the bench changes them only rarely.
struct Registers {
  void choose(Lockstep& bench) {
    const std::uint64_t frame_cells = bench.parameter("FrameCells");
    for (const auto& [word, value] :
         std::map<SwitchWord, std::uint64_t>{{kSeed, 1 + bench.below(UINT32_MAX)},
                                             {kFirstAddress, kFirstHost},
                                             {kRouteCount, kRoutesUsed},
                                             {kPolicy, bench.below(3)},
                                             {kLevelShift, bench.below(3)},
                                             {kTopLevel, bench.below(8)},
                                             {kSharedCells, 4 * frame_cells},
                                             {kHeadroomCells, 8 * frame_cells},
                                             {kTrimmedCells, 2},
                                             {kTrimmedBytes, kTrimmedSize},
                                             {kPauseQuanta, 300},
                                             {kMacAddressLow, 0x1234'5678},
                                             {kMacAddressHigh, 0x0200}})
      write(Page::kSwitch, word, value);
    for (std::uint64_t host = 0; host < kRoutesUsed; ++host)
      write(Page::kRoutes, host,
            host == 1 ? 0 : 1 + bench.up_to((1U << bench.parameter("Ports")) - 2));
    for (int port = 0; port < bench.parameter("Ports"); ++port) {
      write(Page::kPorts, kPortWords * port + kPauseQuantum, 1 << 16);
      write(Page::kPorts, kPortWords * port + kRefreshCycles, 100);
      write(Page::kPorts, kPortWords * port + kLookaheadBytes, bench.up_to(1000));
      write(Page::kPorts, kPortWords * port + kTrimmedDscp, kTrimDscp);
      for (const unsigned priority : kUsedPriorities)
        choose_queue(bench, kPriorities * port + priority, frame_cells);
    }
  }

  void choose_queue(Lockstep& bench, std::uint64_t index, std::uint64_t frame_cells) {
    const bool is_lossless = index % kPriorities == kLossless;
    write(Page::kIngressThresholds, index,
          threshold_word(3 * frame_cells, 8 + bench.below(3), is_lossless));
    write(Page::kReserves, index, bench.up_to(2));
    write(Page::kHeadroom, index, bench.up_to(4 * frame_cells));
    write(Page::kResumeOffsets, index, bench.up_to(frame_cells));
    write(Page::kEgressThresholds, index,
          threshold_word((is_lossless ? 12 : 2) * frame_cells, 0, bench.chance(0.7)));
    write(Page::kKmin, index, bench.up_to(200));
    write(Page::kKmax, index, 2000);
    write(Page::kSlopes, index, bench.up_to(4000));
    write(Page::kSchedule, index,
          schedule_word(index % kPriorities < 6 ? 1U << 6 : 0, 200 + bench.up_to(4000)));
  }

  void write(Page page, std::uint64_t index, std::uint64_t value) {
    words[address_of(page, index)] = value;
    unwritten.push_back({address_of(page, index), value, true});
  }

  std::map<std::uint64_t, std::uint64_t> words;
  std::deque<Access> unwritten;
};

struct Sent {
  TestFrame frame;
  int ingress = 0;
  unsigned priority = 0;
  std::uint64_t exits = 0;
  bool is_pause = false;
  bool is_malformed = false;
  bool is_bad = false;
  bool is_trimmed = false;
};

struct Peer {
  std::optional<Sent> sending;
  std::size_t beat = 0;
  bool is_offering = false;
  std::deque<Sent> awaiting_verdict;
  TestFrame receiving;
  bool is_paused = false;
};

class Network {
 public:
  Network(Lockstep& bench, Registers& registers)
      : bench_(bench), registers_(registers), peers_(bench.parameter("Ports")) {
    if (registers.words.empty() || (registers.unwritten.empty() && bench.chance(0.15)))
      registers.choose(bench);
    accesses_.push_back({address_of(Page::kSwitch, kEnable), 0, false});
    accesses_.push_back({address_of(Page::kSwitch, kEnable), 1, true});
  }

  void run_cycle() {
    const bool is_busy = run_bus() && cycles_ < kBusyCycles;
    for (int port = 0; port < static_cast<int>(peers_.size()); ++port) {
      if (bench_["verdict_valid_o"].field(port, 1) != 0) take_verdict(port);
      send(port, is_busy);
      receive(port, !is_busy);
    }
    if (!accesses_.empty() || ++cycles_ < kBusyCycles) return;
    bench_.require(cycles_ < kDrainCycles, "a packet comes out, and a pause ends");
    const bool is_empty =
        inside_.empty() && std::all_of(peers_.begin(), peers_.end(), [](const Peer& peer) {
          return !peer.sending && peer.awaiting_verdict.empty() && !peer.is_paused;
        });
    cycles_empty_ = is_empty ? cycles_empty_ + 1 : 0;
    if (cycles_empty_ == 20) audit();
  }

 private:
  /// Runs one cycle of the register bus. Returns true if the bus is idle.
  bool run_bus() {
    std::deque<Access>& queue = registers_.unwritten.empty() ? accesses_ : registers_.unwritten;
    const Access* access = queue.empty() ? nullptr : &queue.front();
    const bool asks = access != nullptr && !is_asked_;
    for (const char* pin : {"s_axil_awvalid_i", "s_axil_wvalid_i"})
      bench_[pin].set(asks && access->is_write);
    bench_["s_axil_arvalid_i"].set(asks && !access->is_write);
    if (access == nullptr) return true;
    for (const char* pin : {"s_axil_awaddr_i", "s_axil_araddr_i"}) bench_[pin].set(access->address);
    for (const char* pin : {"s_axil_wstrb_i", "s_axil_bready_i", "s_axil_rready_i"})
      bench_[pin].set(15);
    bench_["s_axil_wdata_i"].set(access->value);
    is_asked_ =
        is_asked_ || bench_[access->is_write ? "s_axil_awready_o" : "s_axil_arready_o"].get() != 0;
    if (bench_[access->is_write ? "s_axil_bvalid_o" : "s_axil_rvalid_o"].get() == 0) return false;
    bench_.require((bench_[access->is_write ? "s_axil_bresp_o" : "s_axil_rresp_o"].get() != 0) ==
                           access->is_refused &&
                       (access->is_write || bench_["s_axil_rdata_o"].get() == access->value),
                   "the register at " + std::to_string(access->address) + " is as it should be");
    queue.pop_front();
    is_asked_ = false;
    return false;
  }

  void audit() {
    bench_.cover("an audit of the counters", true);
    for (const auto& [address, count] : counts_) {
      if (bench_.chance(0.3)) accesses_.push_back({address, count, false});
    }
    const auto& [address, value] = *std::next(
        registers_.words.begin(), static_cast<int>(bench_.below(registers_.words.size())));
    accesses_.push_back({address, value, false});
    accesses_.push_back({address_of(Page::kStatus, kHeldCells), 0, false});
    accesses_.push_back({address_of(Page::kStatus, kHeldCells), 0, true, true});
    accesses_.push_back({address_of(Page::kPauses, 2 * peers_.size()), 0, false, true});
    cycles_ = 0;
  }

  Sent make_frame(int port) {
    Sent sent{{}, port};
    sent.is_pause = bench_.chance(0.05);
    if (sent.is_pause) {
      sent.frame = TestFrame::pause(bench_, static_cast<unsigned>(bench_.below(256)),
                                    static_cast<unsigned>(bench_.up_to(60)));
      return sent;
    }
    const std::size_t cell_bytes = 64UL * bench_.parameter("CellBeats");
    const std::size_t cells =
        1 + bench_.up_to(bench_.parameter("FrameCells") - 1) / (1 + bench_.below(3));
    const std::size_t size =
        std::max(TestFrame::kMinBytes, cells * cell_bytes - bench_.up_to(cell_bytes - 1));
    const auto host = static_cast<std::uint32_t>(bench_.up_to(kRoutesUsed));
    sent.priority =
        bench_.chance(0.5) && (!peers_[port].is_paused || bench_.chance(0.3)) ? kLossless : 0;
    sent.exits = host < kRoutesUsed ? registers_.words.at(address_of(Page::kRoutes, host)) : 0;
    sent.frame = TestFrame::packet(bench_, size, sent.priority, kFirstHost + host);
    sent.frame.put(sent.frame.ip() + TestFrame::kIdentification, ++serial_).seal();
    sent.is_bad = bench_.chance(0.02);
    sent.is_malformed = bench_.chance(0.01);
    if (sent.is_malformed)
      sent.frame.bytes.resize(cell_bytes * (bench_.parameter("FrameCells") + 2));
    return sent;
  }

  void send(int port, bool may_start) {
    Peer& peer = peers_[port];
    if (!peer.sending && may_start && bench_.sometimes(port % 2)) peer.sending = make_frame(port);
    peer.is_offering = peer.sending && (peer.is_offering || bench_.chance(0.9));
    bench_["s_axis_tvalid_i"].set_field(port, 1, peer.is_offering);
    if (!peer.is_offering) return;
    const Sent& sent = *peer.sending;
    const bool is_last = peer.beat + 1 == sent.frame.beats();
    sent.frame.drive(peer.beat, bench_["s_axis_tdata_i"], 64UL * port, 64);
    bench_["s_axis_tkeep_i"].set_field(port, 64, sent.frame.keep(peer.beat));
    bench_["s_axis_tlast_i"].set_field(port, 1, is_last);
    bench_["s_axis_tuser_i"].set_field(port, 1, is_last && sent.is_bad);
    if (bench_["s_axis_tready_o"].field(port, 1) == 0) return;
    peer.is_offering = false;
    peer.beat = is_last ? 0 : peer.beat + 1;
    if (!is_last) return;
    if (sent.is_pause) ++counts_[address_of(Page::kPauses, 2UL * port)];
    if (!sent.is_pause) peer.awaiting_verdict.push_back(sent);
    peer.sending.reset();
  }

  void take_verdict(int port) {
    Sent sent = peers_[port].awaiting_verdict.at(0);
    peers_[port].awaiting_verdict.pop_front();
    const std::uint64_t verdict = bench_["verdict_o"].get();
    ++counts_[address_of(Page::kArrivals, 8UL * port + verdict)];
    for (std::uint64_t code = 0; code <= kMalformed; ++code)
      bench_.cover("verdict " + std::to_string(code), verdict == code);
    const bool is_sound = !sent.is_bad && !sent.is_malformed;
    bench_.require((verdict == kMalformed) == !is_sound &&
                       (verdict == kNoRoute) == (is_sound && sent.exits == 0) &&
                       verdict != (sent.priority == kLossless ? kTrimmed : kHeadroomFull),
                   "a frame has a verdict that fits it");
    sent.is_trimmed = verdict == kTrimmed;
    if (sent.is_trimmed) {
      bench_.require(sent.frame.ecn() != 0, "a packet that is trimmed is ECN-capable");
      sent.frame.relabel_as_trimmed(kTrimmedSize, kTrimDscp);
      sent.frame.bytes.resize(kTrimmedSize);
    }
    if (verdict == kAdmitted || sent.is_trimmed) inside_[serial_of(sent.frame)] = sent;
  }

  static unsigned serial_of(const TestFrame& frame) {
    return frame.word(frame.ip() + TestFrame::kIdentification);
  }

  void receive(int port, bool is_draining) {
    const bool is_ready = is_draining || bench_.sometimes(2 + port % 3);
    bench_["m_axis_tready_i"].set_field(port, 1, is_ready);
    if (!is_ready || bench_["m_axis_tvalid_o"].field(port, 1) == 0) return;
    std::vector<std::uint8_t>& bytes = peers_[port].receiving.bytes;
    for (int at = 64 * port; at < 64 * (port + 1); ++at) {
      if (bench_["m_axis_tkeep_o"].field(at, 1) != 0)
        bytes.push_back(bench_["m_axis_tdata_o"].bytes()[at]);
    }
    if (bench_["m_axis_tlast_o"].field(port, 1) == 0) return;
    const TestFrame frame = std::exchange(peers_[port].receiving, {});
    bench_.require(frame.bytes.size() >= TestFrame::kMinBytes, "a frame is long enough");
    frame.word(12) == 0x8808 ? take_pause(port, frame) : take_packet(port, frame);
  }

  void take_pause(int port, const TestFrame& frame) {
    const unsigned quanta = frame.word(18 + 2 * kLossless);
    TestFrame expected{std::vector<std::uint8_t>(TestFrame::kMinBytes)};
    expected.put(0, 0x0180).put(2, 0xC200).put(4, 1).put(6, 0x0200).put(8, 0x1234).put(10, 0x5678);
    expected.put(12, 0x8808)
        .put(14, 0x0101)
        .put(16, 1U << kLossless)
        .put(18 + 2 * kLossless, quanta == 0 ? 0 : 300);
    bench_.require(frame.bytes == expected.bytes, "a frame of PFC is as the standard has it");
    bench_.cover("a refresh", peers_[port].is_paused && quanta != 0);
    peers_[port].is_paused = quanta != 0;
    ++counts_[address_of(Page::kPauses, 2UL * port + 1)];
  }

  void take_packet(int port, const TestFrame& frame) {
    const auto entry = inside_.find(serial_of(frame));
    bench_.require(entry != inside_.end(), "a packet that comes out was admitted, and comes once");
    Sent& sent = entry->second;
    const bool is_marked = sent.frame.may_be_marked() && !frame.may_be_marked();
    if (is_marked) sent.frame.mark();
    bench_.require(frame.bytes == sent.frame.bytes, "a packet has its bytes");
    bench_.require((sent.exits >> port & 1U) != 0, "a packet follows its route");
    unsigned& last = last_out_[{sent.ingress, port, sent.priority, sent.is_trimmed}];
    bench_.require(std::exchange(last, entry->first) < entry->first, "a packet keeps its order");
    bench_.cover("a mark", is_marked);
    ++counts_[address_of(Page::kDepartures, 2UL * port + (is_marked ? 1 : 0))];
    inside_.erase(entry);
  }

  Lockstep& bench_;
  Registers& registers_;
  std::vector<Peer> peers_;
  std::deque<Access> accesses_;
  bool is_asked_ = false;
  std::map<unsigned, Sent> inside_;  ///< by serial
  std::map<std::tuple<int, int, unsigned, bool>, unsigned> last_out_;
  std::map<std::uint64_t, std::uint64_t> counts_;  ///< by their registers
  unsigned serial_ = 0;
  int cycles_ = 0;  ///< since the last audit
  int cycles_empty_ = 0;
};

void stimulate(Lockstep& bench) {
  Registers registers;
  run_afresh<Network>(bench, registers);
}

const BenchWithoutTwin<WEFT_SHARED_BUFFER_SWITCH_VARIANTS> kBench("shared_buffer_switch",
                                                                  stimulate);

}  // namespace
}  // namespace weft::test::shared_buffer_switch_bench
