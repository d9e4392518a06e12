#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fnmatch.h>

#include <fmt/format.h>

#include <weft/base/detail/nesting.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/base/metrics.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/regression/baseline.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;

bool matches(const std::string& pattern, const std::string& metric) {
  return fnmatch(pattern.c_str(), metric.c_str(), 0) == 0;
}

void check_share(double share) {
  if (std::isfinite(share) && share >= 0) return;
  throw ValueError(fmt::format("{} is no tolerance", share), "give a share, such as 0.01 for 1%");
}

/// Release 0.1 rounded a mean after each sample, so the last digits of a stored fraction are not
/// significant.
bool differs_by_rounding(double now, double stored) {
  const bool are_whole = now == std::floor(now) && stored == std::floor(stored);
  return !are_whole && std::abs(now - stored) <= 1e-11 * std::abs(stored);
}

}  // namespace

Baseline::Baseline(std::string path, bool is_to_be_recorded) : path_(std::move(path)) {
  std::error_code ignored;
  if (!fs::exists(path_, ignored)) {
    if (is_to_be_recorded) return;
    throw InputError({path_}, "there is no such baseline", "make it with --record");
  }
  try {
    const std::string text = read_text_file(path_);
    check_nesting(path_, text, Notation::kJson);
    const auto file = nlohmann::json::parse(text);
    if (file.at("format") != kFormatVersion)
      throw ValueError("it is in a later format", "use a later Weft");
    file.at("tolerances").get_to(tolerances_);
    file.at("runs").get_to(runs_);
    for (const auto& [pattern, share] : tolerances_) {
      check_share(share);
      if (!is_to_be_recorded && !is_of_some_metric(pattern))
        throw ValueError("no metric matches " + excerpt(pattern), "correct it, or remove it");
    }
  } catch (const Json::exception& error) {
    throw InputError({path_}, std::string("this is no baseline: ") + error.what(),
                     "correct it, or record another");
  } catch (const ValueError& error) {
    throw error.at({path_});
  }
}

void Baseline::set_tolerance(double share) {
  try {
    check_share(share);
  } catch (const ValueError& error) {
    throw error.at({"--tolerance"});
  }
  tolerances_["*"] = share;
  given_tolerance_ = share;
}

void Baseline::check_level_of(const std::string& scenario, const std::string& seed) const {
  const auto seeds = runs_.find(name_of(scenario));
  if (seeds == runs_.end() || seeds->second.count(seed) == 0) return;
  Settings settings;
  try {
    settings = Scenario::load(scenario).settings;
  } catch (const InputError&) {
    return;  // the scenario's run will report the error
  }
  for (const auto& stored : seeds->second.at(seed)) {
    if (level_measures(settings, stored.first)) continue;
    throw InputError({path_},
                     fmt::format("it holds {} for {}, which is not measured while fidelity is {}",
                                 stored.first, scenario, settings.text("fidelity")),
                     "record that scenario again with --record");
  }
}

Objection Baseline::compare(const std::string& scenario, const std::string& seed,
                            const Figures& metrics) const {
  Objection objection{strays_of(scenario, seed, metrics),
                      {"--baseline", starts_with(path_, "-") ? "./" + path_ : path_}};
  if (given_tolerance_)
    objection.options.insert(objection.options.end(),
                             {"--tolerance", fmt::format("{}", *given_tolerance_)});
  return objection;
}

std::vector<std::string> Baseline::strays_of(const std::string& scenario, const std::string& seed,
                                             const Figures& metrics) const {
  const auto seeds = runs_.find(name_of(scenario));
  if (seeds == runs_.end() || seeds->second.count(seed) == 0)
    return {"the baseline lacks this run; add it with --record"};
  std::vector<std::string> strays;
  for (const auto& [metric, stored] : seeds->second.at(seed)) {
    const auto now = metrics.find(metric);
    if (now == metrics.end()) {
      strays.push_back(fmt::format("{} is not measured, and was {:.7g}", metric, stored));
    } else if (std::abs(now->second - stored) > tolerance_of(metric) * std::abs(stored) &&
               !differs_by_rounding(now->second, stored)) {
      strays.push_back(fmt::format("{} is {:.7g}, and was {:.7g} (tolerance {:g}%)", metric,
                                   now->second, stored, 100 * tolerance_of(metric)));
    }
  }
  return strays;
}

std::string Baseline::json() const {
  return json_text({{"format", kFormatVersion}, {"tolerances", tolerances_}, {"runs", runs_}});
}

std::string Baseline::name_of(const std::string& scenario) const {
  std::error_code error;
  const fs::path name = fs::relative(scenario, fs::absolute(path_, error).parent_path(), error);
  return error ? scenario : name.generic_string();
}

/// True if the pattern matches a declared metric, or a stored metric such as a traffic source's.
bool Baseline::is_of_some_metric(const std::string& pattern) const {
  const auto has_match = [&](const auto& by_name) {
    return std::any_of(by_name.begin(), by_name.end(),
                       [&](const auto& entry) { return matches(pattern, entry.first); });
  };
  if (has_match(Metric::all())) return true;
  for (const auto& scenario : runs_) {
    for (const auto& run : scenario.second) {
      if (has_match(run.second)) return true;
    }
  }
  return false;
}

/// The longest pattern that matches decides.
double Baseline::tolerance_of(const std::string& metric) const {
  std::pair<std::size_t, double> best{};
  for (const auto& [pattern, share] : tolerances_) {
    if (pattern.size() > best.first && matches(pattern, metric)) best = {pattern.size(), share};
  }
  return best.second;
}

}  // namespace weft
