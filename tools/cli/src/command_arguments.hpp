// Each function adds a command and its arguments to `app`. Parsing then stores the values in
// `options`, with the function that runs the command.
#pragma once

#include "options.hpp"

namespace weft {

void add_run(CLI::App& app, CommandLine& options);
void add_explain(CLI::App& app, CommandLine& options);
/// Adds `check`, `topology` and `route`.
void add_inspections(CLI::App& app, CommandLine& options);

void add_test(CLI::App& app, CommandLine& options);
void add_random(CLI::App& app, CommandLine& options);
/// Adds the unlisted commands that a Slurm job script runs: `sweep-task` for `sweep`, and
/// `runs-task` for the other commands.
void add_slurm_tasks(CLI::App& app, CommandLine& options);

void add_size(CLI::App& app, CommandLine& options);
void add_headroom(CLI::App& app, CommandLine& options);
void add_characterize(CLI::App& app, CommandLine& options);
void add_compare_rtl(CLI::App& app, CommandLine& options);
void add_calibrate(CLI::App& app, CommandLine& options);
void add_zoom(CLI::App& app, CommandLine& options);
void add_sweep(CLI::App& app, CommandLine& options);
void add_compare(CLI::App& app, CommandLine& options);
void add_optimize(CLI::App& app, CommandLine& options);

}  // namespace weft
