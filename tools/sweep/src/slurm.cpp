#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>
#include <unistd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/sweep/slurm.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kMaxSubmissions = 2;
/// A controller that restarts is away for a minute or two.
constexpr int kMaxUnansweredPolls = 20;
constexpr auto kFirstPoll = 500ms;
constexpr auto kSlowestPoll = 15'000ms;
constexpr auto kNap = 100ms;

struct SlurmJob {
  std::string id;
  std::string cluster;  ///< empty for the local one

  /// From "ID" or "ID;CLUSTER", as `sbatch --parsable` prints it.
  explicit SlurmJob(std::string_view text) {
    const std::vector<std::string> parts = split(trim(text), ';');
    id = parts.front();
    if (parts.size() > 1) cluster = parts[1];
  }

  /// For a command about this job.
  Arguments on_its_cluster(const Arguments& arguments) const {
    return cluster.empty() ? arguments : Arguments{"--clusters=" + cluster} + arguments;
  }
};

/// A user's standing filters could hide the job, which would then pass for ended.
void drop_inherited_filters() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (starts_with(*variable, "SQUEUE_") || starts_with(*variable, "SCANCEL_"))
      names.push_back(split(*variable, '=').front());
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

/// Slurm expands a percent sign anywhere in the path, and takes a backslash to mean that it must
/// not.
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
      throw InputError({"--sbatch"}, "the sweep lays out the array itself", "use --array-size");
  }
}

SlurmJob submit(const std::vector<std::string>& names, const fs::path& folder,
                const SlurmOptions& options) {
  const auto tasks = std::min<std::size_t>(
      {names.size(), array_limit(), options.array_size ? *options.array_size : names.size()});
  // Slurm keeps a copy of the script, but a queued job reads the list later.
  const std::string list = fmt::format("{}\n", fmt::join(names, "\n"));
  const std::string list_path =
      folder / fmt::format("{:016x}.runs", std::hash<std::string>()(list));
  write_file(list_path, list);
  write_file(folder / "job.sh",
             fmt::format("#!/bin/sh\nexec {} sweep-task {} \"$SLURM_ARRAY_TASK_ID\" {}\n",
                         shell_word(own_program()), shell_word(list_path), tasks));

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
  options.tell(fmt::format("submitted {} as Slurm job {}, an array of {}",
                           counted(static_cast<std::int64_t>(names.size()), "run"), job.id,
                           counted(static_cast<std::int64_t>(tasks), "task")));
  return job;
}

/// Returns false, having cancelled the job, if told to stop.
bool wait_for(const SlurmJob& job, Sweep& sweep, const Sweep::CarryOn& carry_on) {
  const Arguments query = job.on_its_cluster({"--me", "--all", "--noheader", "--format=%F"});
  int unanswered = 0;
  for (auto pause = kFirstPoll;; pause = std::min(kSlowestPoll, pause * 9 / 8)) {
    const ChildRun queue = run_tool("squeue", query);
    sweep.gather();
    const std::vector<std::string> jobs = split_words(queue.output);
    if (queue.exit_status == 0 && std::count(jobs.begin(), jobs.end(), job.id) == 0) return true;
    unanswered = queue.exit_status == 0 ? 0 : unanswered + 1;
    if (unanswered > kMaxUnansweredPolls) {
      throw InputError({"--slurm"}, "squeue failed: " + queue.last_error(),
                       "job " + job.id + " goes on, and the same command takes it up again");
    }
    for (auto slept = 0ms; slept < pause; slept += kNap) {
      if (!carry_on()) {
        output_of("scancel", job.on_its_cluster({job.id}));
        sweep.gather();
        return false;
      }
      std::this_thread::sleep_for(kNap);
    }
  }
}

}  // namespace

void run_on_slurm(Sweep& sweep, const SlurmOptions& options, const Sweep::CarryOn& carry_on) {
  check_site_options(options.sbatch_options);
  drop_inherited_filters();
  const fs::path folder = fs::absolute(sweep.request().folder) / "slurm";
  const auto see_out = [&](const SlurmJob& job) {
    const bool has_ended = wait_for(job, sweep, carry_on);
    fs::remove(folder / "job");
    return has_ended;
  };
  if (fs::exists(folder / "job") && !sweep.names_left().empty()) {
    const SlurmJob job(read_text_file(folder / "job"));
    options.tell("taking up Slurm job " + job.id);
    if (!see_out(job)) return;
  }
  for (int round = 0; round < kMaxSubmissions && !sweep.names_left().empty(); ++round) {
    if (!see_out(submit(sweep.names_left(), folder, options))) return;
  }
  sweep.give_up("its Slurm task ended twice without a result; see the logs in the folder slurm");
}

void SlurmTask::run() const {
  PointStore store(fs::absolute(list_path).parent_path().parent_path());
  std::vector<std::string> all;
  try {
    all = split_words(read_text_file(list_path));
  } catch (const ValueError&) {
    throw InputError({list_path}, "this node cannot read the sweep's folder",
                     "put it on a shared file system");
  }
  std::vector<std::string> names;
  for (std::size_t i = number; i < all.size(); i += count) {
    if (!store.result_of(all[i])) names.push_back(all[i]);  // Slurm may have requeued the task
  }
  const auto log = [&](std::size_t index, const Trial& trial) {
    fmt::print(stderr, "{} {} {}\n", names[index], trial.summary.status, trial.reason());
  };
  store.run(names, 1, log, [] { return true; });
}

}  // namespace weft
