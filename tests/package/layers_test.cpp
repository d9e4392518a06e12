// The layers include each other only as the table in docs/architecture.md allows.

#include <filesystem>
#include <map>
#include <set>

#include <weft/base/text.hpp>
#include <weft/base/text_file.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// Whatever a layer includes, these must bring no SystemC with them.
const std::set<std::string> kWithoutSystemC{"base", "traffic"};

bool is_systemc(const std::string& header) {
  return starts_with(header, "systemc") || starts_with(header, "sysc/") ||
         starts_with(header, "tlm");
}

/// What a line includes, or "" if it is no #include.
std::string included_by(std::string_view line) {
  line = trim(line);
  if (!starts_with(line, "#") || !starts_with(trim(line.substr(1)), "include")) return "";
  const auto start = line.find_first_of("<\"");
  if (start == std::string_view::npos) return "";
  return std::string(line.substr(start + 1, line.find_first_of(">\"", start + 1) - start - 1));
}

/// Finds the ways in which a source tree departs from its own table of layers.
class LayerCheck {
 public:
  explicit LayerCheck(fs::path root) : root_(std::move(root)) {
    read_table();
    for (const char* top : {"tlm", "traffic", "rtl_model", "testbenches"}) {
      if (!fs::exists(root_ / top)) continue;
      for (const auto& entry : fs::recursive_directory_iterator(root_ / top)) {
        if (entry.path().extension() == ".cpp" || entry.path().extension() == ".hpp")
          check_file(entry.path().lexically_relative(root_));
      }
    }
  }

  Lines breaches;
  int includes_seen = 0;

 private:
  /// A row is "| `folder`, `sibling` | what it holds | what it uses |". It is read after the rows
  /// below it, which are all that it may use.
  void read_table() {
    const std::string page = read_text_file(root_ / "docs/architecture.md");
    const auto start = page.find("\n| `", page.find("\n## Layers"));
    const Lines rows = split(page.substr(start + 1, page.find("\n\n", start) - start - 1), '\n');
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
      const Lines cells = split(*row, '|');
      const Lines quoted = split(cells.at(1), '`');
      const fs::path folder = quoted.at(1);
      const std::string name = folder == "rtl_model" ? "rtl" : folder.filename().string();
      layer_of_[folder] = name;
      for (std::size_t i = 3; i < quoted.size(); i += 2)
        layer_of_[folder.parent_path() / fs::path(quoted[i]).filename()] = name;
      std::set<std::string> reach{name};
      for (const std::string& word : split(cells.at(cells.size() - 2), ',')) {
        const std::string used(trim(word));
        if (reach_.count(used) > 0) {
          reach.insert(reach_[used].begin(), reach_[used].end());
        } else if (used != "fmt" && !starts_with(used, "nothing")) {
          breaches.push_back(fmt::format("{} uses {}, which is not below it", name, used));
        }
      }
      reach_[name] = reach;
    }
  }

  void check_file(const fs::path& file) {
    if (file.parent_path() == "testbenches/validation") return;  // programs, on top of the layers
    fs::path folder = file.parent_path();
    while (!folder.empty() && layer_of_.count(folder) == 0) folder = folder.parent_path();
    if (folder.empty()) {
      breaches.push_back(file.string() + " is in no layer of the table");
      return;
    }
    for (const std::string& line : split(read_text_file(root_ / file), '\n')) {
      const std::string included = included_by(line);
      if (included.empty()) continue;
      ++includes_seen;
      if (!allows(layer_of_[folder], included))
        breaches.push_back(file.string() + " may not include " + included);
    }
  }

  bool allows(const std::string& layer, const std::string& header) {
    if (header.find("..") != std::string::npos) return false;
    if (is_systemc(header)) return kWithoutSystemC.count(layer) == 0;
    if (!starts_with(header, "weft/")) return true;
    const std::string other = split(header, '/').at(1);
    return reach_[layer].count(other) > 0 &&
           kWithoutSystemC.count(other) >= kWithoutSystemC.count(layer);
  }

  fs::path root_;
  std::map<fs::path, std::string> layer_of_;
  std::map<std::string, std::set<std::string>> reach_;
};

/// The breaches in a small tree of one file, in which traffic uses what is given.
Lines breaches_of(const std::string& file, const std::string& text,
                  const std::string& traffic_uses = "base") {
  const Workspace tree;
  tree.write("docs/architecture.md",
             fmt::format("\n## Layers\n\n| Folder | Holds | Uses |\n|---|---|---|\n"
                         "| `tlm/switch` | | link |\n| `traffic` | | {} |\n"
                         "| `tlm/link` | | base |\n| `tlm/base` | | fmt |\n\n",
                         traffic_uses));
  tree.write(file, text);
  return LayerCheck(tree.path()).breaches;
}

}  // namespace

TEST(Layers, PointOneWay) {
  const LayerCheck check(WEFT_SOURCE_DIR);
  EXPECT_THAT(check.breaches, testing::IsEmpty());
  EXPECT_GT(check.includes_seen, 1000);
}

TEST(Layers, TheCheckFindsEachKindOfBreach) {
  EXPECT_THAT(breaches_of("tlm/switch/a.cpp", "#include <weft/base/a.hpp>\n#include <systemc>"),
              testing::IsEmpty());
  for (const auto& [file, line] : std::vector<std::pair<std::string, std::string>>{
           {"tlm/link/up.cpp", "#include <weft/switch/switch.hpp>"},
           {"tlm/switch/sideways.hpp", " # include \"weft/traffic/source.hpp\""},
           {"tlm/link/round.cpp", "#include \"../switch/switch.hpp\""},
           {"tlm/base/kernel.hpp", "#include <systemc>"},
           {"traffic/sockets.cpp", "#include <tlm_utils/simple_target_socket.h>"}})
    EXPECT_THAT(breaches_of(file, line), ElementsAre(HasSubstr(file + " may not include")));
  EXPECT_THAT(breaches_of("traffic/a.cpp", "#include <weft/link/port.hpp>", "link"),
              ElementsAre(HasSubstr("may not include")));
  EXPECT_THAT(breaches_of("traffic/a.cpp", "//", "switch"), ElementsAre(HasSubstr("not below it")));
  EXPECT_THAT(breaches_of("tlm/new/a.cpp", "//"), ElementsAre(HasSubstr("in no layer")));
}

}  // namespace weft
