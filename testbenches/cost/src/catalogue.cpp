// The price, power and reach of each part. Default prices are in US dollars.

#include "catalogue.hpp"

#include <map>

#include <fmt/format.h>

#include <weft/wire/framing.hpp>

namespace weft {
namespace {

constexpr BitsPerSecond kLowQuotedRate = 400 * kGbps;
constexpr BitsPerSecond kHighQuotedRate = 800 * kGbps;

const TableCondition kPortsNeedSwitches("cost.switch_port", {"fabric.topology", {"direct"}, true});
const TableCondition kLpoIsPreferred("cost.lpo", {"cost.optics", {"lpo"}});
const TableCondition kCpoIsPreferred("cost.cpo", {"cost.optics", {"cpo"}});

const ChoiceParameter kOptics =
    declare("cost.optics", "pluggable",
            "The optics for cables that are too long for copper: `pluggable` is retimed, `lpo` is "
            "linear and `cpo` is co-packaged. With `cpo`, a switch takes no copper, and adapters "
            "have pluggable optics.")
        .one_of({"pluggable", "lpo", "cpo"});

/// A key's default value, and the source of that value.
struct Sourced {
  const char* text;
  const char* source;
  const char* infiniband_text = nullptr;
};

/// The two keys of one coefficient: its value at 400 Gb/s and at 800 Gb/s.
class RatedKeys {
 public:
  RatedKeys(const std::string& stem, const std::string& meaning, const Sourced& low,
            const Sourced& high)
      : low_(key_at(400, stem, meaning, low)), high_(key_at(800, stem, meaning, high)) {}

  /// Interpolates linearly between the two rates. Outside them, the value of the nearer rate is
  /// scaled in proportion.
  double at(BitsPerSecond rate, Coefficients& coefficients, Basis& basis) const {
    if (rate <= kLowQuotedRate) return coefficients.get(low_, basis) * ratio(rate, kLowQuotedRate);
    const double high = coefficients.get(high_, basis);
    if (rate >= kHighQuotedRate) return high * ratio(rate, kHighQuotedRate);
    const double low = coefficients.get(low_, basis);
    return low + (high - low) * ratio(rate - kLowQuotedRate, kHighQuotedRate - kLowQuotedRate);
  }

 private:
  static Declaration key_at(int gbps, const std::string& stem, const std::string& meaning,
                            const Sourced& value) {
    Declaration key = declare(fmt::format("cost.{}_{}g", stem, gbps), value.text,
                              fmt::format("{} of {} Gb/s. {}.", meaning, gbps, value.source));
    if (value.infiniband_text != nullptr)
      key.default_when(fabric_has_virtual_lanes(), value.infiniband_text);
    return key.between("0", "1000000000");
  }

  RealParameter low_;
  RealParameter high_;
};

struct PartKeys {
  /// `low` is for 400 Gb/s and `high` for 800 Gb/s. Each holds the price and then the watts.
  PartKeys(const std::string& table, const std::string& noun, const std::array<Sourced, 2>& low,
           const std::array<Sourced, 2>& high)
      : price(table + ".price", "The price of " + noun, low[0], high[0]),
        watts(table + ".watts", "The power of " + noun, low[1], high[1]) {}

