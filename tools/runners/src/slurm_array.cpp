#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>
#include <unistd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/runners/fingerprint.hpp>
#include <weft/runners/result_files.hpp>
#include <weft/runners/slurm_array.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kMaxSubmissions = 2;
/// A Slurm controller that restarts does not answer for a minute or two.
constexpr int kMaxUnansweredPolls = 20;
constexpr auto kFirstPoll = 500ms;
constexpr auto kSlowestPoll = 15'000ms;
constexpr auto kInterruptCheckInterval = 100ms;

struct SlurmJob {
  std::string id;
  std::string cluster;  ///< empty for the local one

  /// From "ID" or "ID;CLUSTER", as `sbatch --parsable` prints it.
  explicit SlurmJob(std::string_view text) {
    const std::vector<std::string> parts = split(trim(text), ';');
    id = parts.front();
    if (parts.size() > 1) cluster = parts[1];
  }

  /// Adds the option that directs a Slurm command to this job's cluster.
  Arguments on_its_cluster(const Arguments& arguments) const {
    return cluster.empty() ? arguments : Arguments{"--clusters=" + cluster} + arguments;
  }
};

/// Filters in the user's environment could hide the job from squeue, and the job would then seem to
/// have ended.
void drop_inherited_filters() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (starts_with(*variable, "SQUEUE_") || starts_with(*variable, "SCANCEL_"))
      names.push_back(split(*variable, '=').front());
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

/// Slurm expands a percent sign anywhere in the log's path, so each is doubled. A backslash would
/// turn off the expansion altogether, and is refused.
std::string log_pattern(const std::string& folder) {
  if (folder.find('\\') != std::string::npos)
    throw InputError({"--out"}, "Slurm cannot log to a path with a backslash", "choose another");
  std::string pattern;
  for (const char letter : folder) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern + "/%A_%a.log";
}

std::string output_of(const std::string& tool, const Arguments& arguments) {
  const ChildRun run = run_tool(tool, arguments);
  if (run.exit_status == 0) return run.output;
  if (run.exit_status == ChildRun::kNotStarted)
    throw InputError({"--slurm"}, "there is no " + tool, "run this on a login node, or use --jobs");
  throw InputError({"--slurm"},
                   fmt::format("{} failed: {}", tool, fmt::join(split_words(run.errors), " ")),
                   "check the cluster and the --sbatch options");
}

/// The lower of MaxArraySize and the scheduler's max_array_tasks.
std::size_t array_limit() {
  const std::string config = output_of("scontrol", {"show", "config"});
  std::size_t limit = Grid::kMaxPoints;
  for (const char* name : {"MaxArraySize", "max_array_tasks"}) {
    const auto place = config.find(name);
    if (place == std::string::npos) continue;
    limit = std::min<std::size_t>(limit,
                                  std::strtoul(&config[config.find('=', place) + 1], nullptr, 10));
  }
  if (limit == 0) throw InputError({"--slurm"}, "the cluster allows no job arrays", "use --jobs");
  return limit;
}

void check_site_options(const Arguments& options) {
  for (const std::string& option : options) {
    if (!starts_with(option, "-")) {
      throw InputError({"--sbatch"}, excerpt(option) + " is not an option",
                       "give each in one word, as in --sbatch=--partition=short");
    }
    if (starts_with(option, "--array") || starts_with(option, "-a"))
      throw InputError({"--sbatch"}, "Weft lays out the array itself", "use --array-size");
  }
}

std::size_t count_tasks(std::size_t runs, const SlurmOptions& options) {
  return std::min<std::size_t>(
      {runs, array_limit(), options.array_size ? *options.array_size : runs});
}

SlurmJob submit(const SlurmWork& work, const Texts& runs, std::size_t tasks,
                const SlurmOptions& options) {
  const fs::path folder = fs::absolute(work.folder);
  // Slurm keeps a copy of the script, but a queued job reads the list later.
  const std::string list = fmt::format("{}\n", fmt::join(runs, "\n"));
  const std::string list_path = folder / (hash_name(list) + ".runs");
  write_file(list_path, list);
  write_file(folder / "job.sh", fmt::format("#!/bin/sh\nexec {} \"$SLURM_ARRAY_TASK_ID\" {}\n",
                                            shell_words(Arguments{own_program()} +
                                                        work.task_command + Arguments{list_path}),
                                            tasks));

  const Arguments defaults{"--job-name=weft", "--output=" + log_pattern(folder)};
  const std::string answer = output_of(
      "sbatch",
      defaults + options.sbatch_options +
          Arguments{"--parsable", fmt::format("--array=0-{}", tasks - 1), folder / "job.sh"});
  const std::string last_line = split(trim(answer), '\n').back();
  SlurmJob job(last_line);
  if (job.id.empty() || job.id.find_first_not_of("0123456789") != std::string::npos)
    throw InputError({"--slurm"}, "sbatch started no job", "check the --sbatch options");
  write_file(folder / "job", last_line + "\n");
  options.notify(fmt::format("submitted {} as Slurm job {}, an array of {}",
                             counted(static_cast<std::int64_t>(runs.size()), "run"), job.id,
                             counted(static_cast<std::int64_t>(tasks), "task")));
  return job;
}

