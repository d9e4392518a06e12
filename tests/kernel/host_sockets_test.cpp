// A user's own memory and CPU on an adapter's sockets.

#include <cstring>
#include <numeric>

#include <tlm_utils/peq_with_get.h>

#include <weft/harness/testbench.hpp>
#include <weft/hca/blocking_adapter.hpp>
#include <weft/hca/verbs.hpp>

#include "support/base_protocol_checker.hpp"
#include "support/testing.hpp"

namespace weft {
namespace {

using Payload = tlm::tlm_generic_payload;

constexpr Bytes kBytes = 200'000;
constexpr int kTags = 8;

/// The ways in which the base protocol lets a target answer.
enum class Style {
  kBlocking,
  kFourPhase,
  kEndsRequestInReturn,
  kRespondsInReturn,
  kCompletesEarly
};

/// Serves any number of accesses at once, each in `latency`.
class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_core::sc_module_name& name, Style style, const sc_core::sc_time& latency)
      : sc_module(name), style_(style), latency_(latency) {
    std::iota(bytes.begin(), bytes.begin() + kBytes, 0);
    if (style == Style::kBlocking) {
      socket.register_b_transport(this, &Memory::access_blocking);
      return;
    }
    socket.register_nb_transport_fw(this, &Memory::forward);
    SC_HAS_PROCESS(Memory);
    SC_METHOD(call_back);
    sensitive << to_accept_.get_event() << to_answer_.get_event();
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(2 * kBytes);

 private:
  void access(Payload& payload) {
    if (payload.get_address() + payload.get_data_length() > bytes.size()) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    EXPECT_LE(payload.get_address() % 4096 + payload.get_data_length(), 4096);
    std::uint8_t* place = &bytes[payload.get_address()];
    std::uint8_t* data = payload.get_data_ptr();
    std::memcpy(payload.is_read() ? data : place, payload.is_read() ? place : data,
                payload.get_data_length());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  void access_blocking(Payload& payload, sc_core::sc_time& /*delay*/) {
    wait(latency_);
    access(payload);
  }

  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    if (style_ == Style::kFourPhase)
      to_accept_.notify(payload, delay + sc_core::sc_time(1, sc_core::SC_NS));
    if (style_ == Style::kFourPhase || style_ == Style::kEndsRequestInReturn) {
      to_answer_.notify(payload, delay + latency_);
      if (style_ == Style::kFourPhase) return tlm::TLM_ACCEPTED;
      phase = tlm::END_REQ;
      return tlm::TLM_UPDATED;
    }
    access(payload);
    delay += latency_;
    phase = tlm::BEGIN_RESP;
    return style_ == Style::kCompletesEarly ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
  }

  void call_back() {
    const auto call = [&](Payload& payload, tlm::tlm_phase phase) {
      sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
      return socket->nb_transport_bw(payload, phase, delay);
    };
    while (Payload* payload = to_accept_.get_next_transaction()) call(*payload, tlm::END_REQ);
    while (Payload* payload = to_answer_.get_next_transaction()) {
      access(*payload);
      EXPECT_EQ(call(*payload, tlm::BEGIN_RESP), tlm::TLM_COMPLETED);
    }
  }

  Style style_;
  sc_core::sc_time latency_;
  tlm_utils::peq_with_get<Payload> to_accept_{"to_accept"};
  tlm_utils::peq_with_get<Payload> to_answer_{"to_answer"};
};

struct Cpu : sc_core::sc_module {
  explicit Cpu(const sc_core::sc_module_name& name) : sc_module(name) {}

  tlm::tlm_response_status ring(std::array<std::uint32_t, 2> words, sc_dt::uint64 address = 0) {
    struct : tlm::tlm_mm_interface {
      void free(Payload* /*payload*/) override {}
    } manager;
    Payload payload(&manager);
    payload.acquire();
    payload.set_write();
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(words.data()));
    payload.set_data_length(sizeof words);
    payload.set_streaming_width(sizeof words);
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    EXPECT_EQ(socket->nb_transport_fw(payload, phase, delay), tlm::TLM_COMPLETED);
    return payload.get_response_status();
  }

