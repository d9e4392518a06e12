#pragma once

#include <map>

#include <weft/harness/testbench.hpp>

namespace weft {

/// A fabric at one instant, as seen in whichever switch is fullest then.
struct Sample {
  Picoseconds time_ps = 0;
  Bytes delivered_bytes = 0;  ///< payload, to all hosts, since the warm-up
  NodeId fullest = 0;         ///< a host if there is no switch
  Bytes buffer_bytes = 0;
  Bytes memory_bytes = 0;
  Bytes queue_bytes = 0;  ///< of its longest output queue
  /// What its fullest ingress holds of the shared pool or of its lane buffer, and may hold.
  Bytes ingress_bytes = 0;
  Bytes ingress_limit_bytes = 0;
  /// The same, of the fullest headroom.
  Bytes headroom_bytes = 0;
  Bytes headroom_limit_bytes = 0;
  PortId longest_port = 0;  ///< which has the longest output queue
};

/// Takes samples. Each looks at every switch's total, but at the ports of only one.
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
