#pragma once

#include <map>
#include <set>

#include <weft/base/metrics.hpp>
#include <weft/base/table.hpp>

#include "cabling.hpp"

namespace weft {

/// A fabric's switches, adapters, cables and optics, with their price and rated power.
class BillOfMaterials {
 public:
  BillOfMaterials(const FabricPlan& plan, const Equipment& equipment,
                  const std::vector<CableGroup>& cables, Coefficients& coefficients);

  const Quote& total() const { return total_; }
  /// The rates of its parts that are far from any that has figures.
  const std::set<BitsPerSecond>& far_rates() const { return far_rates_; }

  /// The `parts.*` counts, `cost.capital` and `power.watts`.
  void report(Metrics& metrics) const;
  Table table() const;

 private:
  struct Line {
    std::int64_t count = 0;
    Quote unit{};
  };

  void price_lines(Coefficients& coefficients);

  /// Anything but a switch has one port, and a fibre none.
  std::map<std::pair<Part, PortsByRate>, Line> lines_;
  std::int64_t cables_ = 0;
  std::int64_t cables_beyond_reach_ = 0;
  std::int64_t optics_ = 0;
  Quote total_;
  std::set<BitsPerSecond> far_rates_;
};

}  // namespace weft