  RatedKeys price;
  RatedKeys watts;
};

const char* const kFromMixNet = "From MixNet, Table 4";
const char* const kHalfOf800g = "No figure was found, so it is half of that at 800 Gb/s";

const std::map<Part, PartKeys> kPartKeys{
    {Part::kSwitch,
     {"switch_port",
      "a switch's port",
      {{{"1090",
         "Ethernet's is from MixNet, Table 4. InfiniBand's is a 64th of 43,000, the middle of a "
         "QM9700's prices in a public cost sheet of August 2024",
         "672"},
        {"7.35",
         "Ethernet's is half of that at 800 Gb/s. InfiniBand's is a 64th of the QM9700's typical "
         "747 W without optics, from NVIDIA's manual",
         "11.7"}}},
      {{{"1400",
         "Ethernet's is from MixNet, Table 4; luxoptx.com gives 2,300 to 3,900. None was found for "
         "InfiniBand, so it is that at 400 Gb/s, raised in Ethernet's proportion",
         "863"},
        {"14.7",
         "Typical without optics, from NVIDIA's manuals: a 64th of the SN5600's 940 W, and for "
         "InfiniBand a 144th of the Q3400's 2,900 W",
         "20.1"}}}}},
    {Part::kAdapter,
     {"adapter",
      "an adapter",
      {{{"1499", kFromMixNet}, {"24.9", "ConnectX-7's, from NVIDIA's manual"}}},
      {{{"2248", "An estimate in MixNet, Table 4"},
        {"37.4", "No figure was found, so it is 1.5 times that at 400 Gb/s, as the price is"}}}}},
    {Part::kPassiveCopper,
     {"passive_copper",
      "a passive copper cable",
      {{{"200", "Assumed: the middle of an unconfirmed range of 100 to 300"},
        {"0.1", "The most in NVIDIA's LinkX guides"}}},
      {{{"300", "Assumed: the top of an unconfirmed range of 100 to 300"},
        {"0.1", "The most in NVIDIA's LinkX guides"}}}}},
    {Part::kActiveCopper,
     {"active_copper",
      "an active copper cable",
      {{{"400", "No figure was found, so it is twice passive copper's"}, {"1.5", kHalfOf800g}}},
      {{{"600", "No figure was found, so it is twice passive copper's"},
        {"3", "NVIDIA's LinkX guides give 1.5 W an end"}}}}},
    {Part::kPluggable,
     {"pluggable",
      "a pluggable optic",
      {{{"659", kFromMixNet}, {"9", "The most in NVIDIA's LinkX guides"}}},
      {{{"1399", kFromMixNet}, {"17", "The most in NVIDIA's LinkX guides"}}}}},
    {Part::kLongReach,
     {"long_reach",
      "a long-reach (FR4) pluggable optic",
      {{{"850", kHalfOf800g}, {"9", "No figure was found, so it is a shorter optic's"}}},
      {{{"1700", "The middle of 1,500 to 1,900 at luxoptx.com"},
        {"17", "No figure was found, so it is a shorter optic's"}}}}},
    {Part::kLpo,
     {"lpo",
      "a linear pluggable optic",
      {{{"400", kHalfOf800g}, {"4.25", kHalfOf800g}}},
      {{{"800", "The middle of 700 to 900 at luxoptx.com"},
        {"8.5", "The middle of 8 to 9 W at axiomupgrades.com"}}}}},
    {Part::kCpo,
     {"cpo",
      "the co-packaged optics for a port",
      {{{"400", kHalfOf800g}, {"2.7", kHalfOf800g}}},
      {{{"800", "No figure was found, so it is a linear optic's"},
        {"5.4", "With its laser, as Meta reported of Broadcom's Bailly at ECOC 2025"}}}}}};

const RealParameter kFibrePrice =
    declare("cost.fibre.price", "0",
            "The price of the fibre between two optics. No figure was found, so it is left out.")
        .between("0", "1000000000");

Declaration reach_key(const std::string& name, const std::string& default_text,
                      const std::string& description) {
  return declare("cost." + name, default_text, description).between("0m", "40000km");
}

const LengthParameter kPassiveReach =
    reach_key("passive_copper.reach", "3m",
              "The longest passive copper cable. From NVIDIA's LinkX guides, for 100 Gb/s lanes.");
const LengthParameter kActiveReach = reach_key(
    "active_copper.reach", "5m", "The longest active copper cable. From NVIDIA's LinkX guides.");
const LengthParameter kSlowPluggableReach =
    reach_key("pluggable.reach_400g", "100m",
              "The reach of a pluggable optic of up to 400 Gb/s. The default is DR4's, from "
              "NVIDIA's LinkX guides.");
const LengthParameter kFastPluggableReach =
    reach_key("pluggable.reach_800g", "500m",
              "The reach of a pluggable optic of more than 400 Gb/s. The default is DR's, from "
              "NVIDIA's LinkX guides.");
const LengthParameter kLongReach =
    reach_key("long_reach.reach", "2km",
              "The reach of a long-reach optic. The default is FR4's, from NVIDIA's LinkX guides.");
const LengthParameter kLpoReach =
    reach_key("lpo.reach", "500m", "The reach of a linear optic. Assumed to be DR's.");
const LengthParameter kCpoReach =
    reach_key("cpo.reach", "2km", "The reach of co-packaged optics. Assumed to be FR4's.");

const RateParameter kPassiveMaxRate =
    declare("cost.passive_copper.max_rate", "800Gbps",
            "The maximum rate of a passive copper cable. NVIDIA sells none for 200 Gb/s lanes, so "
            "the default is eight lanes of 100 Gb/s, or four lanes for InfiniBand.")
        .default_when(fabric_has_virtual_lanes(), "400Gbps")
        .between("1Mbps", "6.4Tbps");
const RateParameter kActiveMaxRate =
    declare("cost.active_copper.max_rate", "800Gbps",
            "The maximum rate of an active copper cable. The default is the highest rate for which "
            "a reach was found.")
        .between("1Mbps", "6.4Tbps");

}  // namespace

Quote quote_of(Part part, BitsPerSecond rate, Coefficients& coefficients) {
  Quote quote;
  if (part == Part::kFibre) {
    quote.price = coefficients.get(kFibrePrice, quote.price_basis);
    return quote;
  }
  const PartKeys& keys = kPartKeys.at(part);
  quote.price = keys.price.at(rate, coefficients, quote.price_basis);
  quote.watts = keys.watts.at(rate, coefficients, quote.watts_basis);
  return quote;
}

std::optional<double> reach_of(Part part, BitsPerSecond rate, Coefficients& coefficients) {
  switch (part) {
    case Part::kPassiveCopper:
      if (rate > coefficients.get(kPassiveMaxRate)) return std::nullopt;
      return coefficients.get(kPassiveReach);
    case Part::kActiveCopper:
      if (rate > coefficients.get(kActiveMaxRate)) return std::nullopt;
      return coefficients.get(kActiveReach);
    case Part::kPluggable:
      return coefficients.get(rate <= kLowQuotedRate ? kSlowPluggableReach : kFastPluggableReach);
    case Part::kLongReach:
      return coefficients.get(kLongReach);
    case Part::kLpo:
      return coefficients.get(kLpoReach);
    case Part::kCpo:
      return coefficients.get(kCpoReach);
    default:
      return std::nullopt;
  }
}

Part preferred_optic(const Settings& settings) {
  const std::string name = settings.get(kOptics);
  return name == "lpo" ? Part::kLpo : name == "cpo" ? Part::kCpo : Part::kPluggable;
}

bool is_far_from_quoted_rates(BitsPerSecond rate) {
  return rate < kLowQuotedRate / 2 || rate > kHighQuotedRate * 2;
}

}  // namespace weft
