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

/// For each of Weft's priorities, which are SONiC's traffic classes, and then for each port.
template <class Value>
using ByPriorityAndPort = std::array<std::map<PortId, Value>, kEthernetPriorities>;

/// What the buffer file and the QoS file must agree on: the order of the ports, and where each
/// traffic class goes.
class SonicSwitch {
 public:
  using ClassMap = std::array<Lane, kEthernetPriorities>;

  /// `own` is the file that `own_key` names. What is read of the other does not count as used.
  /// Throws ValueError or InputError.
  SonicSwitch(SonicFile& own, const std::string& own_key, const Settings& settings);

  /// In numeric order.
  const std::vector<std::string>& port_names() const { return names_; }
  /// The ports that a key names, as "Ethernet0,Ethernet4" does.
  std::vector<PortId> ports_in(const std::string& names) const;

  /// The rows of a table with keys such as "Ethernet0|3-4", where `map` gives each priority's
  /// number.
  ByPriorityAndPort<const SonicRow*> rows_of(const SonicTable& table, const ClassMap& map) const;

  /// The commonest of the maps that a field of PORT_QOS_MAP names, or null.
  const SonicRow* map_named_by(SonicFile& qos, const std::string& field, const std::string& table);

  /// The lowest lossy priority that `map` gives the same number, which may be this one.
  Lane first_sharer(const ClassMap& map, Lane priority) const;

  ClassMap group_of{};  ///< each priority's priority group
  ClassMap queue_of{};
  /// The lossless priorities of each port that has a row in PORT_QOS_MAP.
  std::map<PortId, LaneMask> lossless_at;
  /// Those of the commonest port and then all others, or the scenario's own. Empty if neither says.
  std::vector<std::int64_t> lossless;
  /// Of what the QoS file's maps leave open.
  std::vector<std::string> notes;

 private:
  void find_ports(std::vector<SonicFile> files);
  ClassMap read_map(SonicFile& qos, const std::string& field, const std::string& table);
  void read_classes(SonicFile& qos);

  std::vector<std::string> names_;
  std::map<std::string, PortId> numbers_;
};

/// Adds the notes on what nothing has read. `tables_of_other` are those that `other_key` reads.
void note_unused(const SonicFile& file, const std::string& other_key,
                 const std::vector<std::string>& tables_of_other, Import& import);

}  // namespace weft
