// A memory model of your own behind an adapter. Host 1 writes data from this memory to host 0
// through the verbs API, and the memory's access time limits the rate of the transfer.

#include <cstdio>
#include <cstring>
#include <vector>

#include <weft/harness/testbench.hpp>
#include <weft/hca/blocking_adapter.hpp>
#include <weft/hca/verbs.hpp>

constexpr weft::Bytes kBytes = 1 << 20;

/// A loosely timed TLM target, which has only `b_transport`.
class Memory : public sc_core::sc_module {
 public:
  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::access);
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(kBytes, 42);

 private:
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    std::uint8_t* place = &bytes.at(payload.get_address());
    std::uint8_t* data = payload.get_data_ptr();
    std::memcpy(payload.is_read() ? data : place, payload.is_read() ? place : data,
                payload.get_data_length());
    delay += sc_core::sc_time(400, sc_core::SC_NS);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
};

int sc_main(int /*argc*/, char** /*argv*/) {
  weft::Scenario scenario;
  scenario.settings.set("fabric.topology", "direct").set("hca.preset", "connectx7");
  weft::Testbench bench("bench", scenario);

  weft::Verbs sender("sender", bench.host(1));
  weft::BlockingAdapter adapter("adapter", /*threads=*/8);
  Memory memory("memory");
  sender.dma.bind(adapter.target);
  adapter.initiator.bind(memory.socket);
  weft::Verbs receiver("receiver", bench.host(0));  // unbound, so it uses this process's memory
  sc_core::sc_start(sc_core::SC_ZERO_TIME);

  std::vector<std::uint8_t> landing(kBytes);
  const weft::Segment from = sender.register_memory(std::uint64_t{0}, kBytes);
  const weft::Segment to = receiver.register_memory(landing.data(), kBytes);
  const auto pair = sender.create_queue_pair();
  weft::Verbs::connect(pair, receiver.create_queue_pair());
  sender.post(pair, {/*id=*/1, weft::Operation::kWrite, {from}, to.address});
  while (!sender.poll()) sc_core::sc_start(100, sc_core::SC_NS);

  // Eight parallel accesses of 512 B every 400 ns make 82 Gb/s.
  std::printf("%s at %.0f Gb/s\n", landing == memory.bytes ? "landed" : "corrupted",
              8 * kBytes / sc_core::sc_time_stamp().to_seconds() / 1e9);
  return 0;
}
