#pragma once

#include "sonic_switch.hpp"

namespace weft {

/// Keys of a [switch.class] table, without the table's name, and their values as text.
using ClassValues = std::map<std::string, std::string>;

/// Turns the values that a file gives each port and priority into as few keys as possible. It
/// writes the general keys, then a table for each priority that differs from those, and then a
/// table for each set of ports that differs from its priority. A port that the file omits therefore
/// gets the most common values.
class ClassImport {
 public:
  /// `subject` becomes part of the names of the tables for sets of ports.
  ClassImport(Import& import, std::string subject)
      : import_(import), subject_(std::move(subject)) {}

  void add(Lane priority, PortId port, ClassValues values) {
    values_[priority][port] = std::move(values);
  }
  /// Gives a priority these values, if it has none at any port.
  void add_default(Lane priority, ClassValues values);

  /// Returns the most common values, or none if nothing was added.
  ClassValues commonest(Lane priority) const { return commonest_of(lane_bit(priority)); }
  ClassValues commonest_of(LaneMask priorities) const;

  /// Writes these values to the general keys, such as `switch.buffer.alpha`.
  void write_general(const ClassValues& values);
  /// Writes a priority's tables. `implied` has the values that the priority gets without a table.
  void write_class(Lane priority, const ClassValues& implied);

 private:
  void write_key(const std::string& table, Lane priority, const std::string& key,
                 const std::string& text);

  Import& import_;
  std::string subject_;
  ByPriorityAndPort<ClassValues> values_;
};

}  // namespace weft
