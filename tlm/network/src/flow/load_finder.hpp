#pragma once

#include <map>

#include <weft/fabric/aggregation_tree.hpp>
#include <weft/network/network.hpp>

#include "flow_paths.hpp"
#include "host_costs.hpp"
#include "routed_stream.hpp"

namespace weft {

/// The packet headers for both directions of a connection, with the entropies that its queue pairs
/// would have at packet level.
struct ConnectionHeaders {
  ConnectionHeaders(const Message& message, FlowIdentity identity);

  const Packet& data() const { return is_read ? back : out; }
  const Packet& answer() const { return is_read ? out : back; }

  Packet out;
  Packet back;
  bool is_read;
};

/// What the flow level needs to know about an aggregation tree to find its operands' rates.
struct TreeLayout {
  const AggregationTree& shape;
  HostId first_member;
  std::size_t members;
  std::map<NodeId, std::size_t> alus{};  ///< the ALU that the tree has in each switch
  std::int64_t window_packets = 0;
  HostId furthest_member = 0;
  /// The time of a full packet from the furthest member's memory to the root and back.
  Picoseconds round_trip_ps = 0;
};

/// Computes a stream's Load. It adds up what the messages use of links, host sides, NVLinks and
/// reduction engines.
class LoadFinder {
 public:
  /// All the arguments must outlive this object.
  LoadFinder(const FabricPlan& plan, FabricResources& resources, FlowPaths& paths,
             const std::map<TreeId, TreeLayout>& trees, NetworkObserver& observer)
      : plan_(plan), resources_(resources), paths_(paths), trees_(trees), observer_(observer) {}

  Load load_of(const RoutedStream& routed);
  /// The headers of one of the stream's messages.
  ConnectionHeaders headers_of(const RoutedStream& routed, const Message& message) const;
  FlowIdentity identity_of(const RoutedStream& routed, const Message& message) const {
    return routed.identity ? *routed.identity : observer_.identity_of(message);
  }

 private:
  using Id = FabricResources::Id;

  /// What the stream uses of one resource.
  struct Tally {
    double amount = 0;
    double overhead = 0;
    Id feeder = FairShares::kNoResource;
    bool is_of_sender = false;
    bool is_listed = false;
  };

  void add_copies(const Strand& strand);
  void add_flow(const Strand& strand, const ConnectionHeaders& headers);
  void add_operands(const Strand& strand);
  void add_hosts(const Strand& strand, HostId sender, HostId receiver);
  const HostCosts& costs_of(HostId host, Bytes packet_bytes);
  double wire_bytes_of(const Strand& strand) const;

  Tally& tally_of(Id id);
  void use(Id id, double amount, bool is_of_sender = false);
  void take_tallies(Load& load);

  const FabricPlan& plan_;
  FabricResources& resources_;
  FlowPaths& paths_;
  const std::map<TreeId, TreeLayout>& trees_;
  NetworkObserver& observer_;
  std::map<std::pair<const DmaConfig*, Bytes>, HostCosts> costs_;
  std::vector<Tally> tallies_;  ///< by resource; reset after each load
  std::vector<Id> tallied_;
  std::map<TreeId, double> window_times_ps_;  ///< also reset after each load
};

}  // namespace weft
