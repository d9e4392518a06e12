// `weft test` and `weft random` with a mock of Slurm's commands. scripts/test-slurm uses real ones.

#include <regex>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;
using testing::IsEmpty;
using testing::Not;

const std::string kShortFlow =
    "traffic.a = { pattern = 'flows', flows = [{ src = 1, dst = 0, size = '10KB' }] }\n";
/// A scenario that runs for many seconds.
const std::string kLongTraffic = "stop = '100s'\ntraffic.a = { pattern = 'uniform', size = 256 }\n";

std::string without_times(const std::string& text) {
  return std::regex_replace(text, std::regex(R"(\([0-9.]+ s\)|time="[0-9.]+")"), "");
}

/// Mocks Slurm's commands. The first call of squeue runs a job's tasks one by one, in another
/// folder. Each task first sources mock/before_task. The job then stays in the queue for as long as
/// mock/hold exists.
class RegressionOnSlurm : public testing::Test, protected Workspace {
 protected:
  RegressionOnSlurm() {
    write("mock/scontrol", "#!/bin/sh\necho MaxArraySize = 1001");
    write("mock/scancel", "#!/bin/sh\necho \"$*\" >mock/cancelled");
    write("mock/sbatch", R"(#!/bin/sh
      for word; do case $word in --array=*) echo "${word#--array=0-}" >mock/last_task;; esac; done
      echo "$*" >>mock/submissions
      printf %s "$word" >mock/script
      wc -l <mock/submissions)");
    write("mock/squeue", R"sh(#!/bin/sh
      job=$(wc -l <mock/submissions) script=$(cat mock/script)
      for task in $(seq 0 "$(cat mock/last_task)"); do
        (. mock/before_task; cd /; SLURM_ARRAY_TASK_ID=$task sh "$script") \
          >"${script%/*}/${job}_$task.log" 2>&1
      done
      echo -1 >mock/last_task
      if [ -e mock/hold ]; then echo "$job"; touch mock/waiting; fi)sh");
    write("mock/before_task", "");
    shell("chmod +x mock/s*");
    for (const char* name : {"a", "b", "c"}) write(fmt::format("suite/{}.toml", name), kShortFlow);
  }

  test::Outcome on_slurm(const std::string& command, const std::string& then = "") const {
    return shell("PATH=$PWD/mock:$PATH; " + command + " --slurm " + then);
  }

  /// Signals the command while its job is held in the queue.
  test::Outcome signalled(const std::string& command, const std::string& signal) const {
    return on_slurm("touch mock/hold; " + command,
                    "& until [ -e mock/waiting ]; do sleep 0.01; done; kill -" + signal +
                        " $!; wait $!; status=$?; rm mock/hold mock/waiting; exit $status");
  }

  /// The --array option of each submission.
  std::string arrays() const { return shell("grep -o -e '--array=[-0-9]*' mock/submissions").out; }

  std::string work_folders() const { return shell("find . -name 'weft-slurm-*'").out; }
};

}  // namespace

TEST_F(RegressionOnSlurm, ATestEndsAsItDoesLocally) {
  write("suite/bad.toml", "\nlink.rat = 1");
  write("suite/fails.toml", kShortFlow + "expect.drops.total = 1");
  write("suite/warns.toml", "stop = '1us'\ntraffic.a.start = '2us'");
  write("suite/it's %20 $(touch x)\n\xE9.toml",
        "traffic.a = { pattern = 'poisson', cdf = 'c', count = 5 }");
  write("suite/c", "1000 0\n2000 100\n");
  const auto expect_same = [&](const std::string& command, const std::string& file) {
    const auto local = shell(command);
    const std::string local_file = read(file);
    shell("rm " + file);
    const auto remote = on_slurm(command, "--array-size 3 --sbatch=--time=5");
    EXPECT_EQ(remote.exit_status, local.exit_status) << remote.err;
    EXPECT_EQ(without_times(remote.out), without_times(local.out));
    EXPECT_EQ(without_times(read(file)), without_times(local_file));
    return remote.out;
  };
  EXPECT_THAT(expect_same("weft test suite --seeds 2 --baseline b.json --record", "b.json"),
              AllOf(HasSubstr("10 of 13 runs passed"), HasSubstr("suite/bad.toml:2: unknown key"),
                    HasSubstr("warning:")));
  write("suite/a.toml", kShortFlow + "link.rate = '100Gbps'");
  EXPECT_THAT(expect_same("weft test suite --baseline b.json --tolerance 0 --junit j.xml", "j.xml"),
              ContainsRegex("FAIL  suite/a.toml.*fct.max_ns is"));

  EXPECT_EQ(arrays(), "--array=0-2\n--array=0-2\n");
  EXPECT_THAT(read("mock/submissions"), HasSubstr(" --time=5 "));
  EXPECT_THAT(list("."), ElementsAre("b.json", "j.xml", "mock", "suite"));
}

