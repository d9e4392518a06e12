// The arguments of the studies: the commands that answer a question from several runs.

#include <memory>

#include "command_arguments.hpp"
#include "compare_command.hpp"
#include "optimize_command.hpp"
#include "study_commands.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

/// Adds the scenario and the --set options of the command line to a study's request.
template <class Request>
Request with_given_scenario(Request request, const CommandLine& options) {
  request.scenario_path = options.scenario.path;
  request.assignments = options.scenario.assignments;
  return request;
}

}  // namespace

void add_size(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Sizing::Request>();
  CLI::App* size = add_scenario_command(app, "size", options, [&options, request] {
    return size_command(with_given_scenario(*request, options), options.study);
  });
  size->add_option("--find", request->key, "The key to search")->required()->type_name("KEY");
  size->add_flag("--greatest", request->limits.descends,
                 "Find the maximum value that passes, instead of the minimum");
  add_repeatable(size, "--over", request->over, "KEY=V1,V2,...",
                 "A key and its values, with each of which the scenario must pass");
  size->add_option("--from", request->limits.from, "The lowest value to try")->type_name("VALUE");
  size->add_option("--to", request->limits.to, "The highest value to try")->type_name("VALUE");
  size->add_option("--step", request->limits.step, "Try only multiples of this value")
      ->type_name("VALUE");
  add_jobs(size, options);
  add_out(size, options, "size.json, trials.csv, report.html and the two deciding runs");
  add_json(size, options.study.json);
}

void add_headroom(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<HeadroomStudy::Request>();
  CLI::App* headroom = add_scenario_command(app, "headroom", options, [&options, request] {
    return headroom_command(with_given_scenario(*request, options), options.study);
  });
  CLI::Option* rates =
      headroom->add_option("--rate", request->rates, "Link rates (default: the scenario's)")
          ->type_name("R1,R2,...");
  CLI::Option* lengths =
      headroom->add_option("--length", request->lengths, "Cable lengths (default: the scenario's)")
          ->type_name("L1,L2,...");
  headroom
      ->add_option("--table", request->table_path,
                   "Check the rows of a SONiC pg_profile_lookup.ini")
      ->type_name("FILE")
      ->excludes(rates, lengths);
  add_choice(headroom, "--peer", request->peer, {"host", "switch", "sonic"},
             "The device at the far end of the link (default: the slower of the scenario's hosts "
             "and switches)");
  add_jobs(headroom, options);
  add_out(headroom, options, "headroom.json, headroom.csv, pg_profile_lookup.ini and report.html");
  add_json(headroom, options.study.json);
}

// Also adds `characterize-task`, which only the child processes of `characterize` run.
void add_characterize(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Characterization::Request>();
  const auto number = std::make_shared<std::size_t>();
  CLI::App* study = add_scenario_command(app, "characterize", options, [&options, request] {
    return characterize_command(with_given_scenario(*request, options), options.study);
  });
  CLI::App* task =
      add_unlisted_command(app, "characterize-task", options, [&options, request, number] {
        print(Characterization(with_given_scenario(*request, options)).run_task(*number));
        return kExitPassed;
      });
  with_scenario(task, options)->add_option("--task", *number)->required();
  for (CLI::App* command : {study, task}) {
    command->add_option("--device", request->device, "The switch to measure (default: the first)")
        ->type_name("NAME");
    add_choice(command, "--pattern", request->pattern, {"pairs", "mesh"},
               "Which ports send to which (default: pairs)");
    add_list(command, "--frames", request->frames, "S1,S2,...",
             "Frame sizes, or imix for a mix of sizes (default: from the smallest frame to "
             "jumbo, and imix)");
    command
        ->add_option_function<int>(
            "--priority", [request](int priority) { request->priority = priority; },
            "The priority of the frames (default: the scenario's default priority)")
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
    return compare_rtl_command(with_given_scenario(*request, options), options.study);
  });
  add_repeatable(compare, "--model", request->model_assignments, "KEY=VALUE",
                 "Override a switch's key for the model alone");
  CLI::Option* as_given = compare->add_flag("--as-given", request->is_as_given,
                                            "Run only the scenario's traffic, and fit nothing");
  compare->add_flag("--no-fit", request->skips_fit, "Only compare, and fit nothing")
      ->excludes(as_given);
  compare->add_option("--device", request->device, "The RTL switch to test (default: the first)")
      ->type_name("NAME")
      ->excludes(as_given);
  add_list(compare, "--loads", request->loads, "L1,L2,...",
           "Loads of uniform traffic; an overload is always run too (default: 0.2,0.5,0.8)")
      ->excludes(as_given);
  add_list(compare, "--sizes", request->sizes, "S1,S2,...",
           "Payload sizes (default: 64, 512 and link.mtu)")
      ->excludes(as_given);
  add_count(compare, "--packets", 1'000'000, "Packets from each host at each load (default: 1000)",
            [request](int packets) { request->packets = packets; })
      ->excludes(as_given);
  add_jobs(compare, options);
  add_out(compare, options, "compare_rtl.json, compare_rtl.csv, fitted.toml and report.html");
  add_json(compare, options.study.json);
}

