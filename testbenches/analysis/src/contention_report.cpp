#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/analysis/detail/contention_report.hpp>

namespace weft {
namespace {

const Metric kOverload(
    "contention.overload",
    "At flow level: the traffic offered to the fullest output at the worst moment, divided by that "
    "output's rate. If nothing contended, it is how full that output was at the busiest moment.");
const Metric kContendedSwitches("contention.switches",
                                "At flow level: the number of switches that were ever overloaded.");

constexpr std::size_t kSwitchesListed = 5;

class MomentTable {
 public:
  MomentTable(const Topology& topology, const char* name, const char* caption)
      : topology_(topology),
        table_{name,
               {{"switch", "switch"},
                {"port", "port"},
                {"from_us", "from(us)", 3},
                {"peak_us", "peak(us)", 3},
                {"to_us", "to(us)", 3},
                {"overload", "overload", 2},
                {"backlog_bytes", "backlog(B)"}},
               {},
               true,
               caption} {}

  std::vector<double>& add(const ContendedMoment& moment) {
    std::vector<std::string>& names = table_.columns.front().words;
    names.push_back(topology_.node(moment.port.node).name);
    const auto in_us = [](Picoseconds time) { return ratio(time, kMicrosecond); };
    return table_.rows.emplace_back(
        std::vector<double>{static_cast<double>(names.size() - 1),
                            static_cast<double>(topology_.link(moment.port).number),
                            in_us(moment.start_ps), in_us(moment.peak_ps), in_us(moment.end_ps),
                            moment.overload, std::round(moment.backlog_bytes)});
  }

  Table& table() { return table_; }

 private:
  const Topology& topology_;
  Table table_;
};

Table table_of_switches(const NetworkSnapshot& network) {
  const std::vector<Contention::OfSwitch>& switches = network.contention.switches;
  MomentTable rows(network.plan.topology, kContendedSwitchesTable,
                   "the most contended switches, each at its worst");
  rows.table().columns.push_back({"contended_us", "in all(us)", 3});
  for (std::size_t place = 0; place < std::min(switches.size(), kSwitchesListed); ++place)
    rows.add(switches[place].worst).push_back(ratio(switches[place].total_ps, kMicrosecond));
  return rows.table();
}

void warn_of_sharing(const NetworkSnapshot& network, const std::string& congestion,
                     Findings& findings) {
  const Topology& topology = network.plan.topology;
  const Contention& contention = network.contention;
  const auto warn_at = [&](const std::optional<PortRef>& port, const std::string& text) {
    if (!port) return;
    findings.push_back({"warning", "fidelity",
                        fmt::format("at {}, {}; `weft zoom` replays the worst moment in packets",
                                    topology.describe_port(*port), text)});
  };
  if (congestion != "none" && !contention.switches.empty()) {
    warn_at(contention.moments.front().port,
            "flows contend under " + congestion +
                ", which takes time to find their shares and may leave links idle. The flow level "
                "shares them at once, so its times may be too short");
  }
  warn_at(contention.dropping_port,
          "lossy flows contend with no congestion control. Their packets would be dropped, and "
          "recovery can take many times as long as the flow level gives");
  warn_at(contention.blocking_port,
          "lossless flows contend, and others share their links before it. Head-of-line blocking "
          "may slow those too, which the flow level does not see");
  warn_at(contention.absorbing_port,
          "short messages contend. A buffer would take them whole, but the flow level holds their "
          "senders back, so traffic that waits for them is too slow");
  if (contention.uneven_device) {
    findings.push_back(
        {"warning", "fidelity",
         topology.node(*contention.uneven_device).name +
             " spreads flows over paths of unlike rates. The flow level divides them in fixed "
             "shares, which is rough for a path of a quarter of the others' rate or less"});
  }
}

}  // namespace

void report_contention(const NetworkSnapshot& network, const std::string& congestion,
                       Metrics& metrics, std::vector<Table>& tables, Findings& findings) {
  const Contention& contention = network.contention;
  if (contention.moments.empty()) return;
  metrics.set(kOverload, contention.moments.front().overload);
  metrics.set(kContendedSwitches, static_cast<std::int64_t>(contention.switches.size()));
  MomentTable moments(network.plan.topology, kContendedMomentsTable,
                      contention.switches.empty()
                          ? "no switch was overloaded, and this one carried most"
                          : "the most contended moments, each at its worst switch");
  for (const ContendedMoment& moment : contention.moments) moments.add(moment);
  tables.push_back(moments.table());
  if (contention.switches.size() > 1) tables.push_back(table_of_switches(network));
  warn_of_sharing(network, congestion, findings);
}

}  // namespace weft