  tlm_utils::simple_initiator_socket<Cpu> socket{"socket"};
};

/// Host 1 has a memory model and a CPU model; host 0 has this process's memory.
struct Rig {
  Rig(Style style, int latency_ns)
      : memory("memory", style, sc_core::sc_time(latency_ns, sc_core::SC_NS)) {
    cpu.socket.bind(doorbell_checker.target);
    doorbell_checker.initiator.bind(near.doorbell);
    near.dma.bind(dma_checker.target);
    if (style == Style::kBlocking) {
      dma_checker.initiator.bind(adapter.emplace("adapter").target);
      adapter->initiator.bind(memory.socket);
    } else {
      dma_checker.initiator.bind(memory.socket);
    }
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    near.register_memory(std::uint64_t{0}, 3 * kBytes);  // more than there is
    remote = far.register_memory(far_bytes.data(), kBytes);
    pair = near.create_queue_pair();
    far_pair = far.create_queue_pair();
    Verbs::connect(pair, far_pair);
  }

  /// Returns the time that the request took, in ns.
  double finish(RequestId id) {
    const Picoseconds start_ps = from_sc_time(sc_core::sc_time_stamp());
    std::optional<Completion> completion;
    for (int step = 0; step < 10'000 && !(completion = near.poll()); ++step)
      sc_core::sc_start(100, sc_core::SC_NS);
    EXPECT_TRUE(completion && completion->id == id &&
                completion->status == Completion::Status::kSuccess);
    return in_ns(from_sc_time(sc_core::sc_time_stamp()) - start_ps);
  }

  Testbench bench{
      "bench", Scenario::parse(fmt::format(
                   "fabric.topology = 'direct'\nhca.pcie = {{ tags = {}, read_latency = '200ns' }}",
                   kTags))};
  Verbs near{"near", bench.host(1)};
  Verbs far{"far", bench.host(0)};
  test::BaseProtocolChecker dma_checker{"dma_checker"};
  test::BaseProtocolChecker doorbell_checker{"doorbell_checker"};
  std::optional<BlockingAdapter> adapter;
  Memory memory;
  Cpu cpu{"cpu"};
  std::vector<std::uint8_t> far_bytes = std::vector<std::uint8_t>(kBytes);
  Segment remote;
  Verbs::QueuePairHandle pair, far_pair;
};

/// Sends the first part of host 1's memory to host 0, and reads it back into the second part.
void expect_round_trip(Style style, int latency_ns, double ns_per_read) {
  Rig rig(style, latency_ns);
  rig.near.post(rig.pair, {1, Operation::kWrite, {{0, kBytes}}, rig.remote.address});
  const auto reads = static_cast<double>(divide_up(kBytes, 512));
  EXPECT_NEAR(rig.finish(1), reads * ns_per_read, 0.03 * reads * ns_per_read);
  rig.near.post(
      rig.pair,
      {2, Operation::kRead, {{kBytes, 777}, {kBytes + 777, kBytes - 777}}, rig.remote.address});
  rig.finish(2);
  EXPECT_TRUE(std::equal(rig.far_bytes.begin(), rig.far_bytes.end(), rig.memory.bytes.begin()));
  EXPECT_TRUE(
      std::equal(rig.far_bytes.begin(), rig.far_bytes.end(), rig.memory.bytes.begin() + kBytes));
  EXPECT_TRUE(rig.dma_checker.is_idle());
  EXPECT_GT(rig.dma_checker.finished, 3 * kBytes / 512);
  EXPECT_LE(rig.dma_checker.most_reads_outstanding, kTags);
}

}  // namespace

