#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/base/units.hpp>

namespace weft {
namespace {

struct Unit {
  std::string_view name;
  long double factor;
};

struct Dimension {
  std::string_view noun;
  std::string_view remedy;
  std::vector<Unit> units;
};

const Dimension& sizes() {
  static const Dimension kSizes{"size",
                                R"(use B, KB, MB, GB, TB, KiB, MiB, GiB or TiB, as in "32MiB")",
                                {{"", 1},
                                 {"b", 1},
                                 {"kb", 1e3L},
                                 {"mb", 1e6L},
                                 {"gb", 1e9L},
                                 {"tb", 1e12L},
                                 {"kib", 0x1p10L},
                                 {"mib", 0x1p20L},
                                 {"gib", 0x1p30L},
                                 {"tib", 0x1p40L}}};
  return kSizes;
}

struct Amount {
  std::string_view number;
  std::string_view unit;
};

Amount take_apart(std::string_view text) {
  text = trim(text);
  // No unit begins with an e, so an e always belongs to an exponent.
  const auto end = std::min(text.find_first_not_of("0123456789.,+-eE"), text.size());
  return {text.substr(0, end), trim(text.substr(end))};
}

/// The 64-bit mantissa of a long double keeps every picosecond of the longest time.
long double parse_amount(std::string_view number) {
  if (parse_real(number) < 0) throw ValueError(excerpt(number) + " is negative", "use 0 or more");
  if (starts_with(number, "+")) number.remove_prefix(1);
  long double amount = 0;
  std::from_chars(number.data(), number.data() + number.size(), amount);
  return amount;
}

long double parse_quantity(std::string_view text, const Dimension& dimension) {
  const auto [number, unit] = take_apart(text);
  const std::string lower = lowercase(unit);
  for (const Unit& known : dimension.units) {
    if (!number.empty() && known.name == lower) return parse_amount(number) * known.factor;
  }
  throw ValueError(unit.empty() && !number.empty()
                       ? fmt::format("{} has no unit", excerpt(text))
                       : fmt::format("{} is not a {}", excerpt(text), dimension.noun),
                   std::string(dimension.remedy));
}

std::int64_t round_checked(long double amount, std::string_view text) {
  if (amount > count_of(kLatestTime)) throw ValueError(excerpt(text) + " is too large", "use less");
  return std::llround(amount);
}

Picoseconds round_time(long double time_ps, std::string_view text) {
  if (time_ps <= count_of(kLatestTime)) return std::llround(time_ps);
  throw ValueError(excerpt(text) + " is past the limit of 1000000s of simulated time", "use less");
}

std::string format_scaled(double amount, const std::vector<Unit>& ascending_units) {
  const Unit* chosen = &ascending_units.front();
  for (const Unit& unit : ascending_units) {
    if (amount >= unit.factor) chosen = &unit;
  }
  const double scaled = amount / static_cast<double>(chosen->factor);
  return scaled < 1000 ? fmt::format("{:.4g} {}", scaled, chosen->name)
                       : fmt::format("{:.0f} {}", scaled, chosen->name);
}

}  // namespace

Bytes parse_size(std::string_view text) {
  const std::string_view unit = take_apart(text).unit;
  if (unit.size() > 1 && unit.back() == 'b' && lowercase(unit) != unit) {
    throw ValueError(excerpt(text) + " could mean bits or bytes", "give bytes, with a capital B");
  }
  const long double bytes = parse_quantity(text, sizes());
  const Bytes whole = round_checked(bytes, text);
  if (unit.size() <= 1 && bytes != static_cast<long double>(whole)) {
    throw ValueError(excerpt(text) + " is not a whole number of bytes", "remove the fraction");
  }
  return whole;
}

Picoseconds parse_duration(std::string_view text) {
  static const Dimension kTimes{"time",
                                R"(use ps, ns, us, ms or s, as in "1us")",
                                {{"ps", 1},
                                 {"ns", 1e3L},
                                 {"nsec", 1e3L},
                                 {"usec", 1e6L},
                                 {"us", 1e6L},
                                 {"\u00b5s", 1e6L},
                                 {"\u03bcs", 1e6L},
                                 {"ms", 1e9L},
                                 {"msec", 1e9L},
                                 {"sec", 1e12L},
                                 {"s", 1e12L}}};
  return round_time(parse_quantity(text, kTimes), text);
}

BitsPerSecond parse_rate(std::string_view text) {
  // FDR is four lanes of 14.0625 Gb/s under 64b/66b coding.
  static const std::vector<Unit> kInfiniband{
      {"sdr", 8e9L},   {"ddr", 16e9L},  {"qdr", 32e9L},  {"fdr10", 40e9L}, {"fdr", 600e9L / 11},
      {"edr", 100e9L}, {"hdr", 200e9L}, {"ndr", 400e9L}, {"xdr", 800e9L}};
  static const Dimension kRates{
      "rate",
      R"(use Mbps, Gbps or Tbps, as in "400Gbps", or a name from SDR to XDR)",
      {{"bps", 1},
       {"b/s", 1},
       {"kbps", 1e3L},
       {"kb/s", 1e3L},
       {"mbps", 1e6L},
       {"mb/s", 1e6L},
       {"mbit/s", 1e6L},
       {"g", 1e9L},
       {"gbps", 1e9L},
       {"gb/s", 1e9L},
       {"gbit/s", 1e9L},
       {"gbe", 1e9L},
       {"t", 1e12L},
       {"tbps", 1e12L},
       {"tb/s", 1e12L},
       {"tbit/s", 1e12L}}};
  for (const Unit& named : kInfiniband) {
    if (named.name == lowercase(trim(text))) return std::llround(named.factor);
  }
  for (const std::string_view byte_rate_unit : {"Bps", "B/s"}) {
    if (text.find(byte_rate_unit) != std::string_view::npos) {
      throw ValueError(excerpt(text) + " could mean bits or bytes a second",
                       R"(give bits, with a small b, as in "400Gbps")");
    }
  }
  return round_checked(parse_quantity(text, kRates), text);
}

Hertz parse_frequency(std::string_view text) {
  static const Dimension kFrequencies{"frequency",
                                      R"(use MHz or GHz, as in "1.2GHz")",
                                      {{"hz", 1}, {"khz", 1e3L}, {"mhz", 1e6L}, {"ghz", 1e9L}}};
  return round_checked(parse_quantity(text, kFrequencies), text);
}

double parse_metres(std::string_view text) {
  static const Dimension kLengths{
      "length", R"(use cm, m or km, as in "100m")", {{"cm", 0.01L}, {"m", 1}, {"km", 1e3L}}};
  return static_cast<double>(parse_quantity(text, kLengths));
}

Picoseconds parse_time_in(std::string_view number, Picoseconds unit) {
  return round_time(parse_amount(number) * static_cast<long double>(unit), number);
}

std::string format_size(Bytes bytes) {
  return format_scaled(
      static_cast<double>(bytes),
      {{"B", 1}, {"KiB", 0x1p10L}, {"MiB", 0x1p20L}, {"GiB", 0x1p30L}, {"TiB", 0x1p40L}});
}

std::string format_duration(Picoseconds time) {
  return format_scaled(in_ns(time), {{"ns", 1}, {"us", 1e3L}, {"ms", 1e6L}, {"s", 1e9L}});
}

std::string format_rate(double bits_per_second) {
  return format_scaled(bits_per_second / 1e6, {{"Mb/s", 1}, {"Gb/s", 1e3L}, {"Tb/s", 1e6L}});
}

std::string format_exact_ns(Picoseconds time) {
  return fmt::format("{}.{:03}", time / kNanosecond, time % kNanosecond);
}

}  // namespace weft
