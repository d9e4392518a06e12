#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <sys/file.h>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/fingerprint.hpp>
#include <weft/runners/slurm_runs.hpp>

#include "child_run_store.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// Joins words into one line, with spaces between them. A file's name may hold any byte, so spaces,
/// line ends and percent signs are escaped as in a URL.
std::string list_line_of(const Texts& words) {
  std::string line;
  for (const std::string& word : words) {
    for (const char letter : word) {
      const bool is_special = letter == ' ' || letter == '\n' || letter == '%';
      line += is_special ? fmt::format("%{:02x}", int{letter}) : std::string(1, letter);
    }
    line += ' ';
  }
  return line.substr(0, line.size() - 1);
}

Texts words_of_list_line(const std::string& line) {
  Texts words = split(line, ' ');
  for (std::string& word : words) {
    for (auto at = word.find('%'); at != std::string::npos; at = word.find('%', at + 1)) {
      const std::string digits = word.substr(at + 1, 2);
      word.replace(at, 3, 1, static_cast<char>(std::strtol(digits.c_str(), nullptr, 16)));
    }
  }
  return words;
}

std::string stored_name(const Arguments& arguments, const std::string& fingerprint) {
  return hash_name(list_line_of(arguments) + fingerprint);
}

/// The folder that one command shares with its tasks. Its name is a hash of the runs. It is locked,
/// since two commands that shared it would resume and cancel each other's jobs.
class SharedFolder {
 public:
  SharedFolder(const std::string& parent, const std::vector<Arguments>& argument_lists) {
    if (parent.empty()) throw InputError({"--out"}, "the folder has no name", "give one");
    std::string identity = fs::current_path();
    for (const Arguments& arguments : argument_lists)
      identity = hash_name(identity.append(list_line_of(arguments)));
    path_ = fs::path(parent) / ("weft-slurm-" + identity);
    std::error_code error;
    fs::create_directories(path_, error);
    if (!error) lock_.reset(std::fopen((path_ + "/lock").c_str(), "we"));
    if (!lock_) {
      throw InputError({"--out"},
                       fmt::format("cannot write in {}: {}", path_,
                                   error ? error.message() : std::strerror(errno)),
                       "name a folder that is writable, and that the nodes share");
    }
    // Some shared file systems have no locks.
    if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError({"--slurm"}, "another weft is waiting for the same runs in " + path_,
                       "let it end, or give another --out");
    }
  }

  const std::string& path() const { return path_; }

  void remove() {
    lock_.reset();  // NFS cannot remove a file that is open
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  /// Removes the folder, unless it holds the number of a job or anything that a task wrote.
  void remove_if_unused() {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
      const fs::path name = entry.path().filename();
      if (name != "lock" && name != "job.sh" && name.extension() != ".runs") return;
    }
    remove();
  }

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

/// The runs that have yet to be reported.
class AwaitedRuns {
 public:
  AwaitedRuns(const std::vector<Arguments>& argument_lists, const std::string& folder,
              const ReportRun& report)
      : argument_lists_(argument_lists), store_(folder), report_(report) {}

  /// Names each run by its fingerprint. Call this first. It reads every scenario, and returns false
  /// if `carry_on` stops it.
  bool prepare(const std::function<bool()>& carry_on) {
    Fingerprints fingerprints;
    std::string fingerprint;
    for (std::size_t i = 0; i < argument_lists_.size(); ++i) {
      if (!carry_on()) return false;
      const std::string& scenario = argument_lists_[i].back();
      if (i == 0 || scenario != argument_lists_[i - 1].back())
        fingerprint = fingerprints.of_file(scenario);
      names_.emplace(i, stored_name(argument_lists_[i], fingerprint));
    }
    return true;
  }

  std::size_t count() const { return names_.size(); }