// A read holds its tag for the PCIe link's 200 ns plus the memory's latency.
TEST(DmaSocket, WithABlockingTarget) { expect_round_trip(Style::kBlocking, 600, 800.0 / kTags); }
TEST(DmaSocket, WithAFourPhaseTarget) { expect_round_trip(Style::kFourPhase, 600, 800.0 / kTags); }
TEST(DmaSocket, WithASlowerFourPhaseTarget) {
  expect_round_trip(Style::kFourPhase, 3000, 3200.0 / kTags);
}
TEST(DmaSocket, WithEndReqInTheReturnPath) {
  expect_round_trip(Style::kEndsRequestInReturn, 600, 800.0 / kTags);
}
// These targets end a request only with its response, so they serve one request at a time.
TEST(DmaSocket, WithBeginRespInTheReturnPath) {
  expect_round_trip(Style::kRespondsInReturn, 100, 100);
}
TEST(DmaSocket, WithEarlyCompletion) { expect_round_trip(Style::kCompletesEarly, 100, 100); }

TEST(DmaSocket, AnErrorResponseIsReported) {
  Rig rig(Style::kFourPhase, 10);
  rig.near.post(rig.pair, {1, Operation::kWrite, {{2 * kBytes, 8}}, rig.remote.address});
  EXPECT_THAT(error_of([] { sc_core::sc_start(); }),
              HasSubstr("TLM_ADDRESS_ERROR_RESPONSE at address 0x61a80"));
}

