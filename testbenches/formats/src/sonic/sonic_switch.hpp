#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include <weft/base/settings.hpp>
#include <weft/wire/address.hpp>

#include "tables.hpp"

namespace weft {

constexpr const char* kSonicBuffersKey = "switch.sonic.buffers";
constexpr const char* kSonicQosKey = "switch.sonic.qos";

/// A value for each priority and port. Weft's priorities are SONiC's traffic classes.
template <class Value>
using ByPriorityAndPort = std::array<std::map<PortId, Value>, kEthernetPriorities>;

/// What the imports of the buffer file and the QoS file must agree on: the order of the ports, and
/// the priority group and queue of each traffic class.
class SonicSwitch {
 public:
  using ClassMap = std::array<Lane, kEthernetPriorities>;

  /// `own` is the file that `own_key` names. The other file is read too, but that does not count as
  /// using its fields. Throws ValueError or InputError.
  SonicSwitch(SonicFile& own, const std::string& own_key, const Settings& settings);

  /// The ports' names, in numeric order.
  const std::vector<std::string>& port_names() const { return names_; }
  /// Returns the ports in a list such as "Ethernet0,Ethernet4".
  std::vector<PortId> ports_in(const std::string& names) const;

  /// Sorts out the rows of a table whose keys are like "Ethernet0|3-4". `map` turns a priority into
  /// the number that such a key has: a priority group or a queue.
  ByPriorityAndPort<const SonicRow*> rows_of(const SonicTable& table, const ClassMap& map) const;

  /// Returns the map that most ports name in a field of PORT_QOS_MAP, or null.
  const SonicRow* map_named_by(SonicFile& qos, const std::string& field, const std::string& table);

  /// Returns the lowest lossy priority that shares a group or queue with `priority` under `map`.
  /// That may be `priority` itself.
  Lane first_sharer(const ClassMap& map, Lane priority) const;

  ClassMap group_of{};  ///< each priority's priority group
  ClassMap queue_of{};
  /// The lossless priorities of each port that has a row in PORT_QOS_MAP.
  std::map<PortId, LaneMask> lossless_at;
  /// The lossless priorities: the scenario's if it lists them; otherwise the most common set in the
  /// file, and then any others. Empty if neither says.
  std::vector<std::int64_t> lossless;
  /// Notes on anything in the QoS file's maps that could not be followed exactly.
  std::vector<std::string> notes;

 private:
  void find_ports(std::vector<SonicFile> files);
  ClassMap read_map(SonicFile& qos, const std::string& field, const std::string& table);
  void read_classes(SonicFile& qos);

  std::vector<std::string> names_;
  std::map<std::string, PortId> numbers_;
};

/// Adds notes on the parts of a file that were not read. `tables_of_other` are the tables that
/// `other_key` reads.
void note_unused(const SonicFile& file, const std::string& other_key,
                 const std::vector<std::string>& tables_of_other, Import& import);

}  // namespace weft
