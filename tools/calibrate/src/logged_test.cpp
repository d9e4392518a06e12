#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/calibrate/logged_test.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/traffic/detail/collective_sweep.hpp>

namespace weft {
namespace {

constexpr Limit kSweepLimit{"the set of logs", 64, "tables", "calibrate on fewer"};

const Texts kTestPatterns{"all_reduce", "all_gather", "reduce_scatter", "all_to_all",
                          "broadcast",  "bandwidth",  "latency"};

bool contains(const Texts& texts, const std::string& text) {
  return std::count(texts.begin(), texts.end(), text) != 0;
}

/// Empty for a table that leaves its pattern to the log.
std::string given_pattern(const Settings& settings, const std::string& name) {
  const std::string key = "traffic." + name + ".pattern";
  return settings.is_given(key) ? resolved_text(settings, key) : "";
}

const Texts& patterns_allowed_by(const MeasuredSweep& sweep) {
  return sweep.patterns.empty() ? kTestPatterns : sweep.patterns;
}

/// True if the log's file name contains the pattern, as "AllGather_2nodes.log" contains all_gather.
bool is_in_file_name(std::string pattern, const MeasuredSweep& sweep) {
  std::string name = lowercase(std::filesystem::path(sweep.origin.source).filename().string());
  for (std::string* text : {&name, &pattern}) {
    const auto is_joint = [](char letter) { return letter == '_' || letter == '-'; };
    text->erase(std::remove_if(text->begin(), text->end(), is_joint), text->end());
  }
  return name.find(pattern) != std::string::npos;
}

std::string pattern_stated_by(const MeasuredSweep& sweep) {
  const Texts& allowed = patterns_allowed_by(sweep);
  Texts named;
  for (const std::string& pattern : allowed) {
    if (allowed.size() == 1 || is_in_file_name(pattern, sweep)) named.push_back(pattern);
  }
  if (named.size() == 1) return named.front();
  throw InputError(
      sweep.origin, "it does not say whether it is of " + list_alternatives(allowed),
      "give the scenario that traffic, as with --set traffic.test.pattern=" + allowed.front());
}

/// The names of the scenario's traffic tables that could describe the sweep.
Texts tables_for(const Settings& settings, const MeasuredSweep& sweep) {
  Texts names;
  Texts named_by_file;
  for (const std::string& name : settings.names_in("traffic")) {
    const std::string pattern = given_pattern(settings, name);
    if (!pattern.empty() && !contains(patterns_allowed_by(sweep), pattern)) continue;
    names.push_back(name);
    if (!pattern.empty() && is_in_file_name(pattern, sweep)) named_by_file.push_back(name);
  }
  return named_by_file.empty() ? names : named_by_file;
}

void refuse_other_test(const Settings& settings, const MeasuredSweep& sweep) {
  for (const std::string& name : settings.names_in("traffic")) {
    const std::string pattern = given_pattern(settings, name);
    if (!contains(kTestPatterns, pattern)) continue;
    throw InputError(sweep.origin,
                     fmt::format("it is a log of {}, but traffic.{} is {}",
                                 list_alternatives(sweep.patterns), name, pattern),
                     fmt::format("give the log of that test, or --set traffic.{}.pattern={}", name,
                                 sweep.patterns.front()));
  }
}

std::string unused_table_name(const Settings& settings) {
  std::string name = "test";
  while (contains(settings.names_in("traffic"), name)) name += "_";
  return name;
}

/// Infers the number of ranks of an all-reduce from the log's ratio of bus bandwidth to algorithm
/// bandwidth. Unset unless exactly one number fits.
std::optional<std::int64_t> ranks_by_bus_factor(const LoggedTest& test) {
  const auto& range = test.sweep.bus_factor;
  if (!range || test.pattern != "all_reduce" || range->max >= 2) return std::nullopt;
  const double fewest = std::ceil(2 / (2 - range->min));
  if (fewest < 2 || fewest != std::floor(2 / (2 - range->max))) return std::nullopt;
  return std::llround(fewest);
}

std::optional<std::int64_t> ranks_stated_by(const LoggedTest& test) {
  return test.sweep.ranks ? test.sweep.ranks : ranks_by_bus_factor(test);
}

void apply_fact(LoggedTest& test, const MeasuredSweep::Fact& fact) {
  Settings& settings = test.scenario.settings;
  const std::string key = Settings::fill_names(fact.key, {test.name});
  const std::string before = settings.is_given(key) ? resolved_text(settings, key) : "";
  settings.set(key, fact.value, fact.origin);
  const std::string after = resolved_text(settings, key);
  if (before.empty() || before == after) return;
  const Declaration& declaration = *find_declaration(key);
  if (!declaration.is_word(before) && declaration.parse(before) == declaration.parse(after)) return;
  throw InputError(fact.origin,
                   fmt::format("by the log, {} is {}, but the scenario has {}", key, after, before),
                   fmt::format("remove the key, or --set {}={}", key, after));
}

void check_ranks(const LoggedTest& test, const CollectiveSweep& source, HostId gpus_per_server) {
  const MeasuredSweep& sweep = test.sweep;
  const auto ranks = static_cast<std::int64_t>(source.hosts_by_rank().size());
  const std::string remedy = "describe the fabric that was measured, or set " + test.key("ranks");
  if (const auto stated = ranks_stated_by(test);
      stated && *stated != ranks && ranks_by_bus_factor(test) != ranks) {
    throw InputError(sweep.origin,
                     fmt::format("it is of {} ranks, but the scenario has {}", *stated, ranks),
                     remedy);
  }
  const double factor = bus_factor(source.collective(), ranks);
  // A table may have been pasted under the Rank lines of a slightly larger run.
  const double slack = sweep.ranks == ranks ? 0.01 : 0;
  if (const auto& range = sweep.bus_factor;
      range && (factor < range->min || factor > range->max + slack)) {
    throw InputError(
        sweep.origin,
        fmt::format("its busbw is {:.4f} times its algbw, but {} has {:.4f}",
                    (range->min + range->max) / 2, test.description, factor),
        fmt::format("set {} and {} to those measured", test.key("pattern"), test.key("ranks")));
  }
  std::set<HostId> servers;
  for (const HostId host : source.hosts_by_rank()) servers.insert(host / gpus_per_server);
  if (sweep.machines && static_cast<std::int64_t>(servers.size()) > *sweep.machines) {
    throw InputError(sweep.origin,
                     fmt::format("its ranks are on {}, but the scenario has them in {} servers",
                                 counted(*sweep.machines, "machine"), servers.size()),
                     "set server.preset, or server.gpus");
  }
}

void check_link_rate(const LoggedTest& test, BitsPerSecond rate) {
  const double ways = test.value_of("bidirectional") == "true" ? 2 : 1;
  for (const auto& [bytes, time_us] : test.sweep.rows) {
    const double measured = 8e6 * static_cast<double>(bytes) / time_us / ways;
    if (measured <= 1.01 * static_cast<double>(rate)) continue;
    throw InputError(test.sweep.origin,
                     fmt::format("it reaches {}, but the scenario's link has {}",
                                 format_rate(measured), format_rate(static_cast<double>(rate))),
                     "set link.rate");
  }
}

LoggedTest set_up(const Scenario& given, const MeasuredSweep& sweep, const std::string& name) {
  LoggedTest test{sweep, given, name, given_pattern(given.settings, name)};
  test.scenario.expectations.clear();
  test.scenario.expected_status.reset();
  Settings& settings = test.scenario.settings;
  for (const std::string& other : settings.names_in("traffic")) {
    if (other != name) settings.erase_table("traffic." + other);
  }
  settings.begin_layer();
  const bool is_new = test.pattern.empty();
  if (is_new) test.pattern = pattern_stated_by(sweep);
  settings.set(test.key("pattern"), test.pattern).set("stop", "none").set("warmup", "0us");
  settings.set(test.key("size"), fmt::to_string(sweep.rows.back().bytes), sweep.origin);
  if (test.is_collective()) settings.set(test.key("library"), "nccl");
  if (const auto ranks = ranks_stated_by(test);
      is_new && ranks && !settings.is_given(test.key("ranks")))
    settings.set(test.key("ranks"), fmt::to_string(*ranks), sweep.origin);
  for (const MeasuredSweep::Fact& fact : sweep.facts) apply_fact(test, fact);

  const RunPlan plan(test.scenario);
  if (const auto* source =
          dynamic_cast<const CollectiveSweep*>(plan.sources.front().source.get())) {
    test.description = fmt::format("{} on {} ranks", test.pattern, source->hosts_by_rank().size());
    check_ranks(test, *source, plan.fabric.topology.servers.gpus);
  } else {
    test.description = test.value_of("op") + " " + test.pattern;
    check_link_rate(test, plan.fabric.topology.host_rate(0));
  }
  return test;
}

/// Sets the test up in whichever of the named traffic tables agrees with the sweep. Throws
/// InputError unless exactly one table does.
LoggedTest set_up_in_one_of(const Scenario& given, const MeasuredSweep& sweep, const Texts& names) {
  std::vector<LoggedTest> fitting;
  for (const std::string& name : names) {
    try {
      fitting.push_back(set_up(given, sweep, name));
    } catch (const InputError&) {
      if (fitting.empty() && name == names.back()) throw;
    }
  }
  if (fitting.size() == 1) return fitting.front();
  throw InputError(
      sweep.origin,
      fmt::format("it may be of traffic.{} or traffic.{}", fitting[0].name, fitting[1].name),
      "remove one from the scenario, or put the pattern in the log's name");
}

/// The `server.preset` for a GPU as nccl-tests names it, or "".
std::string preset_for(const std::string& gpu_name) {
  for (const auto& [part, preset] :
       {std::pair("GB200", "gb200"), std::pair("GB300", "gb200"), std::pair("B200", "b200"),
        std::pair("H100", "h100"), std::pair("H200", "h100"), std::pair("A100", "a100")}) {
    if (gpu_name.find(part) != std::string::npos) return preset;
  }
  return "";
}

Texts notes_on(const LoggedTest& test, const Settings& given) {
  const MeasuredSweep& sweep = test.sweep;
  Texts notes;
  for (const int line : sweep.broken_lines)
    notes.push_back(Origin{sweep.origin.source, line}.text() + " has no results, and is left out.");
  if (!test.is_collective()) return notes;
  if (const auto implied = ranks_by_bus_factor(test); implied && implied != ranks_stated_by(test)) {
    notes.push_back(
        fmt::format("{} lists {} ranks, but its busbw is that of {}. It is taken as {}.",
                    sweep.origin.source, sweep.ranks.value_or(0), *implied, test.description));
  }
  if (!given_pattern(given, test.name).empty() &&
      resolved_text(given, test.key("library")) != "nccl")
    notes.push_back(fmt::format(R"({} = "nccl" is assumed.)", test.key("library")));
  const std::string preset = given.text("server.preset");
  if (const std::string own = preset_for(sweep.gpu_name); !own.empty() && own != preset) {
    notes.push_back(fmt::format(R"(The log's GPUs are {}, so server.preset = "{}" is a better )"
                                "start than {}.",
                                excerpt(sweep.gpu_name), own, excerpt(preset)));
  } else if (preset == "none") {
    notes.emplace_back("The scenario has no server.preset, which would be a better start.");
  }
  return notes;
}

KeyValues keys_stated_by(const std::vector<LoggedTest>& tests, const Settings& given) {
  KeyValues keys;
  for (const LoggedTest& test : tests) {
    for (const MeasuredSweep::Fact& fact : test.sweep.facts) {
      if (starts_with(fact.key, "traffic.") || given.is_given(fact.key)) continue;
      const std::string value = test.scenario.settings.text(fact.key);
      const auto agrees = [&](const LoggedTest& other) {
        return other.is_collective() != test.is_collective() ||
               other.scenario.settings.text(fact.key) == value;
      };
      if (test.scenario.settings.is_changed(fact.key) &&
          std::all_of(tests.begin(), tests.end(), agrees))
        keys[fact.key] = value;
    }
  }
  return keys;
}

}  // namespace

std::string LoggedTest::value_of(const std::string& last) const {
  return resolved_text(scenario.settings, key(last));
}

LoggedTests::LoggedTests(const Scenario& scenario, const Texts& log_paths) : given(scenario) {
  std::vector<MeasuredSweep> sweeps;
  for (const std::string& path : log_paths) {
    for (MeasuredSweep& sweep : read_benchmark_log(path)) sweeps.push_back(std::move(sweep));
    kSweepLimit.check(static_cast<std::int64_t>(sweeps.size()), {path});
  }
  // If one log matches a traffic table of the scenario, the other logs are taken as further tests
  // of the same fabric.
  const bool has_own_test = std::any_of(sweeps.begin(), sweeps.end(), [&](const auto& sweep) {
    return !tables_for(given.settings, sweep).empty();
  });
  for (const MeasuredSweep& sweep : sweeps) {
    if (!has_own_test) refuse_other_test(given.settings, sweep);
    const Texts names = tables_for(given.settings, sweep);
    tests.push_back(set_up_in_one_of(
        given, sweep, names.empty() ? Texts{unused_table_name(given.settings)} : names));
    for (const std::string& note : notes_on(tests.back(), given.settings)) {
      if (!contains(notes, note)) notes.push_back(note);
    }
  }
  keys_from_logs = keys_stated_by(tests, given.settings);
  const bool has_other_jobs = !has_own_test && !given.settings.names_in("traffic").empty();
  if (has_other_jobs)
    keys_from_logs.erase("nccl.gpus_per_thread");  // that key describes the test, not the site
}

Scenario LoggedTests::scenario_with(const KeyValues& keys) const {
  Scenario scenario = given;
  Settings& settings = scenario.settings;
  settings.begin_layer();
  const auto first_collective = std::find_if(tests.begin(), tests.end(),
                                             [](const auto& test) { return test.is_collective(); });
  const auto adopt = [&](const LoggedTest& test) {
    for (const char* last : {"pattern", "library", "ranks", "op"}) {
      if (test.scenario.settings.is_given(test.key(last)))
        settings.set(test.key(last), test.value_of(last));
    }
  };
  const Texts names = given.settings.names_in("traffic");
  for (auto test = tests.rbegin(); test != tests.rend(); ++test) {
    if (contains(names, test->name)) adopt(*test);
  }
  if (first_collective == tests.end()) {
    if (names.empty()) adopt(tests.front());
  } else if (!contains(names, first_collective->name)) {
    bool has_nccl = false;
    for (const std::string& name : names) {
      const std::string key = "traffic." + name + ".library";
      if (!settings.is_given(key) && !resolved_text(settings, key).empty())
        settings.set(key, "nccl");
      has_nccl = has_nccl || resolved_text(settings, key) == "nccl";
    }
    if (!has_nccl) adopt(*first_collective);
  }
  for (const auto& [key, value] : keys) settings.set(key, value);
  return scenario;
}

}  // namespace weft
