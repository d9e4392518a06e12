#pragma once

#include <map>

#include <weft/harness/testbench.hpp>

namespace weft {

/// The state of a fabric at one instant. The buffer figures are those of the switch that is fullest
/// then.
struct Sample {
  Picoseconds time_ps = 0;
  Bytes delivered_bytes = 0;  ///< payload, to all hosts, since the warm-up
  NodeId fullest = 0;         ///< the fullest switch; a host if there is no switch
  Bytes buffer_bytes = 0;
  Bytes memory_bytes = 0;
  Bytes queue_bytes = 0;  ///< of its longest output queue
  /// The bytes that its fullest ingress holds of the shared pool or of its lane buffer, and the
  /// limit on them.
  Bytes ingress_bytes = 0;
  Bytes ingress_limit_bytes = 0;
  /// The bytes in its fullest headroom, and the size of that headroom.
  Bytes headroom_bytes = 0;
  Bytes headroom_limit_bytes = 0;
  PortId longest_port = 0;  ///< the port with the longest output queue
};

/// Takes samples. Each reads the total of every switch, but the ports of only the fullest.
class Sampler {
 public:
  explicit Sampler(const Testbench& bench) : bench_(bench) {}

  Sample take(Picoseconds now);

 private:
  void add_ports(Sample& sample, LaneMask lanes, const BufferPartition* ledger) const;
  const BufferPartition& buffer_partition_of(NodeId node);

  const Testbench& bench_;
  std::map<NodeId, BufferPartition> ledgers_;
};

}  // namespace weft
