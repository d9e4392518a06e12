// Seeded property tests of two adapters on a link that loses and reorders.

#include <deque>
#include <set>

#include <weft/hca/verbs.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr Picoseconds kJitterPs = 3 * kMicrosecond;
constexpr int kMessages = 40;
constexpr Bytes kSlotBytes = 6000;

/// One direction of a cable that drops packets, or delays them so that others overtake them.
class Mangler : public sc_core::sc_module, public LinkEndpoint {
 public:
  Mangler(const sc_core::sc_module_name& name, Random random, double loss, bool reorders)
      : sc_module(name), random_(random), loss_(loss), reorders_(reorders) {}

  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase == LinkPhase::kPacket && random_.chance(loss_)) return tlm::TLM_COMPLETED;
    if (reorders_ && random_.chance(0.2))
      delay += to_sc_time(static_cast<Picoseconds>(random_.below(kJitterPs)));
    return sockets.tx->nb_transport_fw(transfer, phase, delay);
  }

  LinkSockets sockets{"link", *this};

 private:
  Random random_;
  double loss_;
  bool reorders_;
};

struct Unobserved : DeliveryObserver {
  void on_delivery(const Packet& /*packet*/, Picoseconds /*arrived_ps*/,
                   Picoseconds /*now*/) override {}
};

/// A host that posts a random mix of writes, sends and reads, and checks each completion. Each
/// message has its own slot in the host's four arrays.
class Host : public sc_core::sc_module {
 public:
  Host(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
       HostId id)
      : sc_module(name),
        hca("hca", context, config,
            {PortConfig{{100 * kGbps, 200 * kNanosecond}, config.link_end(), config.link_end()}},
            id, unobserved_),
        random_(context.seed, basename()),
        keeps_order_(!config.transport_traits.has_delivery_modes) {
    for (std::uint8_t& byte : memory_) byte = static_cast<std::uint8_t>(random_.bits());
    SC_HAS_PROCESS(Host);
    SC_METHOD(check_completions);
    sensitive << verbs.completion_event();
    dont_initialize();
    SC_METHOD(post_next_receive);
  }

  void start(Host& peer) {
    peer_ = &peer;
    verbs.register_memory(memory_.data(), static_cast<Bytes>(memory_.size()));
    pair = verbs.create_queue_pair();
  }

  void post_all() {
    for (RequestId id = 0; id < kMessages; ++id) {
      const auto operation = static_cast<Operation>(random_.below(3));
      const auto bytes =
          static_cast<Bytes>(1 + random_.below(random_.chance(0.3) ? 200 : kSlotBytes));
      const bool is_read = operation == Operation::kRead;
      Verbs::Request request{id, operation,
                             scattered(slot(is_read ? kReadInto : kSource, id), bytes),
                             peer_->slot(is_read ? kSource : kWrittenTo, id)};
      if (!is_read && bytes <= 200)
        request = {id, operation, {}, request.remote_address, bytes_at(request.local)};
      if (operation == Operation::kSend)
        peer_->sends_coming_.push_back(bytes_at({{slot(kSource, id), bytes}}));
      verbs.post(pair, request);
    }
  }

  bool is_done() const {
    return completed_.size() == kMessages && received_.size() == sends_coming_.size();
  }

  Hca hca;
  Verbs verbs{"verbs", hca};
  Verbs::QueuePairHandle pair;

 private:
  enum Array { kSource, kWrittenTo, kReadInto, kReceivedInto, kArrays };

  std::uint64_t slot(Array array, RequestId id) const {
    return reinterpret_cast<std::uintptr_t>(memory_.data()) + (array * kMessages + id) * kSlotBytes;
  }

  std::vector<std::uint8_t> bytes_at(const Segments& segments) const {
    const auto first =
        memory_.begin() + static_cast<std::ptrdiff_t>(segments.front().address - slot(kSource, 0));
    return {first,
            first + static_cast<std::ptrdiff_t>(segments.back().address + segments.back().bytes -
                                                segments.front().address)};
  }

