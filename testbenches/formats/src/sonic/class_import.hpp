#pragma once

#include "sonic_switch.hpp"

namespace weft {

/// Keys of a [switch.class] table, without the table's name, and their texts.
using ClassValues = std::map<std::string, std::string>;

/// Turns what a file gives each port and priority into keys, as few as will say it: the general
/// ones, then a table for each priority that differs, then one for each set of ports that does. So
/// a port that the file omits has what is commonest.
class ClassImport {
 public:
  /// `subject` goes into the names of the tables for ports.
  ClassImport(Import& import, std::string subject)
      : import_(import), subject_(std::move(subject)) {}

  void add(Lane priority, PortId port, ClassValues values) {
    values_[priority][port] = std::move(values);
  }
  /// For a priority that has no values at any port.
  void add_default(Lane priority, ClassValues values);

  /// Empty if there are none.
  ClassValues commonest(Lane priority) const { return commonest_of(lane_bit(priority)); }
  ClassValues commonest_of(LaneMask priorities) const;

  /// Makes these the values of the general keys, such as `switch.buffer.alpha`.
  void write_general(const ClassValues& values);
  /// `implied` is what the priority has if its table says nothing.
  void write_class(Lane priority, const ClassValues& implied);

 private:
  void write_key(const std::string& table, Lane priority, const std::string& key,
                 const std::string& text);

  Import& import_;
  std::string subject_;
  ByPriorityAndPort<ClassValues> values_;
};

}  // namespace weft