TEST_F(RegressionOnSlurm, RandomScenariosEndAsTheyDoLocally) {
  const auto local = shell("weft random --seed 7 --count 20 --out local");
  const auto remote = on_slurm("weft random --seed 7 --count 20 --out \"it's remote\"");
  EXPECT_EQ(remote.exit_status, 0) << remote.err;
  EXPECT_EQ(remote.out, local.out);
  EXPECT_EQ(shell("diff -r local \"it's remote\"").exit_status, 0);
  EXPECT_EQ(arrays(), "--array=0-0\n");
}

TEST_F(RegressionOnSlurm, ManyRunsShareFewTasks) {
  write("mock/before_task", "exit");
  signalled("weft random --count 251 --out random", "TERM");
  signalled("weft random --count 30 --out random --array-size 20", "TERM");
  signalled("weft test suite", "TERM");
  signalled("weft test suite --seeds 1000", "TERM");
  EXPECT_EQ(arrays(), "--array=0-1\n--array=0-19\n--array=0-2\n--array=0-63\n");
}

TEST_F(RegressionOnSlurm, AnInterruptCancelsTheJobAndKeepsWhatIsStillTrue) {
  write("mock/before_task", "[ $task != 0 ] || exit");
  const auto interrupted = signalled("weft test suite --junit j.xml --out work", "INT");
  EXPECT_EQ(interrupted.exit_status, 130);
  EXPECT_EQ(read("mock/cancelled"), "1\n");
  EXPECT_THAT(interrupted.out, HasSubstr("2 of 3 scenarios passed"));
  EXPECT_THAT(read("j.xml"), AllOf(HasSubstr("suite/b.toml"), HasSubstr("suite/c.toml")));
  EXPECT_THAT(work_folders(), testing::StartsWith("./work/"));

  write("mock/before_task", "");
  write("suite/b.toml", kShortFlow + "expect.drops.total = 1");
  const auto resumed = on_slurm("weft test suite --out work");
  EXPECT_THAT(resumed.err, AllOf(HasSubstr("1 of 3 runs done"), HasSubstr("submitted 2 runs")));
  EXPECT_EQ(without_times(resumed.out), without_times(shell("weft test suite").out));
  EXPECT_EQ(resumed.exit_status, 1);
  EXPECT_THAT(on_slurm("weft test suite --out work").err, HasSubstr("submitted 3 runs"));
}

TEST_F(RegressionOnSlurm, RunsAgainWhatHasAChangedInputFileOrADamagedResult) {
  write("suite/b.toml", "traffic.a = { pattern = 'poisson', cdf = 'sizes', count = 5 }");
  write("suite/sizes", "1000 0\n2000 100\n");
  write("mock/before_task", "[ $task != 0 ] || exit");
  signalled("weft test suite", "INT");
  write("suite/sizes", "1000 0\n3000 100\n");
  EXPECT_THAT(signalled("weft test suite", "INT").err, HasSubstr("submitted 2 runs"));
  shell("truncate --size=-1 weft-slurm-*/*.result");
  EXPECT_THAT(signalled("weft test suite", "INT").err, HasSubstr("submitted 3 runs"));
}

TEST_F(RegressionOnSlurm, ALostLoginLeavesTheJobForTheSameCommand) {
  write("mock/before_task", "exit");
  EXPECT_EQ(signalled("weft random --count 3 --out random", "HUP").exit_status, 129);
  EXPECT_THAT(list("mock"), Not(testing::Contains("cancelled")));
  write("mock/before_task", "");
  write("mock/last_task", "0");
  const auto resumed = on_slurm("weft random --count 3 --out random");
  EXPECT_EQ(resumed.err, "weft: taking up Slurm job 1\n");
  EXPECT_THAT(resumed.out, HasSubstr("3 of 3 scenarios passed"));
}