  Segments scattered(std::uint64_t address, Bytes bytes) {
    const std::uint64_t cut = random_.below(bytes);
    return {{address, static_cast<Bytes>(cut)}, {address + cut, bytes - static_cast<Bytes>(cut)}};
  }

  /// Receives are posted so slowly that some sends find none.
  void post_next_receive() {
    if (peer_ != nullptr) {
      verbs.post_receive(
          pair, {receives_posted_, scattered(slot(kReceivedInto, receives_posted_), kSlotBytes)});
      ++receives_posted_;
    }
    if (receives_posted_ < kMessages) next_trigger(4, sc_core::SC_US);
  }

  void note_once(std::set<RequestId>& ids, RequestId id) const {
    EXPECT_TRUE(!keeps_order_ || id == ids.size()) << name();
    EXPECT_TRUE(ids.insert(id).second) << name();
  }

  void check_completions() {
    while (const auto completion = verbs.poll()) {
      const auto [id, bytes] = std::pair(completion->id, completion->bytes);
      ASSERT_EQ(completion->status, Completion::Status::kSuccess) << name();
      if (completion->kind == Completion::Kind::kReceived) {
        note_once(received_, id);
        EXPECT_TRUE(bytes_at({{slot(kReceivedInto, id), bytes}}) == sends_coming_.at(id)) << name();
        continue;
      }
      note_once(completed_, id);
      const auto mine = [&, id = id, bytes = bytes](Array array) {
        return bytes_at({{slot(array, id), bytes}});
      };
      const auto theirs = [&, id = id, bytes = bytes](Array array) {
        return peer_->bytes_at({{peer_->slot(array, id), bytes}});
      };
      EXPECT_TRUE(completion->operation != Operation::kWrite || theirs(kWrittenTo) == mine(kSource))
          << name();
      EXPECT_TRUE(completion->operation != Operation::kRead || mine(kReadInto) == theirs(kSource))
          << name();
    }
  }

  static inline Unobserved unobserved_;
  Random random_;
  bool keeps_order_;
  std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(kArrays * kMessages * kSlotBytes);
  Host* peer_ = nullptr;
  std::vector<std::vector<std::uint8_t>> sends_coming_;
  std::set<RequestId> completed_;
  std::set<RequestId> received_;
  RequestId receives_posted_ = 0;
};

/// The sequence numbers wrap part of the way through each trial.
Settings trial_settings(std::uint64_t seed, Settings settings) {
  Random random(seed, "settings");
  settings.set("link.mtu", "512").set("hca.ack_timeout", "200us").set("hca.retries", "100");
  settings.set("hca.preset", random.chance(0.5) ? "ideal" : "connectx5");
  settings.set("hca.ack_every", random.chance(0.5) ? "1" : "5")
      .set("hca.outstanding_reads", random.chance(0.5) ? "2" : "16");
  const int sequence_bits = settings.text("hca.transport") == "uet" ? 32 : 24;
  return settings.set("hca.first_sequence",
                      std::to_string((1ULL << sequence_bits) - 1 - random.below(100)));
}

Settings rdma(const char* recovery) {
  return settings_of({{"hca.recovery", recovery}, {"hca.reorder_window", "10us"}});
}

Settings ultra_ethernet(const char* congestion, const char* infers_losses) {
  return settings_of({{"fabric.protocol", "ultra_ethernet"},
                      {"hca.congestion", congestion},
                      {"hca.uet.infer_losses", infers_losses}});
}

LinkConfig link_config_of(const Settings& settings) {
  LinkConfig link = LinkConfig::from(settings);
  link.framing = framing_in(settings);
  link.base_round_trip_ps = 2 * kMicrosecond;
  return link;
}

