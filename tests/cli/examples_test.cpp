// `weft examples`, compared with the files in testbenches/scenarios.

#include <filesystem>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kShippedFolder = WEFT_SOURCE_DIR "/testbenches/scenarios/";

std::vector<std::string> listed_lines() {
  const std::string out = Workspace().shell("weft examples").out;
  return split(out.substr(0, out.find("\n\n")), '\n');
}

}  // namespace

TEST(Examples, EachIsListedWithALineAboutIt) {
  std::vector<std::string> names;
  for (const std::string& line : listed_lines()) {
    EXPECT_GE(split_words(line).size(), 4) << "begin the scenario with a comment: " << line;
    names.push_back(split_words(line).front());
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kShippedFolder)) {
    const std::string name = entry.path().lexically_relative(kShippedFolder).replace_extension();
    if (entry.path().extension() != ".toml" || starts_with(name, "rtl/")) continue;  // optional
    EXPECT_THAT(names, testing::Contains(name));
  }
}

TEST(Examples, EachCopyHasTheInputsThatItNeeds) {
  for (const std::string& line : listed_lines()) {
    const std::string name = split_words(line).front();
    const auto outcome = Workspace().shell(
        fmt::format("weft examples {0} --out mine && weft check mine/{0}.toml", name));
    EXPECT_EQ(outcome.exit_status, 0) << name << ": " << outcome.err;
  }
}

TEST(Examples, ACopyHasNothingElse) {
  EXPECT_EQ(Workspace().shell("weft examples lone_flow.toml --out a >list; find a -type f").out,
            "a/lone_flow.toml\n");
}

TEST(Examples, AreTheShippedFilesByteForByte) {
  const Workspace workspace;
  const auto outcome = workspace.shell("weft examples --out all >list && diff -r -x rtl all '" +
                                       kShippedFolder + "'");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(workspace.shell("weft examples lone_flow").out,
            read_text_file(kShippedFolder + "lone_flow.toml"));
}

TEST(Examples, OverwriteNothing) {
  const Workspace workspace;
  ASSERT_EQ(workspace.shell("weft examples lone_flow --out mine").exit_status, 0);
  EXPECT_EQ(workspace.shell("weft examples lone_flow --out mine").out,
            "mine/lone_flow.toml (already there)\n");

  std::string edited = workspace.read("mine/lone_flow.toml");
  edited.front() = ';';  // an edit that keeps the file's size
  workspace.write("mine/lone_flow.toml", edited);
  const auto outcome = workspace.shell("weft examples --out mine");
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("mine/lone_flow.toml: this differs"));
  EXPECT_EQ(workspace.read("mine/lone_flow.toml"), edited);
  EXPECT_THAT(workspace.list("mine"), ElementsAre("lone_flow.toml"));

  const auto over_link =
      workspace.shell("ln -s gone lone_flow.toml; weft examples lone_flow --out .");
  EXPECT_EQ(over_link.exit_status, 2);
  EXPECT_TRUE(std::filesystem::is_symlink(workspace.path() + "/lone_flow.toml"));
}

TEST(Examples, RefuseAnUnknownNameAndAFolderThatCannotBeWritten) {
  const Workspace workspace;
  const auto outcome = workspace.shell("weft examples lone_flwo --out mine");
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("did you mean lone_flow?"));
  EXPECT_TRUE(workspace.list(".").empty());
  EXPECT_THAT(workspace.shell("touch file; weft examples --out file").err,
              HasSubstr("cannot write"));
}

}  // namespace weft
