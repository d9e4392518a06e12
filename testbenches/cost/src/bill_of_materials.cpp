#include "bill_of_materials.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/cost/detail/parts_table.hpp>

namespace weft {
namespace {

const Metric kCapital("cost.capital",
                      "The price of the fabric's switches, adapters, cables and optics, without "
                      "GPUs or NVLink. Default prices are rough, and in US dollars.");
const Metric kWatts("power.watts",
                    "The rated power of the fabric's switches, adapters, cables and optics, "
                    "whatever their traffic.");

const Metric kCableCount("parts.cables", "Cables of copper or fibre.");
const Metric kOpticCount("parts.optics", "Optics of all kinds, two for each fibre.");
const Metric kBeyondReach(
    "parts.beyond_reach",
    "Cables that are too long for any optic. They are priced with long-reach optics.");
/// One metric for each Part, in the enum's order.
const std::array<Metric, kPartNames.size()> kPartCounts{{
    {"parts.switches", "Switches, of all planes."},
    {"parts.adapters", "Adapters: one for each host that has links of its own."},
    {"parts.passive_copper", "Passive copper cables."},
    {"parts.active_copper", "Active copper cables."},
    {"parts.fibres", "Cables that have optics."},
    {"parts.pluggable", "Pluggable optics, other than linear and long-reach ones."},
    {"parts.long_reach", "Long-reach pluggable optics."},
    {"parts.lpo", "Linear pluggable optics."},
    {"parts.cpo", "Ports with co-packaged optics."},
}};

const std::vector<std::string> kBasisWords{"given", "mixed", "default"};

double place_of(const Basis& basis) { return !basis.has_defaults ? 0 : basis.has_given ? 1 : 2; }

void add_to(Quote& sum, const Quote& unit, std::int64_t count) {
  sum.price += unit.price * static_cast<double>(count);
  sum.watts += unit.watts * static_cast<double>(count);
  sum.price_basis |= unit.price_basis;
  sum.watts_basis |= unit.watts_basis;
}

}  // namespace

BillOfMaterials::BillOfMaterials(const FabricPlan& plan, const Equipment& equipment,
                                 const std::vector<CableGroup>& cables,
                                 Coefficients& coefficients) {
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    if (!equipment.is_built(node)) continue;
    if (!plan.topology.is_host(node)) {
      ++lines_[{Part::kSwitch, equipment.bought_ports(node)}].count;
    } else if (const BitsPerSecond rate = total_rate_of(equipment.cabled_ports(node)); rate > 0) {
      ++lines_[{Part::kAdapter, {{rate, 1}}}].count;
    }
  }
  for (const CableGroup& group : cables) {
    const PortsByRate port{{group.rate, 1}};
    lines_[{group.medium, group.medium == Part::kFibre ? PortsByRate{} : port}].count +=
        group.count;
    for (const Part optic : group.optics) {
      lines_[{optic, port}].count += group.count;
      optics_ += group.count;
    }
    cables_ += group.count;
    if (!group.is_reached) cables_beyond_reach_ += group.count;
  }
  price_lines(coefficients);
}

void BillOfMaterials::price_lines(Coefficients& coefficients) {
  for (auto& [item, line] : lines_) {
    const auto& [part, ports] = item;
    if (part == Part::kFibre) line.unit = quote_of(part, 0, coefficients);
    for (const auto& [rate, count] : ports) {
      add_to(line.unit, quote_of(part, rate, coefficients), count);
      if (is_far_from_quoted_rates(rate)) far_rates_.insert(rate);
    }
    add_to(total_, line.unit, line.count);
  }
}

void BillOfMaterials::report(Metrics& metrics) const {
  std::array<std::int64_t, kPartNames.size()> counts{};
  for (const auto& [item, line] : lines_)
    counts[static_cast<std::size_t>(item.first)] += line.count;
  for (std::size_t part = 0; part < counts.size(); ++part)
    metrics.set(kPartCounts[part], counts[part]);
  metrics.set(kCableCount, cables_);
  metrics.set(kOpticCount, optics_);
  metrics.set(kBeyondReach, cables_beyond_reach_);
  metrics.set(kCapital, total_.price);
  metrics.set(kWatts, total_.watts);
}

Table BillOfMaterials::table() const {
  Table table{kPartsTable,
              {{"part", "part"},
               {"count", "count"},
               {"unit_price", "price each", 2},
               {"unit_watts", "watts each", 2},
               {"price", "price", 2},
               {"watts", "watts", 2},
               {"figures", "figures", 0, kBasisWords}}};
  table.is_whole = true;
  table.caption = "the bill of materials";
  std::vector<std::string>& names = table.columns.front().words;
  for (const auto& [item, line] : lines_) {
    std::vector<std::string> words{kPartNames[static_cast<std::size_t>(item.first)]};
    for (const auto& [rate, count] : item.second) {
      words.push_back((item.first == Part::kSwitch ? fmt::format("{} x ", count) : "") +
                      format_rate(static_cast<double>(rate)));
    }
    Basis basis = line.unit.price_basis;
    basis |= line.unit.watts_basis;
    const auto count = static_cast<double>(line.count);
    table.rows.push_back({static_cast<double>(names.size()), count, line.unit.price,
                          line.unit.watts, count * line.unit.price, count * line.unit.watts,
                          place_of(basis)});
    names.push_back(fmt::format("{}", fmt::join(words, ", ")));
  }
  return table;
}

}  // namespace weft
