#include <filesystem>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// The sources of all tests and the files that add them to CTest, without white space.
std::string all_test_sources() {
  std::string text;
  for (const auto& file : std::filesystem::recursive_directory_iterator(WEFT_SOURCE_DIR "/tests")) {
    if (file.path().extension() != ".cpp" && file.path().filename() != "CMakeLists.txt") continue;
    for (const std::string& word : split_words(read_text_file(file.path()))) text += word;
  }
  return text;
}

bool defines(const std::string& sources, std::string test) {
  if (sources.find("add_test(NAME" + test + "COMMAND") != std::string::npos) return true;
  if (const auto dot = test.find('.'); dot != std::string::npos) test[dot] = ',';
  return sources.find("(" + test + "){") != std::string::npos;
}

}  // namespace

TEST(PitfallTable, NamesTestsThatExistInEveryRow) {
  const std::string sources = all_test_sources();
  EXPECT_FALSE(defines(sources, "PitfallTable.Names"));
  int rows = 0;
  for (const std::string& line :
       split(read_text_file(WEFT_SOURCE_DIR "/tests/pitfalls/README.md"), '\n')) {
    if (!starts_with(line, "| ") || starts_with(line, "| Pitfall |")) continue;
    ++rows;
    const std::vector<std::string> pieces = split(split(line, '|').at(3), '`');
    EXPECT_GT(pieces.size(), 1) << "no test holds " << line;
    for (std::size_t i = 1; i < pieces.size(); i += 2)
      EXPECT_TRUE(defines(sources, pieces[i])) << "there is no test " << pieces[i];
  }
  EXPECT_GE(rows, 19);
}

}  // namespace weft
