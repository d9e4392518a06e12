#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/fabric/topology.hpp>
#include <weft/link/link_config.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

class DeliveryObserver;
class NodeModule;
class PortReach;
struct DeviceContext;
struct FabricPlan;

/// What the device of one node is constructed from. Everything that it refers to outlives the
/// device, except `device` and `ports`.
struct NodeContext {
  const char* name;
  /// Valid only during the constructor, but the objects that it refers to outlive the device.
  const DeviceContext& device;
  const FabricPlan& plan;
  NodeId node;
  const std::vector<PortConfig>& ports;
  /// A switch's route table. Its contents change when links fail.
  const RouteTable* routes;
  /// A host reports the data that it receives to this observer.
  DeliveryObserver& deliveries;
  /// Tells a host that uses several ports which of them reach a destination.
  const PortReach* reach = nullptr;
};

/// Constructs the device of one node.
using DeviceFactory = std::function<std::unique_ptr<NodeModule>(const NodeContext&)>;

/// A model of a switch or of an adapter, with its settings already read and checked.
struct DeviceModel {
  DeviceFactory make{};
  /// The delays and the buffer of the device's end of each link. The device must include
  /// `egress_ps` in the delays that it annotates.
  LinkEnd link_end{};
  /// For a switch, the minimum time from a packet's first bit in to its first bit out. It excludes
  /// the delays in `link_end`.
  Picoseconds min_latency_ps = 0;
};

/// The properties that a device model declares when it registers.
struct DeviceTraits {
  /// The device is a Switch or an Hca, made from the plan's SwitchConfig or HcaConfig. That
  /// configuration then also gives its link end and its latency. Any other model has its own keys.
  bool follows_config = false;
  /// The device has SystemC processes, so the fabric must not run ahead of the kernel.
  bool has_processes = true;
  /// The device supports links that carry flits, on which a packet can have gaps. A device with
  /// `follows_config` always does.
  bool takes_flits = false;
};

/// The registry of switch models, whose names are the values of `switch.model`.
using SwitchModels = Registry<DeviceModel(const Settings&), struct SwitchTraits>;
/// The registry of adapter models, whose names are the values of `hca.model`. Each device must also
/// be a HostAdapter.
using HostModels = Registry<DeviceModel(const Settings&), struct HostTraits>;

/// The traits of an entry of SwitchModels.
struct SwitchTraits : DeviceTraits {};
/// The traits of an entry of HostModels.
struct HostTraits : DeviceTraits {};

/// A device model together with its traits, as a FabricPlan stores it for some of its nodes.
struct PlannedModel : DeviceModel, DeviceTraits {
  std::string name;
  /// For a host that sends by itself, as RTL can: the name of the traffic source that its data is
  /// counted under.
  std::string own_source{};
  /// True if the model and all its blocks are registered as thread-safe.
  bool is_thread_safe = false;
  /// True for a model other than Weft's switch that nevertheless has the buffer which the
  /// SwitchConfig describes.
  bool has_configs_buffer = false;

  /// True if the plan checks and reports the division of this switch's memory.
  bool has_ledger() const { return follows_config || has_configs_buffer; }

  /// Reads the model that `switch.model` names. Throws InputError.
  static PlannedModel of_switch(const Settings& settings);
  /// Reads the model that `hca.model` names. Throws InputError.
  static PlannedModel of_host(const Settings& settings);
};

/// Refuses keys that would have no effect on a device whose model does not have `follows_config`.
/// It throws InputError if `own` changes a key of Weft's own device under `table`, unless
/// `elsewhere` gives that key the same value.
void refuse_unfollowed_keys(const std::string& table, const Settings& own,
                            const Settings& elsewhere);

}  // namespace weft
