// The rules of docs/architecture.md on what a layer's files may include.

#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

struct Layer {
  const char* folder;
  bool may_use_systemc;
};

/// Each may use only those before it.
const std::vector<Layer> kLayers{{"tlm/base", false},
                                 {"tlm/sim", false},
                                 {"tlm/wire", false},
                                 {"tlm/link", true},
                                 {"tlm/transport", false},
                                 {"tlm/switch", true},
                                 {"tlm/hca", true},
                                 {"tlm/fabric", false},
                                 {"traffic", false},
                                 {"tlm/network", true},
                                 {"testbenches/formats/workloads", false},
                                 {"testbenches/formats", false},
                                 {"testbenches/analysis", false},
                                 {"testbenches/cost", false},
                                 {"testbenches/harness", true},
                                 {"testbenches/journeys", true},
                                 {"testbenches/traces", true},
                                 {"testbenches/tester", true},
                                 {"testbenches/pins", false},
                                 {"testbenches/cosim", true},
                                 {"tools/report", true},
                                 {"tools/runners", true},
                                 {"tools/sizing", true},
                                 {"tools/sweep", true},
                                 {"tools/regression", true},
                                 {"tools/characterize", true},
                                 {"tools/rtl_comparison", true},
                                 {"tools/calibrate", true},
                                 {"tools/zoom", true},
                                 {"tools/compare", true},
                                 {"tools/optimize", true},
                                 {"tools/explain", true},
                                 {"tools/cli", true}};

/// Finds the ways in which a source tree breaks the rules.
class LayerCheck {
 public:
  explicit LayerCheck(const fs::path& root) {
    for (std::size_t layer = 0; layer < kLayers.size(); ++layer) {
      for (const char* part : {"include", "src"}) read(root / kLayers[layer].folder / part, layer);
    }
    for (const auto& [name, file] : files_) check(name, file);
  }

  Lines breaches;
  std::size_t includes_seen = 0;

 private:
  struct File {
    std::size_t layer;
    Lines includes{};
  };

  /// Reads a folder's files. A header is stored under the name by which it is included, and any
  /// other file under a name that begins with its layer.
  void read(const fs::path& folder, std::size_t layer) {
    static const std::regex kInclude(R"(\s*#\s*include\s*([<"])([^>"]+).*)");
    if (!fs::exists(folder)) return;
    const std::string own = std::string(kLayers[layer].folder) + "/";
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (!entry.is_regular_file()) continue;
      File file{layer};
      for (const std::string& line : split(read_text_file(entry.path()), '\n')) {
        std::smatch found;
        if (line.find("include") != std::string::npos && std::regex_match(line, found, kInclude))
          file.includes.push_back((found[1] == "<" ? "" : own) + found[2].str());
      }
      files_.emplace(folder.filename() == "src" ? own + entry.path().filename().string()
                                                : entry.path().lexically_relative(folder).string(),
                     file);
    }
  }

  void check(const std::string& name, const File& file) {
    const auto is_detail = [](const std::string& header) {
      return header.find("/detail/") != std::string::npos;
    };
    const bool is_public = starts_with(name, "weft/") && !is_detail(name) &&
                           !starts_with(kLayers[file.layer].folder, "tools/");
    for (const std::string& header : file.includes) {
      ++includes_seen;
      const auto found = files_.find(header);
      const bool is_ours = starts_with(header, "weft/") || header.find("..") != std::string::npos;
      if ((found == files_.end() ? is_ours : found->second.layer > file.layer) ||
          (is_public && is_detail(header)) ||
          (!kLayers[file.layer].may_use_systemc && brings_systemc(header)))
        breaches.push_back(fmt::format("{} may not include {}", name, header));
    }
  }

  bool brings_systemc(const std::string& header) {
    const auto file = files_.find(header);
    if (file == files_.end())
      return starts_with(header, "systemc") || starts_with(header, "sysc/") || header == "tlm" ||
             starts_with(header, "tlm_");
    if (!visited_.insert(header).second) return with_systemc_.count(header) != 0;
    for (const std::string& included : file->second.includes) {
      if (brings_systemc(included)) with_systemc_.insert(header);
    }
    return with_systemc_.count(header) != 0;
  }

  std::map<std::string, File> files_;
  std::set<std::string> visited_;
  std::set<std::string> with_systemc_;
};

/// The violations in a small source tree, to which `file` is added with one #include.
Lines breaches_of(const std::string& file, const std::string& included) {
  const Workspace tree;
  tree.write("tlm/link/include/weft/link/socket.hpp", "#include <systemc>");
  tree.write("tlm/link/include/weft/link/detail/timing.hpp", "//");
  tree.write(file, " # include " + included);
  return LayerCheck(tree.path()).breaches;
}

}  // namespace

TEST(Layers, PointOneWay) {
  const LayerCheck check(WEFT_SOURCE_DIR);
  EXPECT_THAT(check.breaches, testing::IsEmpty());
  EXPECT_GT(check.includes_seen, 1000);
}

// If two types had one name, the linker would silently use one's inline functions for both.
TEST(Layers, GiveNoTwoTypesOneName) {
  const std::regex type(R"((?:struct|class) (\w+) (?:final )?[:{].*)");
  std::map<std::string, fs::path> homes;
  for (const Layer& layer : kLayers) {
    for (const auto& entry :
         fs::recursive_directory_iterator(fs::path(WEFT_SOURCE_DIR) / layer.folder)) {
      if (entry.path().extension() != ".hpp") continue;
      std::string space;
      for (const std::string& line : split(read_text_file(entry.path()), '\n')) {
        if (starts_with(line, "namespace ")) space = line;
        std::smatch found;
        if (!std::regex_match(line, found, type)) continue;
        EXPECT_EQ(homes.emplace(space + found[1].str(), entry.path()).first->second, entry.path())
            << line;
      }
    }
  }
  EXPECT_GT(homes.size(), 300);
}

TEST(Layers, TheCheckFindsEachKindOfBreach) {
  EXPECT_THAT(breaches_of("tlm/switch/src/a.cpp", "<weft/link/socket.hpp>"), testing::IsEmpty());
  EXPECT_THAT(breaches_of("tlm/fabric/src/a.cpp", "<weft/link/detail/timing.hpp>"),
              testing::IsEmpty());
  for (const auto& [file, included] : std::vector<std::pair<std::string, std::string>>{
           {"tlm/wire/src/upwards.cpp", "<weft/link/detail/timing.hpp>"},
           {"tlm/link/src/round.cpp", "\"../../switch/src/secret.hpp\""},
           {"tlm/link/src/only_in_compat.cpp", "<weft/link/cargo.hpp>"},
           {"tlm/switch/include/weft/switch/public.hpp", "<weft/link/detail/timing.hpp>"},
           {"tlm/base/src/kernel.cpp", "<systemc>"},
           {"tlm/fabric/src/indirect.cpp", "<weft/link/socket.hpp>"}})
    EXPECT_THAT(breaches_of(file, included), ElementsAre(HasSubstr("may not include"))) << file;
}

}  // namespace weft
