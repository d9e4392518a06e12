// The bench of the whole InfiniBand switches, which have no SystemC twin. It plays the peer at each
// port, and checks every byte, route and credit. Meanwhile links stall, packets arrive with gaps,
// and some packets are bad.

#include "packet_switch_bench.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace weft::test::packet_switch_bench {
namespace {

constexpr std::size_t kBeatBytes = 64;
constexpr std::size_t kOpcodeByte = 8;
constexpr std::size_t kFecnByte = 12;
constexpr std::uint8_t kFecnBit = 0x80;
constexpr std::size_t kSerialByte = 20;
constexpr std::uint8_t kWrite = 0x07;
constexpr std::uint8_t kAcknowledge = 0x11;
constexpr std::uint64_t kCountMask = 0xFFF;
constexpr int kMinBusyCycles = 900;
constexpr int kLongestDrainCycles = 2'000;

struct TestPacket {
  std::uint32_t serial = 0;
  int ingress = 0;
  std::size_t lane = 0;
  std::uint64_t exits = 0;  ///< none if the switch must drop it
  std::vector<std::uint8_t> bytes{};
  std::size_t bytes_moved = 0;
  int start_cycle = 0;

  std::uint64_t cells() const { return bytes.size() / kBeatBytes; }
};

struct LaneCounts {
  std::uint64_t sent = 0;
  std::uint64_t limit = 0;  ///< from the switch
  std::uint64_t received = 0;
  std::uint64_t freed = 0;
  std::uint64_t offered = 0;
  std::map<int, std::uint32_t> last_serial{};  ///< by ingress

