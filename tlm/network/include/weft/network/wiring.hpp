#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <weft/fabric/network_snapshot.hpp>
#include <weft/link/link_element.hpp>
#include <weft/link/node_module.hpp>

namespace weft {

/// The links of a fabric: it binds the devices' sockets, through any elements and checkers.
class Wiring {
 public:
  /// Makes the plan's elements and checkers, as children of the module that is being constructed.
  Wiring(Scheduler& scheduler, const FabricPlan& plan);
  Wiring(const Wiring&) = delete;
  Wiring& operator=(const Wiring&) = delete;
  ~Wiring() { destroy_in_reverse(owned_); }

  /// Puts an element next to a port, with side 0 facing it. It must outlive the simulation.
  void insert(PortRef end, LinkElement& element);
  /// Nothing can be inserted after this.
  void bind(const std::vector<std::unique_ptr<NodeModule>>& devices);

  std::int64_t packets_held() const;
  void add_to(NetworkSnapshot& snapshot) const;

 private:
  void add_checkers();
  void add_checker(PortRef end, bool judges_both_sides);
  void keep_violation(const std::string& violation);

  const FabricPlan& plan_;
  std::vector<std::unique_ptr<LinkElement>> owned_;
  /// The elements at each end, from the middle of the link to the port.
  std::map<PortRef, std::vector<LinkElement*>> elements_;
  std::vector<const LinkElement*> holders_;  ///< those that may hold packets
  std::vector<std::string> violations_;      ///< the first few
  bool is_bound_ = false;
};

}  // namespace weft
