#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/units.hpp>
#include <weft/report/metric_units.hpp>

namespace weft {
namespace {

bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

}  // namespace

Axis axis_of_metric(const std::string& name) {
  for (const auto& [ending, unit] : {std::pair{"_ns", "ns"},
                                     {"_bytes", "B"},
                                     {"_gbps", "Gb/s"},
                                     {"_gbytes_per_s", "GB/s"},
                                     {"_cycles", "cycles"},
                                     {"_mm2", "mm²"},
                                     {"_watts", "W"},
                                     {"_joules", "J"}}) {
    if (ends_with(name, ending)) return {name.substr(0, name.rfind(ending)), unit};
  }
  if (name == "power.watts") return {"power", "W"};
  for (const char* word : {"slowdown", "imbalance", "oversubscription", "share"}) {
    if (name.find(word) != std::string::npos) return {name, "ratio"};
  }
  return {name, "count"};
}

std::string format_metric(const std::string& name, double value) {
  const std::string unit = axis_of_metric(name).unit;
  if (unit == "ns") return format_duration(std::llround(value * kNanosecond));
  if (unit == "B") return format_size(std::llround(value));
  if (unit == "Gb/s") return format_rate(value * kGbps);
  const std::string number =
      std::abs(value) < 1000 ? fmt::format("{:.4g}", value) : with_commas(std::llround(value));
  return unit == "count" || unit == "ratio" ? number : number + " " + unit;
}

}  // namespace weft
