#include <cmath>
#include <filesystem>
#include <fnmatch.h>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <weft/base/text_file.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/studies/baseline.hpp>

namespace weft {

namespace fs = std::filesystem;

Baseline::Baseline(std::string path, bool is_to_be_recorded) : path_(std::move(path)) {
  std::error_code ignored;
  if (!fs::exists(path_, ignored)) {
    if (is_to_be_recorded) return;
    throw InputError({path_}, "there is no such baseline", "make it with --record");
  }
  try {
    const nlohmann::json file = nlohmann::json::parse(read_text_file(path_));
    if (file.at("format") != kFormatVersion)
      throw ValueError("it is in a later format", "use a later Weft");
    file.at("tolerances").get_to(tolerances_);
    file.at("runs").get_to(runs_);
  } catch (const nlohmann::json::exception& error) {
    throw InputError({path_}, std::string("this is no baseline: ") + error.what(),
                     "correct it, or record another");
  } catch (const ValueError& fault) {
    throw fault.at({path_});
  }
}

std::vector<std::string> Baseline::compare(const std::string& scenario, const std::string& seed,
                                           const Figures& metrics) const {
  const auto seeds = runs_.find(name_of(scenario));
  if (seeds == runs_.end() || seeds->second.count(seed) == 0)
    return {"the baseline lacks this run; add it with --record"};
  std::vector<std::string> strays;
  for (const auto& [metric, stored] : seeds->second.at(seed)) {
    const auto now = metrics.find(metric);
    if (now == metrics.end()) {
      strays.push_back(fmt::format("{} is not measured, and was {:.7g}", metric, stored));
    } else if (std::abs(now->second - stored) > tolerance_of(metric) * std::abs(stored)) {
      strays.push_back(fmt::format("{} is {:.7g}, and was {:.7g} (tolerance {:g}%)", metric,
                                   now->second, stored, 100 * tolerance_of(metric)));
    }
  }
  return strays;
}

std::string Baseline::json() const {
  const nlohmann::ordered_json file{
      {"format", kFormatVersion}, {"tolerances", tolerances_}, {"runs", runs_}};
  return file.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string Baseline::name_of(const std::string& scenario) const {
  std::error_code error;
  const fs::path name = fs::relative(scenario, fs::absolute(path_, error).parent_path(), error);
  return error ? scenario : name.generic_string();
}

/// The longest pattern that matches decides.
double Baseline::tolerance_of(const std::string& metric) const {
  std::pair<std::size_t, double> best{};
  for (const auto& [pattern, share] : tolerances_) {
    if (pattern.size() > best.first && fnmatch(pattern.c_str(), metric.c_str(), 0) == 0)
      best = {pattern.size(), share};
  }
  return best.second;
}

}  // namespace weft
