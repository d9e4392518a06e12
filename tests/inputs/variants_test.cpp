// Every input format, in the encodings, line endings and spacing that people and editors produce.

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>

#include "fuzz/targets.hpp"
#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kSeeds = WEFT_SOURCE_DIR "/tests/fuzz/seeds/";

struct Sample {
  std::string target;
  std::string file;
  /// Empty for the baseline, which is plain JSON: it has no comments, and letter case matters.
  std::string comment_mark = "#";
};

const std::vector<Sample> kSamples{{"scenario", "roce.toml"},
                                   {"topology", "ns3.txt"},
                                   {"topology", "reverie.txt"},
                                   {"topology", "simai.txt"},
                                   {"topology", "htsim.topo"},
                                   {"infiniband", "dump.txt"},
                                   {"infiniband", "ibsim.txt"},
                                   {"infiniband", "ports.txt"},
                                   {"infiniband", "link_info.txt"},
                                   {"infiniband", "link_lines.txt"},
                                   {"routes", "lfts.dump"},
                                   {"routes", "dump_fts.txt"},
                                   {"routes", "fdbs.txt"},
                                   {"flows", "hpcc.txt"},
                                   {"flows", "conweave.txt"},
                                   {"flows", "ns3_rdma.txt"},
                                   {"flows", "htsim.cm"},
                                   {"jobs", "schedule.goal", "//"},
                                   {"jobs", "schedule.goal"},
                                   {"jobs", "workload.txt"},
                                   {"jobs", "micro.txt"},
                                   {"cdf", "percent.txt"},
                                   {"cdf", "phost.txt"},
                                   {"cdf", "homa.txt"},
                                   {"pg_profile", "lookup.ini"},
                                   {"sonic", "buffers.json", "//"},
                                   {"sonic", "qos.json", "//"},
                                   {"baseline", "runs.json", ""}};

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string with_tabs(std::string text) {
  bool is_quoted = false;
  for (char& letter : text) {
    is_quoted = is_quoted != (letter == '"');
    if (letter == ' ' && !is_quoted) letter = '\t';
  }
  return text;
}

std::string uppercase(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
  return text;
}

std::string as_utf16(const std::u16string& units, bool is_little_endian) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + units) {
    const auto low = static_cast<char>(unit & 0xFF);
    const auto high = static_cast<char>(unit >> 8);
    bytes += is_little_endian ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

std::string as_utf16(const std::string& ascii, bool is_little_endian) {
  return as_utf16(std::u16string(ascii.begin(), ascii.end()), is_little_endian);
}

/// The lines that LineReader finds in the bytes, each followed by "|".
std::string lines_of(const std::string& bytes) {
  std::string text;
  for (LineReader lines("f", bytes); lines.next();) text += lines.line() + "|";
  return text;
}

/// Equivalent forms of the text, each under a description of the change.
std::map<std::string, std::string> variants_of(const std::string& text, const std::string& mark) {
  std::map<std::string, std::string> variants{
      {"a byte-order mark", "\xEF\xBB\xBF" + text},
      {"UTF-16, little-endian", as_utf16(replaced(text, "\n", "\r\n"), true)},
      {"UTF-16, big-endian", as_utf16(text, false)},
      {"tabs", with_tabs(text)},
      {"blank lines", "\n \n" + replaced(text, "\n", " \n\t\n\n")},
      {"no final newline", text.substr(0, text.size() - 1)}};
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"\n", "\r\n"},
                                                        {"\n", "\r"},
                                                        {"100Gbps", "100G"},
                                                        {"100Gbps", "100 Gb/s"},
                                                        {"100Gbps", "100\u00a0Gbit/s"},
                                                        {"1us", "1 us"},
                                                        {"1us", "1\u00b5s"},
                                                        {"1us", "1\u202f\u03bcs"},
                                                        {"1us", "1 \xB5s"},
                                                        {"MiB", " MiB"},
                                                        {"40m", "40 m"},
                                                        {"8b", "8 b"},
                                                        {"2xNDR", "2x NDR"}})
    variants[excerpt(from) + " as " + testing::PrintToString(to)] = replaced(text, from, to);
  if (mark.empty()) return variants;
  const std::string note = mark + " it's a \"note\": [3] {4}, 2x2 \xE9\n";
  variants["comments"] = note + replaced(text, "\n", " " + note + note);
  variants["upper case"] = uppercase(text);
  variants["lower case"] = lowercase(text);
  return variants;
}

