#include <filesystem>

#include <fmt/format.h>

#include <weft/sweep/slurm.hpp>

namespace weft {

SlurmWork points_work(const std::string& folder, std::function<Texts()> names_left,
                      std::function<void()> gather) {
  return {std::filesystem::path(folder) / "slurm",
          {"sweep-task"},
          std::move(names_left),
          std::move(gather)};
}

void run_on_slurm(Sweep& sweep, const SlurmOptions& options, const Sweep::CarryOn& carry_on) {
  const SlurmWork work = points_work(
      sweep.request().folder, [&] { return sweep.names_left(); }, [&] { sweep.gather(); });
  if (run_job_arrays(work, options, carry_on))
    sweep.give_up("its Slurm task ended twice without a result; see the logs in the folder slurm");
}

void run_sweep_task(const SlurmTask& task) {
  PointStore store(std::filesystem::absolute(task.list_path).parent_path().parent_path());
  std::vector<std::string> names;
  for (const std::string& name : task.share()) {
    if (!store.result_of(name)) names.push_back(name);  // Slurm may have requeued the task
  }
  const auto log = [&](std::size_t index, const Trial& trial) {
    fmt::print(stderr, "{} {} {}\n", names[index], trial.summary.status, trial.reason());
  };
  store.run(names, 1, log, [] { return true; });
}

}  // namespace weft