  std::uint64_t credits() const { return (limit - sent) & kCountMask; }
  bool is_overdrawn() const { return credits() > kCountMask / 2; }
};

/// Whether the switch must drop the packet that started in a given cycle.
struct Fate {
  bool is_bad = false;
  /// The serial number of a packet that was sent without credit. The switch may still accept it.
  std::optional<std::uint32_t> uncredited{};
};

struct Peer {
  std::vector<LaneCounts> lanes;
  std::optional<TestPacket> sending{};
  std::optional<TestPacket> receiving{};
  std::deque<Fate> fates{};  ///< of the last few cycles
};

class Network {
 public:
  Network(Lockstep& bench, Stages stages)
      : bench_(bench),
        stages_(stages),
        ports_(bench.parameter("Ports")),
        lanes_(bench.parameter("Lanes")),
        lane_bits_(bench["rx_credit_lane_i"].width() / ports_),
        packet_cells_(bench.parameter("PacketCells")),
        peer_cells_(packet_cells_ + bench.up_to(2 * packet_cells_)),
        lids_(bench.parameter("Lids") - bench.up_to(bench.parameter("Lids") - 2)),
        busy_cycles_(std::max(kMinBusyCycles, 8 * bench.parameter("LaneCells"))),
        peers_(ports_, {std::vector<LaneCounts>(lanes_)}) {
    const std::uint64_t kmin_bytes = bench.up_to(2 * packet_cells_ * kBeatBytes);
    bench["kmin_bytes_i"].set(kmin_bytes);
    bench["kmax_bytes_i"].set(kmin_bytes + bench.up_to(2 * packet_cells_ * kBeatBytes));
    bench["pmax_i"].set(bench.up_to(65'536));
    bench["thinning_i"].set(bench.up_to(65'536));
    bench["largest_cells_i"].set(packet_cells_);
    for (const char* setting : {"seed_i", "victim_mask_i", "level_shift_i", "top_level_i"})
      bench[setting].set(bench.any(setting));
  }

  void run_cycle() {
    if (write_route()) return;
    const bool drains = ++cycles_ > busy_cycles_;
    for (int port = 0; port < ports_; ++port) {
      receive(port, drains);
      exchange_credits(port, drains);
      send(port, drains);
    }
    bench_.require(cycles_ < busy_cycles_ + kLongestDrainCycles, "the switch drains");
    if (drains && is_at_rest()) cycles_ = 0;
    bench_.cover("a switch that has drained", cycles_ == 0);
  }

 private:
  bool is_high(const char* pin, int port) const { return bench_[pin].field(port, 1) != 0; }
  void set(const char* pin, int port, bool level) { bench_[pin].set_field(port, 1, level ? 1 : 0); }

  /// Writes the next route. LID 0 has no route, and the others have one port or several. The LIDs
  /// that are not written may have had a route before the reset.
  bool write_route() {
    const bool writes = routes_.size() < lids_;
    bench_["route_write_i"].set(writes ? 1 : 0);
    if (!writes) return false;
    const std::uint64_t more = bench_.chance(0.3) ? bench_.any("route_ports_i") : 0;
    bench_["route_lid_i"].set(routes_.size());
    bench_["route_ports_i"].set(routes_.emplace_back(more | 1U << bench_.below(ports_)));
    return true;
  }

  TestPacket make_packet(int port) {
    const auto at_times_one_more = [&](std::uint64_t count) {
      return bench_.chance(0.01) ? count : bench_.up_to(count - 1);
    };
    const std::uint64_t lid = at_times_one_more(routes_.size());
    const std::uint64_t cells = 1 + at_times_one_more(packet_cells_);
    const std::uint64_t words = 16 * (cells - 1) + bench_.below(16);
    TestPacket packet{++serial_, port, at_times_one_more(lanes_)};
    if (lid < routes_.size() && cells <= packet_cells_ && packet.lane < lanes_)
      packet.exits = routes_[lid];

    packet.bytes.resize(cells * kBeatBytes);
    for (std::uint8_t& byte : packet.bytes) byte = static_cast<std::uint8_t>(bench_.below(256));
    const std::array<std::uint64_t, 6> header{packet.lane << 4, 2, 0, lid, words >> 8, words};
    std::copy(header.begin(), header.end(), packet.bytes.begin());
    packet.bytes[kOpcodeByte] = bench_.chance(0.2) ? kAcknowledge : kWrite;
    std::memcpy(&packet.bytes[kSerialByte], &serial_, sizeof serial_);
    return packet;
  }

  void start_packet(int port) {
    Peer& peer = peers_[port];
    TestPacket packet = make_packet(port);
    if (packet.lane < lanes_) {
      LaneCounts& lane = peer.lanes[packet.lane];
      bench_.cover("a full input buffer", lane.credits() == 0 && lane.sent > 0);
      const bool has_credit = packet.cells() <= lane.credits();
      if (lane.is_overdrawn() || (!has_credit && !bench_.chance(0.1))) return;
      if (!has_credit) peer.fates.back().uncredited = packet.serial;
      lane.sent += packet.cells();
    }
    peer.fates.back().is_bad = packet.exits == 0;
    packet.start_cycle = cycles_;
    if (packet.exits != 0) inside_[packet.serial] = packet;
    peer.sending = std::move(packet);
  }

  void check_drop(int port) {
    std::deque<Fate>& fates = peers_[port].fates;
    fates.resize(stages_.to_drop + 2);
    const Fate fate = fates.front();
    fates.pop_front();
    const bool is_overrun = is_high("rx_dropped_o", port) && fate.uncredited && !fate.is_bad;
    if (is_overrun) inside_.erase(*fate.uncredited);
    bench_.require(is_high("rx_dropped_o", port) == (fate.is_bad || is_overrun),
                   "only bad packets are lost");
    bench_.cover("a bad packet", fate.is_bad);
    bench_.cover("an overrun", is_overrun);
  }

  void send(int port, bool drains) {
    Peer& peer = peers_[port];
    check_drop(port);
    const bool moves = drains || bench_.sometimes(port % 2);
    if (moves && !drains && !peer.sending) start_packet(port);
    set("rx_valid_i", port, moves && peer.sending);
    if (!moves || !peer.sending) return;

    TestPacket& packet = *peer.sending;
    set("rx_first_i", port, packet.bytes_moved == 0);
    std::copy_n(&packet.bytes[packet.bytes_moved], kBeatBytes,
                bench_["rx_data_i"].bytes() + port * kBeatBytes);
    packet.bytes_moved += kBeatBytes;
    if (packet.bytes_moved == packet.bytes.size()) peer.sending.reset();
  }

  TestPacket recognise(int port, const std::uint8_t* beat) {
    std::uint32_t serial = 0;
    std::memcpy(&serial, beat + kSerialByte, sizeof serial);
    auto entry = inside_.extract(serial);
    bench_.require(!entry.empty(), "a packet that comes out went in, and comes out once");
    TestPacket& packet = entry.mapped();
    LaneCounts& lane = peers_[port].lanes[packet.lane];
    bench_.require((packet.exits >> port & 1) != 0, "a packet follows its route");
    bench_.require(std::exchange(lane.last_serial[packet.ingress], serial) < serial,
                   "a packet keeps its place in its lane");
    lane.received += packet.cells();
    bench_.require(lane.received <= lane.offered, "a packet has its credits");
    bench_.cover("a packet that leaves while it arrives",
                 peers_[packet.ingress].sending.value_or(TestPacket{}).serial == serial);
    const int edges = cycles_ - packet.start_cycle - 1;
    bench_.require(edges >= stages_.to_send, "a packet passes all the stages");
    bench_.cover("a packet that waits for nothing", edges == stages_.to_send);

    const bool is_marked = (beat[kFecnByte] & ~packet.bytes[kFecnByte] & kFecnBit) != 0;
    if (is_marked && packet.bytes[kOpcodeByte] == kWrite) packet.bytes[kFecnByte] |= kFecnBit;
    bench_.cover("a mark", is_marked);
    return std::move(packet);
  }

  void receive(int port, bool drains) {
    Peer& peer = peers_[port];
    if (is_high("tx_valid_o", port)) {
      const std::uint8_t* beat = bench_["tx_data_o"].bytes() + port * kBeatBytes;
      bench_.require(is_high("tx_ready_i", port), "a beat was asked for");
      bench_.require(is_high("tx_first_o", port) == !peer.receiving, "a packet is whole");
      if (!peer.receiving) peer.receiving = recognise(port, beat);
      TestPacket& packet = *peer.receiving;
      bench_.require(std::equal(beat, beat + kBeatBytes, &packet.bytes[packet.bytes_moved]),
                     "a packet's bytes are those that went in");
      packet.bytes_moved += kBeatBytes;
      if (packet.bytes_moved == packet.bytes.size()) peer.receiving.reset();
    }
    set("tx_ready_i", port, drains || bench_.sometimes(2 + port % 2));
  }

  void exchange_credits(int port, bool drains) {
    std::vector<LaneCounts>& lanes = peers_[port].lanes;
    const bool listens = drains || bench_.sometimes(4);
    set("tx_credit_ready_i", port, listens);
    if (listens && is_high("tx_credit_valid_o", port)) {
      LaneCounts& lane = lanes.at(bench_["tx_credit_lane_o"].field(port, lane_bits_));
      lane.limit = bench_["tx_credit_limit_o"].field(port, 12);
      bench_.require(bench_["tx_credit_sent_o"].field(port, 12) == (lane.received & kCountMask),
                     "an update counts the blocks that were sent before it");
    }

    const bool tells = drains || bench_.sometimes(5);
    set("rx_credit_valid_i", port, tells);
    if (!tells) return;
    const std::size_t index = bench_.below(lanes_);
    LaneCounts& lane = lanes[index];
    lane.freed += bench_.up_to(lane.received - lane.freed);
    lane.offered = lane.freed + peer_cells_;
    bench_["rx_credit_lane_i"].set_field(port, lane_bits_, index);
    bench_["rx_credit_sent_i"].set_field(port, 12, lane.sent);
    bench_["rx_credit_limit_i"].set_field(port, 12, lane.offered);
  }

  bool is_at_rest() const {
    const auto lane_cells = static_cast<std::uint64_t>(bench_.parameter("LaneCells"));
    const auto has_all_credits = [&](const LaneCounts& lane) {
      return lane.credits() == lane_cells;
    };
    return inside_.empty() && bench_["held_cells_o"].get() == 0 &&
           std::all_of(peers_.begin(), peers_.end(), [&](const Peer& peer) {
             return !peer.sending && !peer.receiving &&
                    std::all_of(peer.lanes.begin(), peer.lanes.end(), has_all_credits);
           });
  }

  Lockstep& bench_;
  Stages stages_;
  int ports_;
  std::size_t lanes_;
  int lane_bits_;
  std::uint64_t packet_cells_;
  std::uint64_t peer_cells_;
  std::size_t lids_;  ///< in use
  int busy_cycles_;   ///< enough to fill a buffer
  std::vector<Peer> peers_;
  std::vector<std::uint64_t> routes_{0};  ///< by LID
  std::map<std::uint32_t, TestPacket> inside_;
  std::uint32_t serial_ = 0;
  int cycles_ = 0;
};

const SwitchBench<WEFT_PACKET_SWITCH_VARIANTS> kBench("packet_switch", {0, 4});

}  // namespace

void stimulate(Lockstep& bench, Stages stages) { run_afresh<Network>(bench, stages); }

}  // namespace weft::test::packet_switch_bench