/// Posts three requests, of which only the second touches memory that does not exist. Returns their
/// statuses.
std::vector<Completion::Status> statuses_around_error(Operation operation, bool is_remote) {
  sc_core::sc_report_handler::set_actions("weft/dma", sc_core::SC_DO_NOTHING);
  Rig rig(Style::kFourPhase, 10);
  Verbs& poster = is_remote ? rig.far : rig.near;
  for (const std::uint64_t address :
       {std::uint64_t{0}, std::uint64_t{2 * kBytes - 5000}, std::uint64_t{64}}) {
    const Verbs::Request request =
        is_remote ? Verbs::Request{address, operation, {{rig.remote.address, 10'000}}, address}
                  : Verbs::Request{address, operation, {{address, 10'000}}, rig.remote.address};
    poster.post(is_remote ? rig.far_pair : rig.pair, request);
  }
  sc_core::sc_start(1, sc_core::SC_MS);
  std::vector<Completion::Status> statuses;
  while (const auto completion = poster.poll()) statuses.push_back(completion->status);
  return statuses;
}

auto is_one_failure(Completion::Status status) {
  return ElementsAre(Completion::Status::kSuccess, status, Completion::Status::kFlushed);
}

TEST(DmaError, FailsAWriteThatCannotBeFetched) {
  EXPECT_THAT(statuses_around_error(Operation::kWrite, false),
              is_one_failure(Completion::Status::kLocalAccessError));
}
TEST(DmaError, FailsAReadThatCannotBeStored) {
  EXPECT_THAT(statuses_around_error(Operation::kRead, false),
              is_one_failure(Completion::Status::kLocalAccessError));
}
TEST(DmaError, FailsAWriteThatTheFarHostCannotStore) {
  EXPECT_THAT(statuses_around_error(Operation::kWrite, true),
              is_one_failure(Completion::Status::kRemoteAccessError));
}
TEST(DmaError, FailsAReadThatTheFarHostCannotFetch) {
  EXPECT_THAT(statuses_around_error(Operation::kRead, true),
              is_one_failure(Completion::Status::kRemoteAccessError));
}

TEST(DmaError, FailsAReceiveThatCannotBeStored) {
  sc_core::sc_report_handler::set_actions("weft/dma", sc_core::SC_DO_NOTHING);
  Rig rig(Style::kFourPhase, 10);
  rig.near.post_receive(rig.pair, {9, {{2 * kBytes, 8}}});
  rig.far.post(rig.far_pair, {1, Operation::kSend, {}, 0, {7, 8, 9}});
  sc_core::sc_start(1, sc_core::SC_MS);
  EXPECT_EQ(rig.near.poll().value().status, Completion::Status::kLocalAccessError);
  EXPECT_EQ(rig.far.poll().value().status, Completion::Status::kRemoteAccessError);
}

TEST(Verbs, AWriteBehindASlowReadRepeatsNothing) {
  Rig rig(Style::kFourPhase, 3000);
  rig.far.post(rig.far_pair, {1, Operation::kRead, {{rig.remote.address, 50'000}}, 0});
  rig.far.post(rig.far_pair, {2, Operation::kWrite, {}, kBytes, {1}});
  sc_core::sc_start(1, sc_core::SC_MS);
  EXPECT_EQ(rig.far.poll().value().id, 1);
  EXPECT_EQ(rig.far.poll().value().id, 2);
  EXPECT_EQ(rig.bench.host(0).counters().retransmits, 0);
}

DECLARE_EXTENDED_PHASE(ignorable_phase);

TEST(DmaSocket, WithABlockingTargetIgnoresAnIgnorablePhase) {
  Cpu cpu("cpu");
  BlockingAdapter adapter("adapter");
  Memory memory("memory", Style::kBlocking, sc_core::SC_ZERO_TIME);
  cpu.socket.bind(adapter.target);
  adapter.initiator.bind(memory.socket);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  tlm::tlm_generic_payload payload;
  tlm::tlm_phase phase = ignorable_phase;
  sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
  EXPECT_EQ(cpu.socket->nb_transport_fw(payload, phase, delay), tlm::TLM_ACCEPTED);
  sc_core::sc_start(1, sc_core::SC_US);
  EXPECT_EQ(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
}

TEST(DoorbellSocket, StartsWhatIsStagedAndRefusesTheRest) {
  Rig rig(Style::kFourPhase, 10);
  for (RequestId id = 1; id <= 2; ++id)
    rig.near.stage(rig.pair, {id, Operation::kWrite, {{5, 8}}, rig.remote.address});
  sc_core::sc_start(1, sc_core::SC_MS);
  EXPECT_FALSE(rig.near.poll());
  EXPECT_EQ(rig.cpu.ring({rig.pair.number, 3}), tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_EQ(rig.cpu.ring({rig.pair.number, 2}, 8), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(rig.cpu.ring({rig.pair.number, 2}), tlm::TLM_OK_RESPONSE);
  rig.finish(1);
  rig.finish(2);
  EXPECT_EQ(rig.far_bytes[0], 5);
  EXPECT_EQ(rig.doorbell_checker.finished, 3);
}

TEST(Verbs, RefusesMisuseAndReportsAShortBuffer) {
  Rig rig(Style::kFourPhase, 10);
  const auto error = [&](const Verbs::Request& request) {
    return error_of([&] { rig.near.post(rig.pair, request); });
  };
  EXPECT_THAT(error({1, Operation::kWrite, {{3 * kBytes - 4, 8}}, rig.remote.address}),
              HasSubstr("near: a buffer is not within"));
  EXPECT_THAT(error({1, Operation::kWrite, {{0, 8}}, rig.remote.address + kBytes - 4}),
              HasSubstr("far: a buffer is not within"));
  EXPECT_THAT(error_of([&] { rig.far.register_memory(std::uint64_t{64}, 8); }),
              HasSubstr("register a pointer"));

  rig.far.post_receive(rig.far_pair, {9, {{rig.remote.address, 2}}});
  rig.near.post(rig.pair, {1, Operation::kSend, {}, 0, {7, 8, 9}});
  rig.finish(1);
  EXPECT_EQ(rig.far.poll()->status, Completion::Status::kTooLong);
  EXPECT_EQ(std::tuple(rig.far_bytes[1], rig.far_bytes[2]), std::tuple(8, 0));
}

TEST(Verbs, ADatagramNeedsAPostedReceive) {
  Rig rig(Style::kFourPhase, 10);
  const auto from = rig.near.create_queue_pair(ServiceType::kDatagram);
  const auto to = rig.far.create_queue_pair(ServiceType::kDatagram);
  for (std::uint8_t id = 1; id <= 2; ++id) {
    if (id == 2) rig.far.post_receive(to, {9, {rig.remote}});
    rig.near.post(from, {id, Operation::kSend, {}, 0, {id}, to});
    rig.finish(id);
    sc_core::sc_start(10, sc_core::SC_US);
    EXPECT_EQ(rig.far.poll().has_value(), id == 2);
  }
  EXPECT_EQ(rig.far_bytes[0], 2);
}

}  // namespace weft
