#pragma once

#include <memory>

#include <weft/harness/output_file.hpp>
#include <weft/harness/testbench.hpp>
#include <weft/link/link_element.hpp>
#include <weft/wire/frame.hpp>

struct pcap_dumper;

namespace weft {

class SubnetAddresses;

/// Writes the frames of one link, in both directions, to a pcap file. Each frame has the time at
/// which it was sent. InfiniBand frames go in ERF records, as ibdump writes them.
class Capture final : public LinkTap {
 public:
  /// Must be made before the simulation starts. Throws ValueError.
  Capture(const sc_core::sc_module_name& name, OutputFile& file, Testbench& bench, PortRef end);

 private:
  void observe(int from, LinkPhase phase, const Transfer& transfer,
               Picoseconds arrival_ps) override;
  Octets octets_of(const Packet& packet, PortRef sender) const;
  Octets in_erf_record(const Octets& octets, bool is_link_packet, bool is_outbound) const;

  Testbench& bench_;
  const FabricPlan& plan_;
  std::shared_ptr<const SubnetAddresses> subnets_;  ///< null if there is only one subnet
  TransportWire wire_;                              ///< empty for RDMA's headers
  std::array<PortRef, 2> ends_;                     ///< by side
  pcap_dumper* dumper_ = nullptr;                   ///< OutputFile closes the stream behind it
};

}  // namespace weft
