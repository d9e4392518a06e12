// Output that cannot be written.

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kScenario = R"(
  fabric.hosts = 3
  traffic.a = { pattern = "incast", size = "20KB" }
  expect."fct.max_ns" = { max = 9000 }
)";

/// Every command that writes results, with `folder` as its output folder.
std::vector<std::string> commands_into(const std::string& folder) {
  return {
      "weft run s.toml --out " + folder, "weft size s.toml --find link.rate --out " + folder,
      "weft headroom s.toml --set link.rate=10G --set link.mtu=256 --out " + folder,
      "weft sweep s.toml --vary link.rate=100G,200G --out " + folder,
      fmt::format("weft test s.toml --junit {0}/junit.xml --record --baseline {0}/b.json", folder)};
}

}  // namespace

TEST(Outputs, AFullDiskIsStatus2AndLeavesEarlierResultsWhole) {
  for (const std::string& command : commands_into("o")) {
    SCOPED_TRACE(command);
    const Workspace space;
    space.write("s.toml", kScenario);
    ASSERT_EQ(space.shell(command + " && cp -r o before").exit_status, 0);
    space.write("s.toml", "seed = 2\n" + kScenario);
    // No file can grow at all, so the status and the message go through a pipe.
    const auto outcome = space.shell("(ulimit -f 0; " + command + " 2>&1; echo status $?) | cat");
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("cannot write"), HasSubstr("status 2")));
    EXPECT_EQ(space.shell("diff -r before o").out, "");
  }
}

TEST(Outputs, AFolderThatCannotBeMadeIsStatus2) {
  const Workspace space;
  space.write("s.toml", kScenario);
  for (const std::string& command : commands_into("s.toml/o")) {
    const auto outcome = space.shell(command);
    EXPECT_EQ(outcome.exit_status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write s.toml/o"));
  }
}

TEST(Outputs, ASweepDoesNotKeepAFullDiskAsARunsResult) {
  const Workspace space;
  space.write("s.toml", kScenario);
  const std::string sweep = "weft sweep s.toml --vary link.rate=100G,200G --out o";
  ASSERT_EQ(space.shell(sweep + " && rm o/points/*.result").exit_status, 0);
  EXPECT_EQ(space.shell("ulimit -f 1; " + sweep).exit_status, 2);
  EXPECT_EQ(space.shell(sweep).exit_status, 0);
}

TEST(Outputs, APipeOrALinkIsWrittenThroughAndNotReplaced) {
  const Workspace space;
  space.write("s.toml", kScenario);
  space.write("kept.xml", "");
  const auto outcome = space.shell(
      "mkfifo pipe; ln -s kept.xml link; timeout 60 cat pipe >piped.xml & "
      "weft test s.toml --junit pipe && weft test s.toml --junit link && wait && "
      "test -p pipe && test -L link");
  EXPECT_EQ(outcome.exit_status, 0);
  EXPECT_THAT(space.read("piped.xml"), HasSubstr("<testcase"));
  EXPECT_THAT(space.read("kept.xml"), HasSubstr("<testcase"));
}

TEST(Outputs, ClosedOutputCostsNoFile) {
  for (const std::string& command : commands_into("o")) {
    SCOPED_TRACE(command);
    const Workspace space;
    space.write("s.toml", kScenario);
    const auto files_after = [&](const std::string& redirections) {
      return space
          .shell(fmt::format("exec 3<>pipe 4>pipe 3<&-; {} {}; echo $? >status; cat o/flows.csv "
                             "o/results.csv; ls o; rm -r o",
                             command, redirections))
          .out;
    };
    space.shell("mkfifo pipe");
    const std::string expected = files_after(">/dev/null");
    EXPECT_EQ(files_after(">&-"), expected);
    EXPECT_EQ(space.read("status"), "2\n");
    EXPECT_EQ(files_after(">&4 2>&4"), expected);  // the pipe's only reader has gone
  }
}

TEST(Outputs, AHangupInterruptsAndAKillsLeftoversGo) {
  const Workspace space;
  space.write("s.toml", kScenario);
  const auto signalled = [&](const std::string& signal) {
    return space.shell(
        "weft run s.toml --set traffic.a.size=100GB --trace switch0 --out o & "
        "timeout 20 sh -c \"until [ -e o/trace.vcd.part$! ]; do sleep 0.01; done\"; kill -" +
        signal + " $!; wait $!");
  };
  EXPECT_EQ(signalled("HUP").exit_status, 130);
  EXPECT_EQ(space.results_in("o").status, "interrupted");
  EXPECT_EQ(signalled("KILL").exit_status, 137);
  space.write("o/mine.part1", "");
  ASSERT_EQ(space.shell("weft run s.toml --out o").exit_status, 0);
  EXPECT_EQ(space.shell("cd o; ls *.part*").out, "mine.part1\n");
}

TEST(Outputs, ALivingWritersFilesAreLeftAlone) {
  const Workspace space;
  space.write("s.toml", kScenario);
  const auto outcome = space.shell(
      "weft run s.toml --set traffic.a.size=100GB --out o & "
      "timeout 20 sh -c \"until [ -e o/report.html.part$! ]; do sleep 0.01; done\"; weft run "
      "s.toml --out o; kill $!; "
      "wait $!");
  EXPECT_EQ(outcome.exit_status, 130) << outcome.err;
}

}  // namespace weft