struct Trial : sc_core::sc_module {
  Trial(const sc_core::sc_module_name& name, EventWheel& wheel, std::uint64_t seed,
        const Settings& settings, double loss, bool reorders)
      : sc_module(name),
        link(link_config_of(settings)),
        config(HcaConfig::from(settings)),
        a("a", {wheel, link, packets, payloads, seed}, config, 0),
        b("b", {wheel, link, packets, payloads, seed}, config, 1),
        a_to_b("a_to_b", Random(seed, "there"), loss, reorders),
        b_to_a("b_to_a", Random(seed, "back"), loss, reorders) {
    for (auto [from, cable, to] : {std::tuple{&a, &a_to_b, &b}, {&b, &b_to_a, &a}}) {
      from->hca.port(0).sockets().tx.bind(cable->sockets.rx);
      cable->sockets.tx.bind(to->hca.port(0).sockets().rx);
    }
  }

  LinkConfig link;
  HcaConfig config;
  PacketPool packets;
  PayloadPool payloads;
  Host a, b;
  Mangler a_to_b, b_to_a;
};

/// Returns the adapters' counters, summed over all seeds.
HcaCounters run_trials(const Settings& transport, double loss, bool reorders,
                       bool limits_receives = true) {
  EventWheel wheel("wheel");
  std::deque<Trial> trials;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    Settings settings = trial_settings(seed, transport);
    if (!limits_receives) settings.set("hca.rnr_retries", "0");
    trials.emplace_back(("seed" + std::to_string(seed)).c_str(), wheel, seed, settings, loss,
                        reorders);
  }
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  for (Trial& trial : trials) {
    trial.a.start(trial.b);
    trial.b.start(trial.a);
    Verbs::connect(trial.a.pair, trial.b.pair);
  }
  if (!limits_receives) sc_core::sc_start(1, sc_core::SC_MS);
  for (Trial& trial : trials) {
    trial.a.post_all();
    trial.b.post_all();
  }
  sc_core::sc_start(1, sc_core::SC_SEC);

  HcaCounters sum;
  for (const Trial& trial : trials) {
    EXPECT_TRUE(trial.a.is_done() && trial.b.is_done()) << trial.name();
    EXPECT_EQ(trial.payloads.size(), 0) << trial.name();
    sum.retransmits += trial.a.hca.counters().retransmits + trial.b.hca.counters().retransmits;
    sum.not_ready_naks += trial.a.hca.counters().not_ready_naks;
  }
  return sum;
}

}  // namespace

TEST(TransportProperty, GoBackNSurvivesLoss) {
  EXPECT_GT(run_trials(rdma("go_back_n"), 0.03, false).not_ready_naks, 0);
}
TEST(TransportProperty, GoBackNSurvivesLossAndReordering) {
  EXPECT_GT(run_trials(rdma("go_back_n"), 0.03, true).retransmits, 0);
}
TEST(TransportProperty, SelectiveSurvivesHeavyLoss) {
  EXPECT_GT(run_trials(rdma("selective"), 0.25, false).not_ready_naks, 0);
}
TEST(TransportProperty, SelectiveSurvivesLossAndReordering) {
  EXPECT_GT(run_trials(rdma("selective"), 0.05, true).retransmits, 0);
}

TEST(TransportProperty, SelectiveNeverTakesReorderingForLoss) {
  EXPECT_EQ(run_trials(rdma("selective"), 0, true, false).retransmits, 0);
}
TEST(TransportProperty, GoBackNDoes) {
  EXPECT_GT(run_trials(rdma("go_back_n"), 0, true, false).retransmits, 1000);
}

TEST(TransportProperty, UltraEthernetSurvivesHeavyLossByTimeouts) {
  EXPECT_GT(run_trials(ultra_ethernet("nscc", "false"), 0.1, false).not_ready_naks, 0);
}
TEST(TransportProperty, UltraEthernetSurvivesLossAndReorderingByInference) {
  EXPECT_GT(run_trials(ultra_ethernet("nscc", "true"), 0.05, true).retransmits, 0);
}
TEST(TransportProperty, UltraEthernetSurvivesTheLossOfCredit) {
  EXPECT_GT(run_trials(ultra_ethernet("rccc", "false"), 0.05, true).retransmits, 0);
}
TEST(TransportProperty, UltraEthernetTakesNoReorderingForLossWhereSwitchesTrim) {
  EXPECT_EQ(run_trials(ultra_ethernet("nscc", "false"), 0, true, false).retransmits, 0);
}

}  // namespace weft
