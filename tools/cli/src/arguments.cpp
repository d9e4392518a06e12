#include "arguments.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sstream>

#include <weft/base/detail/text.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/runners/slurm_runs.hpp>

#include "compare_command.hpp"
#include "examples_command.hpp"
#include "explain_command.hpp"
#include "help.hpp"
#include "optimize_command.hpp"
#include "options.hpp"
#include "reference.hpp"
#include "regression_commands.hpp"
#include "scenario_commands.hpp"
#include "study_commands.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

void add_run(CLI::App& app, CommandLine& options) {
  const auto traces = std::make_shared<TraceRequest>();
  const auto threading = std::make_shared<ThreadOptions>();
  CLI::App* run = add_scenario_command(app, "run", options, [&options, traces, threading] {
    return run_command(options.scenario, options.study.out_folder, *traces, *threading);
  });
  add_json(run, options.scenario.json);
  CLI::Option* out =
      add_out(run, options, "summary.json, scenario.toml, flows.csv, ports.csv and report.html");
  run->add_option("--sample", traces->sample_interval, "Write series.csv, with a row this often")
      ->type_name("TIME")
      ->needs(out);
  CLI::Option* trace =
      add_repeatable(run, "--trace", traces->traced_ports, "DEVICE[:PORT]",
                     "Put its queues, credits and pauses in trace.vcd and series.csv")
          ->needs(out);
  run->add_option("--lanes", traces->lanes,
                  "The lanes or priorities to trace (default: those that the scenario names)")
      ->type_name("N,N,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(trace);
  run->add_option("--capture", traces->captured_port, "Write that link's frames to capture.pcap")
      ->type_name("DEVICE[:PORT]")
      ->needs(out);
  run->add_option("--trace-ranks", traces->ranks,
                  "Put these ranks' computing and calls in timeline.json, for Perfetto")
      ->type_name("all|N,N-N,...")
      ->needs(out);
  CLI::Option* flows = run->add_option("--trace-flows", traces->flows,
                                       "Put these flows' packets there, stage by stage, and plot "
                                       "their senders' rates, windows and round trips")
                           ->type_name("all|N,N-N,...")
                           ->needs(out);
  run->add_option("--packets", traces->packets,
                  "Which packets of each of those flows (default: " + traces->packets + ")")
      ->type_name("all|N,N-N,...")
      ->needs(flows);
  add_count(run, "--threads", kMaxThreads, "How many to run on (default: the cores that help)",
            [threading](int threads) { threading->threads = threads; });
  add_count(run, "--partitions", kMaxPartitions,
            "How many parts to cut the fabric into (default: one a thread). Without --threads, "
            "one thread runs them all",
            [threading](int partitions) { threading->partitions = partitions; });
}

void add_inspections(CLI::App& app, CommandLine& options) {
  const ScenarioOptions& scenario = options.scenario;
  add_json(
      add_scenario_command(app, "check", options, [&scenario] { return check_command(scenario); }),
      options.scenario.json);
  add_scenario_command(app, "topology", options,
                       [&scenario] { return topology_command(scenario); });
  const auto ends = std::make_shared<std::array<std::string, 2>>();
  CLI::App* route = add_scenario_command(app, "route", options, [&scenario, ends] {
    return route_command(scenario, ends->front(), ends->back());
  });
  route->add_option("FROM", ends->front(), "A host's number or name")->required()->type_name("");
  route->add_option("TO", ends->back(), "Another")->required()->type_name("");
}

void add_test(CLI::App& app, CommandLine& options) {
  const auto given = std::make_shared<TestOptions>();
  CLI::App* test = add_command(app, "test", options,
                               [&options, given] { return test_command(*given, options.place()); });
  test->add_option("PATH", given->paths, "Scenario files, or folders of them")
      ->required()
      ->type_name("");
  add_count(test, "--seeds", 100'000, "Seeds for each scenario, from its own up",
            [given](int seeds) { given->seeds = seeds; });
  test->add_option("--junit", given->junit_path, "Write a JUnit XML report")->type_name("FILE");
  CLI::Option* baseline = test->add_option("--baseline", given->baseline_path,
                                           "Compare the metrics with those stored here")
                              ->type_name("FILE");
  test->add_flag("--record", given->records, "Store them there instead")->needs(baseline);
  test->add_option("--tolerance", given->tolerance,
                   "How far a metric may stray (default: the baseline's, at first 0.01)")
      ->check(CLI::Range(0.0, 1000.0).description(""))
      ->type_name("SHARE")
      ->needs(baseline);
  CLI::Option* slurm = add_jobs_or_slurm(test, options, std::to_string(kDefaultTestTasks));
  add_out(test, options, "")
      ->description("Where Slurm's tasks keep their logs and results (default: here)")
      ->needs(slurm);
}

void add_random(CLI::App& app, CommandLine& options) {
  const auto given = std::make_shared<RandomOptions>();
  CLI::App* random = add_command(app, "random", options, [&options, given] {
    return random_command(*given, options.place());
  });
  add_count(random, "--count", 100'000, "How many (default: 100)",
            [given](int count) { given->count = count; });
  add_count(random, "--seed", 1'000'000'000, "The first one's seed (default: 1)",
            [given](int seed) { given->first_seed = seed; });
  add_out(random, options, "the scenarios")->required();
  add_jobs_or_slurm(random, options,
                    "one for every " + std::to_string(kRandomScenariosPerTask) + " scenarios");
}

/// A study's request, with the scenario that the command line gave.
template <class Request>
Request completed(Request request, const CommandLine& options) {
  request.scenario_path = options.scenario.path;
  request.assignments = options.scenario.assignments;
  return request;
}

void add_size(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Sizing::Request>();
  CLI::App* size = add_scenario_command(app, "size", options, [&options, request] {
    return size_command(completed(*request, options), options.study);
  });
  size->add_option("--find", request->key, "The key to search")->required()->type_name("KEY");
  size->add_flag("--greatest", request->limits.descends,
                 "Find the greatest value that passes, not the least");
  add_repeatable(size, "--over", request->over, "KEY=V1,V2,...", "Cases that must all pass");
  size->add_option("--from", request->limits.from, "The lowest value to try")->type_name("VALUE");
  size->add_option("--to", request->limits.to, "The highest")->type_name("VALUE");
  size->add_option("--step", request->limits.step, "Try only multiples of this")
      ->type_name("VALUE");
  add_jobs(size, options);
  add_out(size, options, "size.json, trials.csv, report.html and the two deciding runs");
  add_json(size, options.study.json);
}

void add_headroom(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<HeadroomStudy::Request>();
  CLI::App* headroom = add_scenario_command(app, "headroom", options, [&options, request] {
    return headroom_command(completed(*request, options), options.study);
  });
  CLI::Option* rates =
      headroom->add_option("--rate", request->rates, "Link rates (default: the scenario's)")
          ->type_name("R1,R2,...");
  CLI::Option* lengths =
      headroom->add_option("--length", request->lengths, "Cable lengths (default: the scenario's)")
          ->type_name("L1,L2,...");
  headroom->add_option("--table", request->table_path, "Judge the rows of a pg_profile_lookup.ini")
      ->type_name("FILE")
      ->excludes(rates, lengths);
  headroom
      ->add_option(
          "--peer", request->peer,
          "What is at the far end (default: the slower of the scenario's hosts and switches)")
      ->check(CLI::IsMember({"host", "switch", "sonic"}).description(""))
      ->type_name("host|switch|sonic");
  add_jobs(headroom, options);
  add_out(headroom, options, "headroom.json, headroom.csv, pg_profile_lookup.ini and report.html");
  add_json(headroom, options.study.json);
}

/// With `characterize-task`, which only its own child processes use.
void add_characterize(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Characterization::Request>();
  const auto number = std::make_shared<std::size_t>();
  CLI::App* study = add_scenario_command(app, "characterize", options, [&options, request] {
    return characterize_command(completed(*request, options), options.study);
  });
  CLI::App* task =
      add_unlisted_command(app, "characterize-task", options, [&options, request, number] {
        print(Characterization(completed(*request, options)).run_task(*number));
        return kExitPassed;
      });
  with_scenario(task, options)->add_option("--task", *number)->required();
  for (CLI::App* command : {study, task}) {
    command->add_option("--device", request->device, "The switch (default: the first)")
        ->type_name("NAME");
    command->add_option("--pattern", request->pattern, "Who sends to whom (default: pairs)")
        ->check(CLI::IsMember({"pairs", "mesh"}).description(""))
        ->type_name("pairs|mesh");
    command
        ->add_option("--frames", request->frames,
                     "Frame sizes, and imix (default: the smallest to jumbo, and imix)")
        ->type_name("S1,S2,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        ->add_option_function<int>(
            "--priority", [request](int priority) { request->priority = priority; },
            "Of the frames (default: that of traffic)")
        ->check(CLI::Range(0, kServiceLevels - 1).description(""))
        ->type_name("N");
  }
  add_jobs(study, options);
  add_out(study, options, "characterize.json and report.html");
  add_json(study, options.study.json);
}

void add_compare_rtl(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<RtlComparison::Request>();
  CLI::App* compare = add_scenario_command(app, "compare-rtl", options, [&options, request] {
    return compare_rtl_command(completed(*request, options), options.study);
  });
  add_repeatable(compare, "--model", request->model_assignments, "KEY=VALUE",
                 "Override a switch's key for the model alone");
  CLI::Option* as_given = compare->add_flag("--as-given", request->is_as_given,
                                            "Run only the scenario's traffic, and fit nothing");
  compare->add_flag("--no-fit", request->skips_fit, "Only compare")->excludes(as_given);
  compare->add_option("--device", request->device, "The RTL switch to test (default: the first)")
      ->type_name("NAME")
      ->excludes(as_given);
  compare
      ->add_option("--loads", request->loads,
                   "Of uniform traffic, besides an overload (default: 0.2,0.5,0.8)")
      ->type_name("L1,L2,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(as_given);
  compare->add_option("--sizes", request->sizes, "Payloads (default: 64, 512 and link.mtu)")
      ->type_name("S1,S2,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(as_given);
  add_count(compare, "--packets", 1'000'000, "From each host at each load (default: 1000)",
            [request](int packets) { request->packets = packets; })
      ->excludes(as_given);
  add_jobs(compare, options);
  add_out(compare, options, "compare_rtl.json, compare_rtl.csv, fitted.toml and report.html");
  add_json(compare, options.study.json);
}

void add_calibrate(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Calibration::Request>();
  CLI::App* calibrate = add_scenario_command(app, "calibrate", options, [&options, request] {
    return calibrate_command(completed(*request, options), options.study);
  });
  calibrate
      ->add_option("LOG", request->log_paths,
                   "What nccl-tests or perftest printed, or a CSV file of size_bytes and time_us")
      ->required()
      ->type_name("");
  CLI::Option* no_fit = calibrate->add_flag("--no-fit", request->skips_fit, "Only compare");
  add_repeatable(calibrate, "--keep", request->kept_keys, "KEY", "A term that must not move")
      ->excludes(no_fit);
  add_count(calibrate, "--budget", 100'000,
            "Seconds of CPU for one pass over the sizes; a fit takes about six (default: 8)",
            [request](int seconds) { request->budget_seconds = seconds; });
  add_jobs(calibrate, options);
  add_out(calibrate, options, "calibrate.json, calibrate.csv, fitted.toml and report.html");
  add_json(calibrate, options.study.json);
}

/// With `zoom-task`, which only its own child process uses.
void add_zoom(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Zoom::Request>();
  CLI::App* zoom = add_scenario_command(app, "zoom", options, [&options, request] {
    return zoom_command(completed(*request, options), options.study);
  });
  CLI::App* task = add_unlisted_command(app, "zoom-task", options, [&options, request] {
    print(Zoom(completed(*request, options)).run_task());
    return kExitPassed;
  });
  add_text(zoom, "--from", request->from, "When the stretch begins (default: at the worst moment)")
      ->type_name("TIME");
  add_text(zoom, "--to", request->to, "When it ends")->type_name("TIME");
  for (CLI::App* command : {zoom, with_scenario(task, options)}) {
    add_text(command, "--device", request->device,
             "Keep only the traffic through this switch, and what competes with it")
        ->type_name("NAME");
  }
  add_out(zoom, options, "scenario.toml, and any tables of flows that it names,")->required();
  add_json(zoom, options.study.json);
}

/// With `explain-task`, likewise.
void add_explain(CLI::App& app, CommandLine& options) {
  const auto choice = std::make_shared<ExplainOptions>();
  CLI::App* explain = add_scenario_command(app, "explain", options, [&options, choice] {
    return explain_command(options.scenario, *choice);
  });
  CLI::App* task = add_unlisted_command(app, "explain-task", options, [&options, choice] {
    return explain_task(options.scenario, *choice);
  });
  CLI::Option* flow =
      add_text(
          explain, "--flow", choice->flow,
          "The flow to follow, as numbered in flows.csv (default: the one that lost most time)")
          ->type_name("N");
  add_text(explain, "--traffic", choice->traffic,
           "Follow this traffic's slowest flow, or a job's critical path")
      ->type_name("NAME")
      ->excludes(flow);
  add_text(with_scenario(task, options), "--traffic", choice->traffic, "");
  add_json(explain, options.scenario.json);
}

void add_sweep(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Sweep::Request>();
  CLI::App* sweep = add_scenario_command(app, "sweep", options, [&options, request] {
    request->folder = *options.study.out_folder;
    return sweep_command(completed(*request, options), options.study.jobs, options.slurm_if_used());
  });
  add_repeatable(sweep, "--vary", request->vary, "KEY=V1,V2,...", "A key and its values");
  add_count(sweep, "--seeds", 100'000, "Seeds for each point, from the scenario's up",
            [request](int seeds) { request->seeds = seeds; });
  add_repeatable(sweep, "--plot", request->plots, "METRIC", "A metric to plot and print");
  add_out(sweep, options, "results.csv, summary.csv and report.html")->required();
  add_jobs_or_slurm(sweep, options, "the cluster's limit");
}

void add_compare(CLI::App& app, CommandLine& options) {
  const auto folders = std::make_shared<std::vector<std::string>>();
  CLI::App* compare = add_command(app, "compare", options, [&options, folders] {
    return compare_command(*folders, options.study);
  });
  compare->add_option("DIR", *folders, "What `run --out` or `sweep --out` wrote")
      ->required()
      ->type_name("");
  add_out(compare, options, "compare.json and report.html");
  add_json(compare, options.study.json);
}

void add_optimize(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Optimization::Request>();
  CLI::App* optimize = add_scenario_command(app, "optimize", options, [&options, request] {
    return optimize_command(completed(*request, options), options.study, options.slurm_if_used());
  });
  add_repeatable(optimize, "--vary", request->vary, "KEY=V1,V2,...|KEY=LOW..HIGH[:STEP]",
                 "A key and its values")
      ->required();
  optimize->add_option("--minimize", request->minimize, "Metrics of which less is better")
      ->type_name("METRIC");
  optimize->add_option("--maximize", request->maximize, "And more; one to three in all")
      ->type_name("METRIC");
  add_count(optimize, "--runs", 100'000,
            "The most runs in all (default: a tenth of the designs, from 60 to 300)",
            [request](int runs) { request->plan.runs = runs; });
  add_count(optimize, "--seeds", 1'000,
            "Fresh seeds for each design of the front (default: 1 to 3, as the runs allow)",
            [request](int seeds) { request->plan.fresh_seeds = seeds; });
  add_count(optimize, "--batch", 1'000, "Designs to choose and run together (default: 8)",
            [request](int designs) { request->plan.batch = designs; });
  add_count(optimize, "--search-seed", 1'000'000'000, "Of the search's own choices (default: 1)",
            [request](int seed) { request->plan.seed = static_cast<std::uint64_t>(seed); });
  CLI::Option* out = add_out(optimize, options,
                             "optimize.json, designs.csv, report.html and the front's scenarios");
  add_jobs_or_slurm(optimize, options, "one a run")->needs(out);
  add_json(optimize, options.study.json);
}

CLI::App* add_slurm_task(CLI::App& app, const std::string& name, CommandLine& options,
                         const std::function<void(const SlurmTask&)>& run) {
  const auto task = std::make_shared<SlurmTask>();
  CLI::App* command = add_unlisted_command(app, name, options, [task, run] {
    run(*task);
    return kExitPassed;
  });
  command->add_option("LIST", task->list_path)->required();
  command->add_option("TASK", task->number)->required()->check(CLI::NonNegativeNumber);
  command->add_option("TASKS", task->count)->required()->check(CLI::PositiveNumber);
  return command;
}

/// One task of `sweep --slurm`, and one of `test` or `random`. Only job scripts use these.
void add_slurm_tasks(CLI::App& app, CommandLine& options) {
  add_slurm_task(app, "sweep-task", options, run_sweep_task);
  const auto directory = std::make_shared<std::string>();
  const auto run = [directory](const SlurmTask& task) { run_children_task(task, *directory); };
  add_slurm_task(app, "runs-task", options, run)->add_option("--in", *directory)->required();
}

void add_params(CLI::App& app, CommandLine& options) {
  struct Given {
    std::string prefix;
    bool metrics = false;
    bool markdown = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App* params = add_command(app, "params", options, [given] {
    print(given->markdown  ? reference_markdown()
          : given->metrics ? list_metrics(given->prefix)
                           : list_parameters(given->prefix));
    return kExitPassed;
  });
  CLI::Option* prefix =
      params->add_option("PREFIX", given->prefix, "Only those that begin so")->type_name("");
  CLI::Option* metrics = params->add_flag("--metrics", given->metrics, "List the metrics instead");
  params->add_flag("--markdown", given->markdown, "Print the whole reference page")
      ->excludes(prefix, metrics);
}

void add_examples(CLI::App& app, CommandLine& options) {
  const auto name = std::make_shared<std::optional<std::string>>();
  CLI::App* examples = add_command(app, "examples", options, [&options, name] {
    return examples_command(*name, options.study.out_folder);
  });
  examples->add_option("NAME", *name, "One of them, as the list names it")->type_name("");
  add_out(examples, options, "it, or all of them,");
}

[[noreturn]] void refuse(CLI::App& app, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty()) {
    throw InputError(
        {}, error.what(),
        "`weft " + app.get_subcommands().front()->get_name() + " --help` shows the usage");
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const std::vector<std::string> words = app.remaining();
  const auto guess = words.empty() ? std::nullopt : nearest(words.front(), names);
  if (guess)
    throw InputError({}, excerpt(words.front()) + " is no command", "did you mean " + *guess + "?");
  throw InputError({}, error.what(), "`weft --help` shows the usage");
}

}  // namespace

int dispatch(int argc, char** argv) {
  const Help help = program_help();
  CLI::App app(help.purpose, "weft");
  app.set_version_flag("--version", std::string("weft ") + version());
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  CommandLine options;
  for (const auto add :
       {add_run, add_explain, add_inspections, add_test, add_random, add_size, add_headroom,
        add_characterize, add_compare_rtl, add_calibrate, add_zoom, add_sweep, add_compare,
        add_optimize, add_slurm_tasks, add_params, add_examples})
    add(app, options);
  app.footer(help.footer);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return kExitPassed;
  } catch (const CLI::ParseError& error) {
    refuse(app, error);
  }
  if (options.command) return options.command();
  std::fputs(app.help().c_str(), stderr);
  return kExitBadInput;
}

}  // namespace weft
