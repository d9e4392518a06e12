#pragma once

#include <memory>

#include <weft/harness/output_file.hpp>
#include <weft/harness/testbench.hpp>
#include <weft/wire/detail/frame_codec.hpp>

struct pcap_dumper;

namespace weft {

/// Writes the frames of one link, both ways, as pcap, each at the time that it is sent. InfiniBand
/// goes in ERF records, as ibdump writes it.
class Capture final : public sc_core::sc_module {
 public:
  /// Must be made before the simulation starts. Throws ValueError.
  Capture(const sc_core::sc_module_name& name, OutputFile& file, Testbench& bench, PortRef end);

 private:
  /// Stands between a port and its peer.
  struct Tap final : LinkEndpoint {
    Tap(Capture& owner, PortRef end) : capture(owner), sender(end) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override;

    Capture& capture;
    PortRef sender;
    LinkInterface* peer = nullptr;
  };

  void start_of_simulation() override;
  void record(PortRef sender, LinkPhase phase, const Transfer& transfer);
  Octets packet_octets(PortRef sender, const Packet& packet) const;
  Octets in_erf_record(const Octets& octets, bool is_link_packet, bool is_outbound) const;

  Testbench& bench_;
  const FabricPlan& plan_;
  std::array<Tap, 2> taps_;
  std::vector<ServiceType> transports_;  ///< by traffic source, since a packet does not say
  pcap_dumper* dumper_ = nullptr;        ///< the file's stream, which the file closes
};

}  // namespace weft
