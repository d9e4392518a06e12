// Atomics on a user's own memory.

#include <deque>
#include <numeric>

#include <tlm_utils/simple_target_socket.h>

#include <weft/harness/testbench.hpp>
#include <weft/hca/blocking_adapter.hpp>
#include <weft/hca/verbs.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Word = std::uint64_t;
constexpr std::size_t kWords = 1024;

/// A host with an array of words. If `memory_ns` is not 0, the adapter reaches the words through
/// its `dma` socket, with that latency.
class WordHost : public sc_core::sc_module {
 public:
  WordHost(const sc_core::sc_module_name& name, Hca& hca, int memory_ns)
      : sc_module(name), verbs("verbs", hca), memory_ns_(memory_ns) {
    if (memory_ns == 0) return;
    socket_.emplace("socket").register_b_transport(this, &WordHost::access);
    verbs.dma.bind(adapter_.emplace("adapter").target);
    adapter_->initiator.bind(*socket_);
  }

  /// With a socket, this registers one word more than the array has.
  void register_words() {
    base_ = socket_ ? verbs.register_memory(Word{0}, 8 * (kWords + 1)).address
                    : verbs.register_memory(words.data(), 8 * kWords).address;
  }
  Segment word(std::size_t place) const { return {base_ + 8 * place, 8}; }

  std::vector<Completion::Status> statuses() {
    std::vector<Completion::Status> all;
    while (const auto completion = verbs.poll()) all.push_back(completion->status);
    return all;
  }

  Verbs verbs;
  std::vector<Word> words = std::vector<Word>(kWords);
  int reads = 0;
  int writes = 0;

 private:
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    wait(payload.is_read() ? memory_ns_ : 0, sc_core::SC_NS);
    if (payload.get_address() >= 8 * kWords)
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    void* place = &words[payload.get_address() / 8];
    void* data = payload.get_data_ptr();
    std::memcpy(payload.is_read() ? data : place, payload.is_read() ? place : data,
                payload.get_data_length());
    ++(payload.is_read() ? reads : writes);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  int memory_ns_;
  Word base_ = 0;
  std::optional<tlm_utils::simple_target_socket<WordHost>> socket_;
  std::optional<BlockingAdapter> adapter_;
};

/// Every other host has a connection to host 0.
struct WordFabric {
  WordFabric(const std::string& toml, HostId count, int memory_ns)
      : bench("bench", Scenario::parse(toml)) {
    for (HostId id = 0; id < count; ++id)
      hosts.emplace_back(fmt::format("host{}", id).c_str(), bench.host(id), memory_ns);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    for (WordHost& host : hosts) {
      host.register_words();
      pairs.push_back(host.verbs.create_queue_pair());
      far_pairs.push_back(hosts[0].verbs.create_queue_pair());
      if (pairs.size() > 1) Verbs::connect(pairs.back(), far_pairs.back());
    }
  }

  void post(HostId host, const Verbs::Request& request) {
    hosts[host].verbs.post(pairs[host], request);
  }
  Word address(std::size_t place) const { return hosts[0].word(place).address; }

  Testbench bench;
  std::deque<WordHost> hosts;
  std::vector<Verbs::QueuePairHandle> pairs;
  std::vector<Verbs::QueuePairHandle> far_pairs;
};

const std::string kTwoHosts = "fabric.topology = 'direct'\n";
const std::string kSlowPcie = "hca.pcie.read_latency = '400ns'\n";
constexpr auto kDone = Completion::Status::kSuccess;

