#pragma once

#include <map>
#include <set>
#include <string>

#include <weft/harness/run_plan.hpp>
#include <weft/network/stretch.hpp>

namespace weft {

/// Makes the scenario of a stretch, whose time 0 is its start, from that of the whole run.
class Replay {
 public:
  /// It has the same fabric and faults, and no traffic yet. The plan is of that run at any level,
  /// and must outlive it.
  Replay(const Scenario& whole, const RunPlan& plan, Picoseconds from_ps, Picoseconds to_ps);

  void add(const std::vector<Stretch::Sending>& sendings);
  /// Has its figures reported, and gives it an override. Returns the key of its memory there.
  std::string watch(NodeId device);

  /// By name. The first lines of scenario.toml are these comments.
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
  std::map<std::string, std::string> whole_values_;  ///< by key, but for the traffic's
  Scenario scenario_;
  std::set<std::string> tables_;
  std::map<std::string, std::string> files_;
};

}  // namespace weft
