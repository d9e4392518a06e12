#pragma once

#include <weft/harness/result_json.hpp>

#include "flow/levels.hpp"
#include "support/testing.hpp"

namespace weft::test {

/// The result of `weft check` for a scenario: its parts, cost, power and area.
struct Appraised {
  explicit Appraised(const std::string& toml, const std::vector<std::string>& assignments = {}) {
    Scenario scenario = Scenario::parse(toml);
    scenario.override_with(assignments);
    result = result_of_plan(RunPlan(scenario));
  }

  double operator[](const std::string& metric) const { return result.metrics.at(metric); }

  std::string findings_of(const std::string& kind) const {
    Run run;
    run.findings = result.findings;
    return run.findings_of(kind);
  }

  /// "COUNT PART" for each line of the bill of materials.
  std::vector<std::string> parts() const {
    const Table& table = result.tables.at(0);
    std::vector<std::string> lines;
    lines.reserve(table.rows.size());
    for (const std::vector<double>& row : table.rows)
      lines.push_back(table.columns[1].text_of(row[1]) + " " + table.columns[0].text_of(row[0]));
    return lines;
  }

  Result result;
};

}  // namespace weft::test
