#pragma once

#include <map>
#include <set>
#include <string>

#include <weft/harness/run_plan.hpp>
#include <weft/network/stretch.hpp>

namespace weft {

/// Makes a scenario that replays one stretch (an interval of time) of a whole run. Time 0 in the
/// new scenario is the start of the stretch.
class Replay {
 public:
  /// Starts with the whole run's fabric and faults, and no traffic. `plan` is the whole run's plan,
  /// at either level of detail, and must outlive this object.
  Replay(const Scenario& whole, const RunPlan& plan, Picoseconds from_ps, Picoseconds to_ps);

  void add(const std::vector<Stretch::Sending>& sendings);
  /// Makes the scenario report this switch's metrics, and gives the switch an override table.
  /// Returns the key in that table that sizes the switch's memory.
  std::string watch(NodeId device);

  /// The files to write, by name. scenario.toml begins with `comments`.
  std::map<std::string, std::string> files(const std::vector<std::string>& comments) &&;

 private:
  using Sendings = std::vector<const Stretch::Sending*>;
  using Keys = std::map<std::string, std::string>;

  void shift_fault(const std::string& name);
  void add_begun_fault(const std::string& name, Keys keys, Picoseconds start_ps, Picoseconds end_ps,
                       Picoseconds reroute_ps);
  void add_fault(const std::string& name, const Keys& keys);
  void add_failures_of_sources();
  std::string add_traffic(const Message& like, const std::string& name);
  void add_flows(const std::string& table, const Sendings& sendings);
  void add_tree(const std::string& table, const Sendings& operands);
  std::string new_table(const std::string& parent, const std::string& name);
  void set(const std::string& key, const std::string& text) { scenario_.settings.set(key, text); }

  const RunPlan& plan_;
  Picoseconds from_ps_;
  Picoseconds to_ps_;
  /// the whole run's values, except for traffic keys
  std::map<std::string, std::string> whole_values_;
  Scenario scenario_;
  std::set<std::string> tables_;
  std::map<std::string, std::string> files_;
};

}  // namespace weft