/// Posts several operations at once on one queue pair. Each must see the effects of the earlier
/// ones.
void expect_program_order(const std::string& toml, int memory_ns) {
  WordFabric fabric(kTwoHosts + toml, 2, memory_ns);
  WordHost& near = fabric.hosts[1];
  const Word counter = fabric.address(3);
  near.words[10] = 0x0102'0304'0506'0708;
  near.words[11] = 77;
  fabric.post(1, {0, Operation::kWrite, {near.word(10)}, counter});
  fabric.post(1, Verbs::fetch_add(1, near.word(1), counter, ~Word{0}));
  fabric.post(1, Verbs::compare_swap(2, near.word(2), counter, 5, 6));
  fabric.post(1, Verbs::compare_swap(3, near.word(3), counter, 0x0102'0304'0506'0707, 9));
  fabric.post(1, Verbs::fetch_add(4, near.word(4), counter, 1));
  fabric.post(1, {5, Operation::kWrite, {near.word(11)}, counter});
  fabric.post(1, Verbs::fetch_add(6, near.word(5), counter, 3));
  fabric.post(1, {7, Operation::kRead, {near.word(6)}, counter});
  sc_core::sc_start(100, sc_core::SC_US);
  EXPECT_EQ(near.statuses(), std::vector(8, kDone));
  EXPECT_THAT(
      std::vector(&near.words[1], &near.words[7]),
      ElementsAre(0x0102'0304'0506'0708, 0x0102'0304'0506'0707, 0x0102'0304'0506'0707, 9, 77, 80));
  EXPECT_EQ(fabric.hosts[0].words[3], 80);
}

TEST(VerbsAtomics, KeepTheirOrderWithNoHostDelay) { expect_program_order("", 0); }
TEST(VerbsAtomics, KeepTheirOrderOverPcie) { expect_program_order(kSlowPcie, 0); }
TEST(VerbsAtomics, KeepTheirOrderInAUsersMemory) { expect_program_order(kSlowPcie, 300); }

TEST(VerbsAtomics, HoldTheLockForAsLongAsTheUsersMemoryTakes) {
  WordFabric fabric(kTwoHosts + kSlowPcie, 2, 600);
  for (RequestId id = 0; id < 200; ++id)
    fabric.post(1, Verbs::fetch_add(id, fabric.hosts[1].word(id), fabric.address(0), 1));
  sc_core::sc_start(20, sc_core::SC_US);
  const Word early = fabric.hosts[0].words[0];
  sc_core::sc_start(100, sc_core::SC_US);
  EXPECT_EQ(fabric.hosts[0].words[0] - early, 100'000 / (400 + 600));
  sc_core::sc_start(100, sc_core::SC_US);
  EXPECT_EQ(fabric.hosts[0].reads, 200);
  EXPECT_EQ(fabric.hosts[0].writes, 200);
}

constexpr std::size_t kEach = 60;

/// Each atomic is followed by a write, a read or a send.
void post_mixture(WordFabric& fabric, HostId id) {
  WordHost& host = fabric.hosts[id];
  for (std::size_t i = 0; i < kEach; ++i) {
    fabric.post(id, Verbs::fetch_add(i, host.word(i), fabric.address(0), 1));
    const std::size_t far = id * kEach + i;
    const Operation other =
        std::array{Operation::kWrite, Operation::kRead, Operation::kSend}[i % 3];
    (other == Operation::kRead ? fabric.hosts[0].words[far] : host.words[kEach + i]) = far;
    if (other == Operation::kSend)
      fabric.hosts[0].verbs.post_receive(fabric.far_pairs[id], {far, {fabric.hosts[0].word(far)}});
    fabric.post(id, {far, other, {host.word(kEach + i)}, fabric.address(far)});
  }
}

void expect_each_value_once(const std::string& keys, int memory_ns) {
  constexpr HostId kHosts = 6;
  WordFabric fabric(keys + R"(
    fabric = { topology = "leaf_spine", leaves = 2, spines = 3, hosts_per_leaf = 3 }
    link.loss = 0.02
    switch.routing.policy = "spray"
    hca.ack_timeout = "30us"
    hca.retries = 1000
    hca.first_sequence = 16_777_200
    override.far = { match = "spine0", switch.pipeline.route_cycles = 900 })",
                    kHosts, memory_ns);
  for (HostId id = 1; id < kHosts; ++id) post_mixture(fabric, id);
  sc_core::sc_start(20, sc_core::SC_MS);

  std::vector<Word> returned;
  for (HostId id = 1; id < kHosts; ++id) {
    const std::vector<Word>& words = fabric.hosts[id].words;
    EXPECT_EQ(fabric.hosts[id].statuses(), std::vector(2 * kEach, kDone));
    EXPECT_TRUE(std::is_sorted(words.data(), &words[kEach]));
    returned.insert(returned.end(), words.data(), &words[kEach]);
    std::vector<Word> moved(kEach);
    std::iota(moved.begin(), moved.end(), id * kEach);
    EXPECT_TRUE(std::equal(moved.begin(), moved.end(), &words[kEach]));
    EXPECT_TRUE(std::equal(moved.begin(), moved.end(), &fabric.hosts[0].words[id * kEach]));
  }
  std::vector<Word> all((kHosts - 1) * kEach);
  std::iota(all.begin(), all.end(), 0);
  std::sort(returned.begin(), returned.end());
  EXPECT_EQ(returned, all);
  EXPECT_EQ(fabric.hosts[0].words[0], all.size());
  const Metrics metrics = fabric.bench.result().metrics;
  EXPECT_GT(metrics.at("atomics.repeated"), 0);
  EXPECT_GT(metrics.at("reorder.packets"), 0);
}

const std::string kGoBack = "hca.recovery = 'go_back_n'\n";
const std::string kSelective = "hca.recovery = 'selective'\nhca.reorder_window = '500ns'\n";
const std::string kFewReads = "hca.outstanding_reads = 3\n";

TEST(VerbsAtomics, AreExecutedOnceUnderGoBackN) { expect_each_value_once(kGoBack, 0); }
TEST(VerbsAtomics, AreExecutedOnceUnderGoBackNOverPcie) {
  expect_each_value_once(kGoBack + kSlowPcie + kFewReads, 0);
}
TEST(VerbsAtomics, AreExecutedOnceUnderGoBackNInAUsersMemory) {
  expect_each_value_once(kGoBack + kSlowPcie, 100);
}
TEST(VerbsAtomics, AreExecutedOnceUnderSelectiveRepeat) { expect_each_value_once(kSelective, 0); }
TEST(VerbsAtomics, AreExecutedOnceUnderSelectiveRepeatOverPcie) {
  expect_each_value_once(kSelective + kSlowPcie, 0);
}
TEST(VerbsAtomics, AreExecutedOnceUnderSelectiveRepeatInAUsersMemory) {
  expect_each_value_once(kSelective + kSlowPcie + kFewReads, 100);
}

TEST(VerbsAtomics, FailIfTheMemoryRefuses) {
  sc_core::sc_report_handler::set_actions("weft/dma", sc_core::SC_DO_NOTHING);
  WordFabric fabric(kTwoHosts + kSlowPcie, 2, 100);
  for (const std::size_t place : {std::size_t{0}, kWords, std::size_t{1}})
    fabric.post(1, Verbs::fetch_add(place, fabric.hosts[1].word(0), fabric.address(place), 1));
  sc_core::sc_start(1, sc_core::SC_MS);
  EXPECT_THAT(fabric.hosts[1].statuses(), ElementsAre(kDone, Completion::Status::kRemoteAccessError,
                                                      Completion::Status::kFlushed));
  EXPECT_EQ(fabric.hosts[0].words[0], 1);
}

TEST(VerbsAtomics, AreRefusedWithTheReason) {
  WordFabric fabric(kTwoHosts, 2, 0);
  const Segment result = fabric.hosts[1].word(0);
  const auto refusal = [&](const Segment& local, Word address) {
    return error_of([&] { fabric.post(1, Verbs::fetch_add(1, local, address, 1)); });
  };
  EXPECT_THAT(refusal(result, fabric.address(0) + 4), HasSubstr("not aligned"));
  EXPECT_THAT(refusal({result.address, 16}, fabric.address(0)), HasSubstr("acts on 8 B"));
  EXPECT_THAT(refusal(result, fabric.address(kWords)), HasSubstr("registered"));
  fabric.pairs[1] = fabric.hosts[1].verbs.create_queue_pair(ServiceType::kUnreliable);
  EXPECT_THAT(refusal(result, fabric.address(0)), HasSubstr("only a reliable connection"));
}

}  // namespace
}  // namespace weft