  /// A line for each run, with its name in the store and then its arguments.
  Texts lines() const {
    Texts lines;
    lines.reserve(names_.size());
    for (const auto& [index, name] : names_) lines.push_back(line_of(index));
    return lines;
  }

  /// Reports the runs that now have a result.
  void gather() {
    const std::set<std::string> finished = store_.finished_names();
    for (auto run = names_.begin(); run != names_.end();) {
      const auto result =
          finished.count(run->second) != 0 ? store_.result_of(run->second) : std::nullopt;
      if (result) report_(run->first, *result);
      run = result ? names_.erase(run) : std::next(run);
    }
  }

  void give_up(const LostRuns& lost) const {
    for (const auto& [index, name] : names_) {
      const std::string reason =
          "its Slurm task ended twice without a result; " + lost.at(line_of(index));
      report_(index, store_.take_failed_try(name).value_or(ChildRun{ChildRun::kLost, "", reason}));
    }
  }

 private:
  std::string line_of(std::size_t index) const {
    return list_line_of(Texts{names_.at(index)} + argument_lists_[index]);
  }

  const std::vector<Arguments>& argument_lists_;
  ChildRunStore store_;
  const ReportRun& report_;
  std::map<std::size_t, std::string> names_;  ///< by index in `argument_lists_`
};

}  // namespace

void run_children_on_slurm(const std::vector<Arguments>& argument_lists,
                           const std::string& parent_folder, const SlurmOptions& options,
                           const ReportRun& report, const std::function<bool()>& carry_on) {
  SharedFolder folder(parent_folder, argument_lists);
  AwaitedRuns awaited(argument_lists, folder.path(), report);
  if (!awaited.prepare(carry_on)) {
    folder.remove_if_unused();
    return;
  }
  awaited.gather();
  const std::size_t total = argument_lists.size();
  if (awaited.count() < total)
    options.notify(
        fmt::format("resuming, with {} of {} runs done", total - awaited.count(), total));

  const SlurmWork work{folder.path(),
                       {"runs-task", "--in", fs::current_path()},
                       [&] { return awaited.lines(); },
                       [&] { awaited.gather(); }};
  std::optional<LostRuns> lost;
  try {
    lost = run_job_arrays(work, options, carry_on);
  } catch (const InputError&) {
    folder.remove_if_unused();
    throw;
  }
  if (awaited.count() == 0) {
    folder.remove();
    return;
  }
  if (lost) awaited.give_up(*lost);
  options.notify(
      fmt::format("the same command runs what is left; the logs are in {}{}", folder.path(),
                  lost ? "; if a task lacked time or memory, ask for more with --sbatch" : ""));
}

void run_children_task(const SlurmTask& task, const std::string& working_directory) {
  const Texts lines = task.share();
  const ChildRunStore store(fs::absolute(task.list_path).parent_path());
  std::error_code error;
  fs::current_path(working_directory, error);
  if (error) {
    throw InputError({working_directory}, "this node cannot enter the folder: " + error.message(),
                     "run weft in one that the nodes share");
  }
  const ChildRun mismatch{ChildRun::kLost, "",
                          "the program, the scenario or an input file is not as it was when the "
                          "command began; run it again, with the same files on all nodes"};
  Fingerprints fingerprints;
  for (const std::string& line : lines) {
    const Texts words = words_of_list_line(line);
    const std::string& name = words.front();
    if (store.result_of(name)) continue;  // Slurm may have requeued the task
    const Arguments arguments(words.begin() + 1, words.end());
    fmt::print(stderr, "running weft {}\n", shell_words(arguments));
    const auto keep = [&](std::size_t /*index*/, const ChildRun& run) {
      const bool is_same = stored_name(arguments, fingerprints.of_file(arguments.back())) == name;
      if (!is_same) fmt::print(stderr, "{}\n", mismatch.errors);
      store.keep(name, is_same ? run : mismatch);
    };
    run_children({arguments}, 1, keep, [] { return true; });
  }
}

}  // namespace weft
