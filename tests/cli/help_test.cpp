// What the program says about itself.

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// The indented lines under a heading of a help text.
std::vector<std::string> lines_under(const std::string& heading, const std::string& help) {
  std::vector<std::string> lines;
  bool is_under = false;
  for (const std::string& line : split(help, '\n')) {
    if (!starts_with(line, "  ")) {
      is_under = starts_with(line, heading);
    } else if (is_under && !starts_with(line, "   ")) {  // not the rest of a wrapped line
      lines.emplace_back(trim(line));
    }
  }
  return lines;
}

void expect_to_work(const Workspace& workspace, const std::string& example) {
  if (example.find("--slurm") == std::string::npos) {
    const auto outcome = workspace.shell(example);
    // A build without Verilator has no scenarios with RTL.
    if (example.find(" rtl/") != std::string::npos &&
        workspace.shell("test -d rtl").exit_status != 0)
      return;
    EXPECT_EQ(outcome.exit_status, 0) << example << "\n" << outcome.out << outcome.err;
    return;
  }
  // With Slurm removed from PATH, the command must get as far as submitting its jobs.
  EXPECT_THAT(workspace.shell("PATH=${PATH%%:*}; " + example).err,
              HasSubstr("run this on a login node"));
}

}  // namespace

TEST(Help, TheProgramAndEachCommandHaveExamplesThatWork) {
  std::vector<std::string> commands{""};
  for (const std::string& line : lines_under("Commands", Workspace().shell("weft --help").out))
    commands.push_back(split_words(line).front());
  EXPECT_THAT(commands, testing::IsSupersetOf({"run", "check", "test", "size", "sweep", "params"}));

  for (const std::string& command : commands) {
    const Workspace workspace;
    ASSERT_EQ(workspace.shell("weft examples --out .").exit_status, 0);
    const auto examples =
        lines_under("Examples", workspace.shell("weft " + command + " --help").out);
    EXPECT_FALSE(examples.empty()) << command;
    // Only the last example must use this command. Earlier ones may prepare its input.
    if (!examples.empty()) {
      EXPECT_THAT(examples.back(), testing::StartsWith("weft " + command));
    }
    for (const std::string& example : examples) expect_to_work(workspace, example);
  }
}

TEST(Help, AMistakeNamesTheCommandThatWasMeant) {
  const Workspace workspace;
  EXPECT_THAT(workspace.shell("weft sweeep s.toml").err, HasSubstr("did you mean sweep?"));
  EXPECT_THAT(workspace.shell("weft size s.toml").err,
              AllOf(HasSubstr("--find"), HasSubstr("`weft size --help`")));
  EXPECT_EQ(workspace.shell("weft --help >/dev/full").exit_status, 2);
}

TEST(Help, TheVersionIsTheProjects) {
  const auto outcome = Workspace().shell("weft --version");
  EXPECT_EQ(outcome.exit_status, 0);
  ASSERT_THAT(outcome.out, testing::MatchesRegex("weft [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(read_text_file(WEFT_SOURCE_DIR "/CMakeLists.txt"),
              HasSubstr("project(weft VERSION " + split_words(outcome.out).back() + " "));
}

}  // namespace weft
