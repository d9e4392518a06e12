#include <algorithm>
#include <cstdio>
#include <thread>

#include <CLI/CLI.hpp>

#include <weft/cli/cli.hpp>
#include <weft/cli/commands.hpp>
#include <weft/cli/reference.hpp>
#include <weft/cli/terminal.hpp>
#include <weft/harness/result_json.hpp>

namespace weft {
namespace {

constexpr const char* kFooter = R"(Examples:
  weft run incast.toml --set link.rate=800Gbps --out results
  weft test testbenches/scenarios
  weft params switch.pfc

Exit status: 0 passed, 1 an expectation failed, 2 bad input, 3 stalled, 130 interrupted.)";

CLI::App* add_scenario_command(CLI::App& app, const std::string& name, const std::string& purpose,
                               ScenarioOptions& options) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("SCENARIO", options.path, "A scenario file")->required()->type_name("");
  command->add_option("--set", options.assignments, "Override a key; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  if (name == "run" || name == "check")
    command->add_flag("--json", options.json, "Print JSON in place of the summary");
  return command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Cycle-approximate models of AI-fabric switches and adapters.", "weft");
  app.set_version_flag("--version", std::string("weft ") + version());
  app.require_subcommand(0, 1);

  ScenarioOptions scenario;
  std::optional<std::string> out_folder;
  CLI::App* run = add_scenario_command(app, "run", "Simulate a scenario", scenario);
  run->add_option_function<std::string>(
         "--out", [&](const std::string& folder) { out_folder = folder; },
         "Write summary.json, scenario.toml, flows.csv and ports.csv here")
      ->type_name("DIR");
  const CLI::App* check = add_scenario_command(
      app, "check", "Validate a scenario and print its memory ledger", scenario);

  const CLI::App* topology =
      add_scenario_command(app, "topology", "Print a scenario's topology for Graphviz", scenario);
  std::array<std::string, 2> ends;
  CLI::App* route =
      add_scenario_command(app, "route", "Print the route between two hosts", scenario);
  route->add_option("FROM", ends[0], "A host's number or name")->required()->type_name("");
  route->add_option("TO", ends[1], "Another")->required()->type_name("");

  std::vector<std::string> paths;
  int jobs = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  std::optional<std::string> junit_path;
  CLI::App* test = app.add_subcommand("test", "Run scenarios and judge their expectations");
  test->add_option("PATH", paths, "Scenario files, or folders of them")->required()->type_name("");
  test->add_option("--jobs", jobs, "How many to run at once (default: one a core)")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  test->add_option_function<std::string>(
          "--junit", [&](const std::string& path) { junit_path = path; },
          "Write a JUnit XML report")
      ->type_name("FILE");

  std::string prefix;
  CLI::App* params = app.add_subcommand("params", "List the scenario keys and the presets");
  CLI::Option* prefix_option =
      params->add_option("PREFIX", prefix, "Only those that begin so")->type_name("");
  CLI::Option* metrics = params->add_flag("--metrics", "List the metrics instead");
  const CLI::Option* markdown = params->add_flag("--markdown", "Print the whole reference page")
                                    ->excludes(prefix_option, metrics);
  app.footer(kFooter);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError({}, error.what(), "`weft --help` shows the usage");
  }
  if (run->parsed()) return run_command(scenario, out_folder);
  if (check->parsed()) return check_command(scenario);
  if (topology->parsed()) return topology_command(scenario);
  if (route->parsed()) return route_command(scenario, ends[0], ends[1]);
  if (test->parsed()) return test_command(paths, jobs, junit_path);
  if (!params->parsed()) {
    std::fputs(app.help().c_str(), stderr);
    return kExitBadInput;
  }
  print(*markdown  ? reference_markdown()
        : *metrics ? list_metrics(prefix)
                   : list_parameters(prefix));
  return kExitPassed;
}

}  // namespace

int run_command_line(int argc, char** argv) {
  // SystemC prints its banner on standard output, among the results.
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  try {
    return dispatch(argc, argv);
  } catch (const InputError& error) {
    std::fprintf(stderr, "weft: %s\n", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("weft: out of memory; make the fabric or its traffic smaller\n", stderr);
  }
  return kExitBadInput;
}

}  // namespace weft

// SystemC's library refers to this, but the program has a main of its own.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char** /*argv*/) {
  return weft::kExitBadInput;
}
