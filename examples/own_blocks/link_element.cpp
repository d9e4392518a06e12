// A TLM module of your own in one link: a retimer, which delays every frame and counts the packets.

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <weft/fabric/element_model.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/link/link_element.hpp>

namespace {

const weft::DurationParameter kLatency =
    weft::declare("element.*.latency", "50ns", "What the retimer adds, each way.")
        .between("0ns", "1ms")
        .when("element.*.model", {"retimer"});

const weft::Counter kRetimed("retimer.packets", "Packets that passed a retimer.");

class Retimer final : public weft::LinkElement {
 public:
  Retimer(const sc_core::sc_module_name& name, weft::Picoseconds latency_ps)
      : LinkElement(name), latency_(weft::to_sc_time(latency_ps)) {
    for (const int side : {0, 1}) rx_[side].register_nb_transport_fw(this, &Retimer::pass_on, side);
  }

  weft::LinkSide sockets(int side) override { return {tx_[side], rx_[side]}; }
  void report(const weft::BlockReport& report) const override { report.add(kRetimed, packets_); }

 private:
  tlm::tlm_sync_enum pass_on(int from, weft::Transfer& transfer, weft::LinkPhase& phase,
                             sc_core::sc_time& delay) {
    packets_ += phase == weft::LinkPhase::kPacket ? 1 : 0;
    delay += latency_;
    return tx_[1 - from]->nb_transport_fw(transfer, phase, delay);
  }

  std::array<tlm_utils::simple_initiator_socket<Retimer, 32, weft::LinkProtocol>, 2> tx_;
  std::array<tlm_utils::simple_target_socket_tagged<Retimer, 32, weft::LinkProtocol>, 2> rx_;
  sc_core::sc_time latency_;
  std::int64_t packets_ = 0;
};

const weft::ElementModels::Entry kRetimer(
    "retimer",
    [](const weft::Settings& settings, const weft::Names& table) {
      const weft::Picoseconds latency_ps = settings.get(kLatency, table);
      const auto make = [=](const weft::ElementContext& context) {
        return std::make_unique<Retimer>(context.name, latency_ps);
      };
      return weft::ElementModel{make, /*min_delay_ps=*/latency_ps};
    },
    {/*has_processes=*/false});

}  // namespace