void add_calibrate(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Calibration::Request>();
  CLI::App* calibrate = add_scenario_command(app, "calibrate", options, [&options, request] {
    return calibrate_command(with_given_scenario(*request, options), options.study);
  });
  calibrate
      ->add_option("LOG", request->log_paths,
                   "What nccl-tests or perftest printed, or a CSV file of size_bytes and time_us")
      ->required()
      ->type_name("");
  CLI::Option* no_fit =
      calibrate->add_flag("--no-fit", request->skips_fit, "Only compare, and fit nothing");
  add_repeatable(calibrate, "--keep", request->kept_keys, "KEY",
                 "A key that the fit must not change")
      ->excludes(no_fit);
  add_count(calibrate, "--budget", 100'000,
            "Seconds of CPU for one pass over the sizes; a fit takes about six (default: 8)",
            [request](int seconds) { request->budget_seconds = seconds; });
  add_jobs(calibrate, options);
  add_out(calibrate, options, "calibrate.json, calibrate.csv, fitted.toml and report.html");
  add_json(calibrate, options.study.json);
}

// Also adds `zoom-task`, which only the child process of `zoom` runs.
void add_zoom(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Zoom::Request>();
  CLI::App* zoom = add_scenario_command(app, "zoom", options, [&options, request] {
    return zoom_command(with_given_scenario(*request, options), options.study);
  });
  CLI::App* task = add_unlisted_command(app, "zoom-task", options, [&options, request] {
    print(Zoom(with_given_scenario(*request, options)).run_task());
    return kExitPassed;
  });
  add_text(zoom, "--from", request->from,
           "When the stretch of time begins (default: at the worst moment)")
      ->type_name("TIME");
  add_text(zoom, "--to", request->to, "When the stretch ends")->type_name("TIME");
  for (CLI::App* command : {zoom, with_scenario(task, options)}) {
    add_text(command, "--device", request->device,
             "Keep only the traffic through this switch, and the traffic that competes with it")
        ->type_name("NAME");
  }
  add_out(zoom, options, "scenario.toml, and any tables of flows that it names,")->required();
  add_json(zoom, options.study.json);
}

void add_sweep(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Sweep::Request>();
  CLI::App* sweep = add_scenario_command(app, "sweep", options, [&options, request] {
    request->folder = *options.study.out_folder;
    return sweep_command(with_given_scenario(*request, options), options.study.jobs,
                         options.slurm_if_used());
  });
  add_repeatable(sweep, "--vary", request->vary, "KEY=V1,V2,...", "A key and its values");
  add_count(sweep, "--seeds", 100'000,
            "Run each point with this many seeds, counting up from the scenario's seed",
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
  compare->add_option("DIR", *folders, "Result folders, as `run --out` or `sweep --out` wrote them")
      ->required()
      ->type_name("");
  add_out(compare, options, "compare.json and report.html");
  add_json(compare, options.study.json);
}

void add_optimize(CLI::App& app, CommandLine& options) {
  const auto request = std::make_shared<Optimization::Request>();
  CLI::App* optimize = add_scenario_command(app, "optimize", options, [&options, request] {
    return optimize_command(with_given_scenario(*request, options), options.study,
                            options.slurm_if_used());
  });
  add_repeatable(optimize, "--vary", request->vary, "KEY=V1,V2,...|KEY=LOW..HIGH[:STEP]",
                 "A key and its values")
      ->required();
  optimize->add_option("--minimize", request->minimize, "Metrics to minimize")->type_name("METRIC");
  optimize
      ->add_option("--maximize", request->maximize,
                   "Metrics to maximize. Give one to three metrics in all")
      ->type_name("METRIC");
  add_count(optimize, "--runs", 100'000,
            "The maximum number of runs (default: a tenth of the designs, from 60 to 300)",
            [request](int runs) { request->plan.runs = runs; });
  add_count(optimize, "--seeds", 1'000,
            "New seeds with which to confirm each design on the Pareto front (default: 1 to 3, as "
            "the runs allow)",
            [request](int seeds) { request->plan.fresh_seeds = seeds; });
  add_count(optimize, "--batch", 1'000, "Designs to choose and run together (default: 8)",
            [request](int designs) { request->plan.batch = designs; });
  add_count(optimize, "--search-seed", 1'000'000'000,
            "The seed of the search's own random choices (default: 1)",
            [request](int seed) { request->plan.seed = static_cast<std::uint64_t>(seed); });
  CLI::Option* out = add_out(optimize, options,
                             "optimize.json, designs.csv, report.html and the front's scenarios");
  add_jobs_or_slurm(optimize, options, "one per run")->needs(out);
  add_json(optimize, options.study.json);
}

}  // namespace weft
