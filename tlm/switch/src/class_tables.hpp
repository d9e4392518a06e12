#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/settings.hpp>
#include <weft/switch/by_port.hpp>

namespace weft {

/// Declares a key of the [switch.class.NAME] tables, which overrides a more general key.
inline Declaration class_key(const std::string& name, const std::string& description) {
  return declare("switch.class.*." + name, kInherit, description).or_word(kInherit);
}

/// Declares a class key whose value is true or false.
inline Declaration class_flag(const std::string& name, const std::string& description) {
  return class_key(name, description).one_of({"true", "false", kInherit});
}

/// Works out which of the [switch.class.NAME] tables apply to each port and priority. Each block
/// declares and reads its own keys in those tables.
class ClassTables {
 public:
  /// Throws InputError.
  explicit ClassTables(const Settings& settings);

  /// Computes a value for each kind of port, starting from `general`. For each priority, it calls
  /// `refine(value, priority, names)` for every table that applies, with the winning table last. If
  /// any table applied, it then calls `check(value, priority, names)` with the winning table's
  /// names.
  template <class Value, class Refine, class Check>
  ByPort<Value> resolve(const Value& general, Refine refine, Check check) const {
    ByPort<Value> values{{}, tables_at_.kind_of_port};
    for (const std::vector<std::size_t>& places : tables_at_.kinds) {
      Value& value = values.kinds.emplace_back(general);
      for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
        const Table* last = nullptr;
        for (const std::size_t place : places) {
          if (!has_lane(tables_[place].priorities, priority)) continue;
          last = &tables_[place];
          refine(value, priority, last->names);
        }
        if (last != nullptr) check(value, priority, last->names);
      }
    }
    return values;
  }

 private:
  struct Table {
    Names names;
    LaneMask priorities;
    std::optional<std::vector<std::int64_t>> ports;  ///< unset means all ports
  };

  std::vector<Table> tables_;
  ByPort<std::vector<std::size_t>> tables_at_;  ///< indices into `tables_`
};

}  // namespace weft
