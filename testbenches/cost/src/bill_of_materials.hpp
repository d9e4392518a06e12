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
  /// The rates of parts in the bill that are far from the rates for which Weft has prices and power
  /// figures.
  const std::set<BitsPerSecond>& far_rates() const { return far_rates_; }

  /// Sets the `parts.*` counts, `cost.capital` and `power.watts`.
  void report(Metrics& metrics) const;
  Table table() const;

 private:
  struct Line {
    std::int64_t count = 0;
    Quote unit{};
  };

  void price_lines(Coefficients& coefficients);

  /// The key is a part and its ports. A switch may have many ports, a fibre has none, and every
  /// other part has one.
  std::map<std::pair<Part, PortsByRate>, Line> lines_;
  std::int64_t cables_ = 0;
  std::int64_t cables_beyond_reach_ = 0;
  std::int64_t optics_ = 0;
  Quote total_;
  std::set<BitsPerSecond> far_rates_;
};

}  // namespace weft