std::string reading_of(const std::string& target, const std::string& bytes) {
  return lowercase(test::fuzz_targets().at(target)(bytes));
}

}  // namespace

TEST(Variants, ChangeNothingInAnyFormat) {
  std::map<std::string, bool> has_changed_a_file;
  for (const auto& [target, file, comment_mark] : kSamples) {
    const std::string text = read_text_file(fmt::format("{}{}/{}", kSeeds, target, file));
    const std::string plain = reading_of(target, text);
    for (const auto& [name, variant] : variants_of(text, comment_mark)) {
      SCOPED_TRACE(fmt::format("{} with {}", file, name));
      has_changed_a_file[name] |= variant != text;
      if (variant == text) continue;
      std::string reading;
      EXPECT_EQ(error_of([&, &target = target, &variant = variant] {
                  reading = reading_of(target, variant);
                }),
                "");
      EXPECT_EQ(reading, plain);
    }
  }
  for (const auto& [name, has_changed] : has_changed_a_file) EXPECT_TRUE(has_changed) << name;
}

TEST(Variants, EachFuzzTargetReadsItsSeeds) {
  for (const auto& [name, target] : test::fuzz_targets()) {
    // These are not text, and have tests of their own.
    if (name == "frames" || name == "chakra") continue;
    for (const auto& seed : std::filesystem::directory_iterator(kSeeds + name))
      EXPECT_NE(target(read_text_file(seed.path())), "") << seed.path();
  }
}

TEST(LineReader, ALineEndMayStraddleTwoPiecesOfAFile) {
  // The reader takes a file in blocks. In one of these two files, a block must end inside a CRLF.
  for (const std::string first : {"", " "}) {
    RowReader rows("f", first + replaced(std::string(100'000, '\n'), "\n", "\r\n") + "last");
    ASSERT_TRUE(rows.next());
    EXPECT_EQ(rows.origin().line, 100'001);
  }
}

TEST(LineReader, KeepsAUtf16CharacterThatStraddlesTwoPiecesOfAFile) {
  // In one of these two files, a block must end inside a surrogate pair.
  for (const std::string first : {"", "a"}) {
    std::u16string units(first.begin(), first.end());
    std::string expected = first;
    for (int i = 0; i < 40'000; ++i) {
      units += u"\U0001F600";
      expected += "\U0001F600";
    }
    for (const bool is_little_endian : {true, false})
      EXPECT_TRUE(lines_of(as_utf16(units, is_little_endian)) == expected + "|");
  }
}

TEST(LineReader, ReadsOnPastDamagedUtf16) {
  const std::u16string lone_halves{'a', 0xD83D, 'b', 0xDE00, '\n', 0xD83D, 0xD83D, 'c', 0xD83D};
  for (const bool is_little_endian : {true, false}) {
    EXPECT_EQ(lines_of(as_utf16(lone_halves, is_little_endian)), "a?b?|??c?|");
    EXPECT_EQ(lines_of(as_utf16(u"1\u00b5s", is_little_endian) + "\n"), "1\u00b5s|");  // odd length
  }
}

TEST(LineReader, TellsLatin1FromUtf8LineByLine) {
  EXPECT_EQ(lines_of("1\u00b5s\n2\xB5s\n\u20ac\ncaf\xE9"), "1\u00b5s|2\u00b5s|\u20ac|caf\u00e9|");
  // In UTF-8 these bytes would be a number beyond Unicode.
  EXPECT_EQ(lines_of("\xF6\xB5\xB5\xB5"), "\u00f6\u00b5\u00b5\u00b5|");
}

}  // namespace weft