TEST_F(RegressionOnSlurm, ATaskThatTimesOutFailsOnlyTheRunThatTookTheTime) {
  write("suite/a.toml", kLongTraffic);
  write("mock/before_task", R"(
    SLURM_ARRAY_TASK_ID=$task sh "$script" &
    until grep -q suite/a.toml "${script%/*}/${job}_$task.log"; do sleep 0.01; done
    kill $!; wait; echo DUE TO TIME LIMIT; exit)");
  const auto outcome = on_slurm("weft test suite --array-size 1 --junit j.xml");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("job 1 left 3 runs unfinished"));
  EXPECT_THAT(outcome.out,
              AllOf(ContainsRegex("FAIL  suite/a.toml.*2_0.log ends with: DUE TO TIME"),
                    HasSubstr("2 of 3 scenarios passed")));
  EXPECT_THAT(read("j.xml"), HasSubstr("DUE TO TIME LIMIT"));
  EXPECT_THAT(shell("cat weft-slurm-*/1_0.log").out, HasSubstr("suite/a.toml"));
}

TEST_F(RegressionOnSlurm, ARunThatDiesFailsAsItDoesLocally) {
  write("suite/a.toml", kLongTraffic);
  // A soft CPU limit sends SIGXCPU. A hard limit sends SIGKILL, which could also have come from
  // Slurm, so that run is submitted a second time.
  for (const auto& [limit, submissions] :
       {std::pair("ulimit -c 0; ulimit -S -t 1", "1\n"), std::pair("ulimit -t 1", "2\n")}) {
    shell("rm mock/submissions");
    write("mock/before_task", limit);
    const auto remote = on_slurm("weft test suite");
    EXPECT_THAT(remote.out, HasSubstr("the run died"));
    EXPECT_EQ(without_times(remote.out),
              without_times(shell(limit + std::string("; weft test suite")).out));
    EXPECT_EQ(shell("wc -l <mock/submissions").out, submissions);
  }
}

TEST_F(RegressionOnSlurm, AScenarioThatChangesInTheQueueFails) {
  write("mock/before_task", "echo 'seed = 5' >suite/b.toml; cat suite/a.toml >>suite/b.toml");
  const auto outcome = on_slurm("weft test suite");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("FAIL  suite/b.toml.*is not as it was"),
                                 HasSubstr("2 of 3 scenarios passed")));
}

TEST_F(RegressionOnSlurm, TwoCommandsNeverShareAJob) {
  write("mock/before_task", "exit");
  const auto outcome =
      on_slurm("touch mock/hold; weft test suite",
               "2>/dev/null & until [ -e mock/waiting ]; do sleep 0.01; done; weft test suite "
               "--slurm; echo status $?; kill $!; wait");
  EXPECT_THAT(outcome.err, HasSubstr("another weft is waiting for the same runs"));
  EXPECT_THAT(outcome.out, HasSubstr("status 2"));
  EXPECT_EQ(arrays(), "--array=0-2\n");
}

TEST_F(RegressionOnSlurm, RefusesWhatItCannotDoAndLeavesNoFolder) {
  const auto expect_refusal = [](const test::Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.exit_status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  };
  write("mock/sbatch", "#!/bin/sh\necho invalid partition >&2; exit 1");
  for (const std::string command : {"weft test suite", "weft random --count 1 --out random"}) {
    expect_refusal(on_slurm(command), "sbatch failed: invalid partition");
    expect_refusal(on_slurm(command, "--jobs 2"), "excludes");
    expect_refusal(on_slurm(command, "--sbatch=--array=1-2"), "use --array-size");
    expect_refusal(shell(command + " --sbatch=--time=1"), "requires --slurm");
    expect_refusal(shell(command + " --array-size 2"), "requires --slurm");
    expect_refusal(shell("PATH=${PATH%%:*}; " + command + " --slurm"), "run this on a login node");
  }
  shell("PATH=${PATH%%:*}; weft random --count 100000 --out many --slurm");
  EXPECT_THAT(list("."), Not(testing::Contains("many")));
  expect_refusal(shell("weft test suite --out work"), "requires --slurm");
  expect_refusal(on_slurm("weft test suite --out suite/a.toml"), "--out: cannot write in");
  EXPECT_THAT(work_folders(), IsEmpty());
}

}  // namespace weft