/// Waits for the job to end. If `carry_on` returns false, this cancels the job and returns false.
bool wait_for(const SlurmJob& job, const SlurmWork& work, const std::function<bool()>& carry_on) {
  const Arguments query = job.on_its_cluster({"--me", "--all", "--noheader", "--format=%F"});
  int unanswered = 0;
  for (auto pause = kFirstPoll;; pause = std::min(kSlowestPoll, pause * 9 / 8)) {
    const ChildRun queue = run_tool("squeue", query);
    work.gather();
    const std::vector<std::string> jobs = split_words(queue.output);
    if (queue.exit_status == 0 && std::count(jobs.begin(), jobs.end(), job.id) == 0) return true;
    unanswered = queue.exit_status == 0 ? 0 : unanswered + 1;
    if (unanswered > kMaxUnansweredPolls) {
      throw InputError({"--slurm"}, "squeue failed: " + queue.last_error(),
                       "job " + job.id + " goes on, and the same command takes it up again");
    }
    for (auto slept = 0ms; slept < pause; slept += kInterruptCheckInterval) {
      if (!carry_on()) {
        output_of("scancel", job.on_its_cluster({job.id}));
        work.gather();
        return false;
      }
      std::this_thread::sleep_for(kInterruptCheckInterval);
    }
  }
}

/// Slurm adds a line to a task's log when it ends the task, as at the time limit.
std::string end_of_log(const SlurmWork& work, const SlurmJob& job, std::size_t task) {
  const std::string path = fs::path(work.folder) / fmt::format("{}_{}.log", job.id, task);
  const std::string line = ChildRun{0, "", bytes_of(path)}.last_error();
  return line.empty() ? "nothing was logged in " + path : path + " ends with: " + line;
}

LostRuns lost_by(const SlurmJob& job, const SlurmWork& work, const Texts& submitted,
                 std::size_t tasks) {
  LostRuns lost;
  for (const std::string& run : work.runs_left()) lost[run];
  Texts log_ends(tasks);
  for (std::size_t i = 0; i < submitted.size(); ++i) {
    const auto run = lost.find(submitted[i]);
    if (run == lost.end()) continue;
    std::string& log_end = log_ends[i % tasks];
    if (log_end.empty()) log_end = end_of_log(work, job, i % tasks);
    run->second = log_end;
  }
  return lost;
}

}  // namespace

void check_slurm(const SlurmOptions& options) {
  check_site_options(options.sbatch_options);
  array_limit();
}

std::optional<LostRuns> run_job_arrays(const SlurmWork& work, const SlurmOptions& options,
                                       const std::function<bool()>& carry_on) {
  check_site_options(options.sbatch_options);
  drop_inherited_filters();
  const fs::path job_path = fs::path(work.folder) / "job";
  const auto await_job = [&](const SlurmJob& job) {
    const bool has_ended = wait_for(job, work, carry_on);
    fs::remove(job_path);
    return has_ended;
  };
  if (fs::exists(job_path) && !work.runs_left().empty()) {
    const SlurmJob job(read_text_file(job_path));
    options.notify("taking up Slurm job " + job.id);
    if (!await_job(job)) return std::nullopt;
  }
  LostRuns lost;
  for (int round = 0; round < kMaxSubmissions; ++round) {
    Texts runs = work.runs_left();
    if (runs.empty()) break;
    if (!carry_on()) return std::nullopt;
    // Reverse the order, so that a run that exceeded its task's time does not block the same runs
    // again.
    if (round > 0) std::reverse(runs.begin(), runs.end());
    const std::size_t tasks = count_tasks(runs.size(), options);
    const SlurmJob job = submit(work, runs, tasks, options);
    if (!await_job(job)) return std::nullopt;
    lost = lost_by(job, work, runs, tasks);
    if (lost.empty()) break;
    options.notify(fmt::format("Slurm job {} left {} unfinished; {}", job.id,
                               counted(static_cast<std::int64_t>(lost.size()), "run"),
                               lost.begin()->second));
  }
  return lost;
}

Texts SlurmTask::share() const {
  std::ifstream list(list_path);
  if (!list) {
    throw InputError({list_path}, "this node cannot read the list of runs",
                     "put the --out folder on a shared file system");
  }
  Texts runs;
  std::string line;
  for (int i = 0; std::getline(list, line); ++i) {
    if (i % count == number) runs.push_back(line);
  }
  return runs;
}

}  // namespace weft
