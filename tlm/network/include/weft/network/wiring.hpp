#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/link/link_cut.hpp>
#include <weft/link/link_element.hpp>
#include <weft/link/node_module.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Makes the links of a fabric. It binds the devices' sockets to each other, through any link
/// elements and checkers. Two ports that have no sockets are connected directly. An element belongs
/// to the partition of the port next to it.
class Wiring {
 public:
  /// Makes the plan's elements and checkers, as children of the module that is being constructed.
  Wiring(const NetworkContext& context, std::function<PayloadPool&(PartitionId)> payloads_of);
  Wiring(const Wiring&) = delete;
  Wiring& operator=(const Wiring&) = delete;
  ~Wiring();

  /// Puts an element next to a port, with side 0 facing the port. The element must outlive the
  /// simulation.
  void insert(PortRef end, LinkElement& element);
  /// Binds every link. No element can be inserted after this.
  void bind(const std::vector<std::unique_ptr<NodeModule>>& devices);

  Activity activity() const;
  /// Adds the elements' counts and violations. The snapshot must already have its devices.
  void add_to(NetworkSnapshot& snapshot) const;

 private:
  struct CutSockets;
  using Violation = std::pair<Picoseconds, std::string>;

  void add_checkers();
  void add_checker(PortRef end, bool judges_both_sides);
  Port* bare_port(NodeModule& device, PortRef end) const;
  LinkSide bind_elements(NodeModule& device, PortRef end);
  LinkCut& add_cut(NodeModule& device, PortRef end);
  void join(NodeModule& near, NodeModule& far, PortRef end);
  std::function<void(const std::string&)> reporter_at(PortRef end);

  const NetworkContext& context_;
  const FabricPlan& plan_;
  std::function<PayloadPool&(PartitionId)> payloads_of_;
  std::vector<std::unique_ptr<LinkElement>> owned_;
  /// The elements at each end, from the middle of the link to the port.
  std::map<PortRef, std::vector<LinkElement*>> elements_;
  std::vector<const LinkElement*> holders_;  ///< the elements that may hold packets
  std::vector<std::deque<LinkCut>> cuts_;    ///< by partition
  std::vector<std::unique_ptr<CutSockets>> cut_sockets_;
  /// The first few violations of each partition, with their times.
  std::vector<std::multiset<Violation>> violations_;
  bool is_bound_ = false;
};

}  // namespace weft
