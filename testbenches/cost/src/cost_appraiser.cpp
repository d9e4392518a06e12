// The appraiser `cost`. It adds the bill of materials, the SRAM and the cost of a step to a result,
// with findings that say how far to trust them.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>

#include "bill_of_materials.hpp"
#include "sram.hpp"
#include "step_cost.hpp"

namespace weft {
namespace {

/// Reports the cables that no optic reaches. This is not a warning, because a long delay in a
/// scenario often stands for something other than a cable.
void report_unreached(const Appraisal& appraisal, const std::vector<CableGroup>& cables) {
  std::int64_t count = 0;
  const CableGroup* longest = nullptr;
  for (const CableGroup& group : cables) {
    if (group.is_reached) continue;
    count += group.count;
    if (longest == nullptr || group.flight_ps > longest->flight_ps) longest = &group;
  }
  if (longest == nullptr) return;
  appraisal.findings.push_back(
      {"reach", appraisal.plan.topology.describe_port(longest->first),
       fmt::format("no optic reaches {} m, so {} priced too low, with long-reach optics (see "
                   "cost.long_reach.reach)",
                   with_commas(std::llround(longest->metres())),
                   counted(count, "cable is", "cables are"))});
}

/// Reports the lengths that were inferred from delays. A delay often stands for more than a cable,
/// and the bill then has optics that nobody would buy.
void report_inferred_lengths(const std::vector<CableGroup>& cables, Findings& findings) {
  std::int64_t count = 0;
  double max_metres = 0;
  for (const CableGroup& group : cables) {
    if (!group.is_length_inferred) continue;
    count += group.count;
    max_metres = std::max(max_metres, group.metres());
  }
  if (count == 0) return;
  findings.push_back({"estimate", "",
                      fmt::format("{} inferred from delays, up to {} m",
                                  counted(count, "cable's length is", "cables' lengths are"),
                                  with_commas(std::llround(max_metres)))});
}

void report_far_rates(const std::set<BitsPerSecond>& rates, Findings& findings) {
  if (rates.empty()) return;
  std::vector<std::string> names;
  names.reserve(rates.size());
  for (const BitsPerSecond rate : rates) names.push_back(format_rate(static_cast<double>(rate)));
  findings.push_back({"estimate", "",
                      fmt::format("figures at {} are extrapolated, and rougher than twofold",
                                  list_alternatives(names))});
}

void report_transit_switches(std::int64_t count, Findings& findings) {
  if (count == 0) return;
  findings.push_back(
      {"estimate", "",
       counted(count, "switch with no adapter in use is", "switches with no adapter in use are") +
           " counted, since traffic may pass through"});
}

Basis basis_of_lengths(const Settings& settings, const std::vector<CableGroup>& cables) {
  Basis basis;
  if (settings.is_changed("link.length") || settings.is_changed("link.delay")) return basis;
  const Picoseconds usual_ps = Cable::from(settings).delay_ps;
  for (const CableGroup& group : cables)
    basis |= {group.flight_ps == usual_ps, group.flight_ps != usual_ps};
  return basis;
}

void report_defaults(const std::vector<std::pair<std::string, Basis>>& figures,
                     Findings& findings) {
  std::vector<std::string> names;
  for (const auto& [name, basis] : figures) {
    if (basis.has_defaults) names.push_back((basis.has_given ? "some " : "") + name);
  }
  if (names.empty()) return;
  findings.push_back(
      {"rough", "",
       fmt::format("these defaults may be off twofold or more: {}", fmt::join(names, ", "))});
}

const Appraisers::Shipped kCostAppraiser("cost", [](const Appraisal& appraisal) {
  Coefficients coefficients(appraisal.settings);
  const Equipment equipment(appraisal.plan, coefficients);
  const std::vector<CableGroup> cables = choose_cables(appraisal.plan, equipment, coefficients);
  const BillOfMaterials bill(appraisal.plan, equipment, cables, coefficients);
  bill.report(appraisal.metrics);
  appraisal.tables.push_back(bill.table());
  report_unreached(appraisal, cables);
  const Basis of_sram = appraise_sram(appraisal, equipment, coefficients);
  const Basis of_steps = appraise_steps(appraisal, bill.total(), coefficients);
  report_defaults({{"prices (US dollars)", bill.total().price_basis},
                   {"watts", bill.total().watts_basis},
                   {"cable lengths", basis_of_lengths(appraisal.settings, cables)},
                   {"SRAM figures", of_sram},
                   {"GPU and site costs", of_steps}},
                  appraisal.findings);
  report_far_rates(bill.far_rates(), appraisal.findings);
  if (appraisal.plan.link.framing.flits) {
    appraisal.findings.push_back({"estimate", "", "InfiniBand's figures stand in for Omni-Path's"});
  }
  report_inferred_lengths(cables, appraisal.findings);
  report_transit_switches(equipment.transit_switches(), appraisal.findings);
  coefficients.warn_of_other_rates(appraisal.findings);
  coefficients.warn_of_unused(
      "cost.", "the fabric has no such part; `weft check` lists its parts and their rates",
      appraisal.findings);
});

}  // namespace
}  // namespace weft
