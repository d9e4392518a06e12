// Reads timeline.json, and fails the test if it breaks a rule that Perfetto needs to show
// everything: every row has a name, a row's times never decrease, and every slice and arrow has
// both ends.
#pragma once

#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include <weft/base/detail/text.hpp>

#include "support/same_files.hpp"

namespace weft::test {

struct ReadSlice {
  std::string process;
  std::string track;
  std::string name;
  nlohmann::json args;
  double begin_ns = 0;
  double end_ns = INFINITY;  ///< if it has not ended
  // These are indices into ReadTimeline::slices.
  std::vector<std::size_t> inner{};
  std::optional<std::size_t> next{};  ///< by an arrow

  double length_ns() const { return end_ns - begin_ns; }
};

class ReadTimeline {
 public:
  explicit ReadTimeline(const std::string& text) {
    const nlohmann::json file = nlohmann::json::parse(text);
    for (const nlohmann::json& event : file.at("traceEvents")) read(event);
  }

  std::vector<ReadSlice> on(const std::string& process, const std::string& track) const {
    std::vector<ReadSlice> found;
    std::copy_if(slices.begin(), slices.end(), std::back_inserter(found), [&](const auto& slice) {
      return slice.process == process && slice.track == track;
    });
    return found;
  }

  /// "NAME BEGIN-END" for each slice of a track, in whole nanoseconds.
  std::vector<std::string> spans(const std::string& process, const std::string& track) const {
    std::vector<std::string> found;
    for (const ReadSlice& slice : on(process, track))
      found.push_back(fmt::format("{} {:.0f}-{:.0f}", slice.name, slice.begin_ns, slice.end_ns));
    return found;
  }

  /// The number of slices whose names end with `ending`.
  double count(const std::string& ending) const {
    return static_cast<double>(std::count_if(slices.begin(), slices.end(), [&](const auto& slice) {
      return testing::Value(slice.name, testing::EndsWith(ending));
    }));
  }

  std::vector<std::string> processes;
  std::vector<ReadSlice> slices;
  /// Times and values, by "PROCESS: NAME".
  std::map<std::string, std::vector<std::pair<double, double>>> counters;

 private:
  struct Row {
    std::string track;
    double now_ns = 0;
    std::vector<std::size_t> open{};
  };

  void read(const nlohmann::json& event) {
    const std::string phase = event.at("ph");
    const int process = event.at("pid");
    const std::pair<int, int> place{process, event.at("tid")};
    if (phase == "M") {
      const std::string name = event.at("args").at("name");
      if (event.at("name") == "process_name") {
        processes.push_back(names_[process] = name);
      } else {
        EXPECT_TRUE(rows_.emplace(place, Row{name}).second) << event;
      }
      return;
    }
    const double now_ns = std::round(event.at("ts").get<double>() * 1e6) / 1e3;
    if (phase == "C") {
      for (const auto& [key, value] : event.at("args").items()) {
        const std::string group = event.at("name");
        counters[fmt::format("{}: {} {}", names_.at(process), group, key)].emplace_back(now_ns,
                                                                                        value);
      }
      return;
    }
    Row& row = rows_.at(place);
    EXPECT_GE(now_ns, std::exchange(row.now_ns, now_ns)) << event;
    if (phase == "B") {
      // Only a packet's slice has slices inside it, and only one level of them.
      ASSERT_LE(row.open.size(), starts_with(row.track, "flow ") ? 1U : 0U) << event;
      if (!row.open.empty()) slices[row.open.back()].inner.push_back(slices.size());
      row.open.push_back(slices.size());
      slices.push_back({names_.at(process), row.track, event.at("name"), event.at("args"), now_ns});
      return;
    }
    ASSERT_FALSE(row.open.empty()) << event;
    if (phase == "s") {
      EXPECT_TRUE(arrows_.emplace(event.at("id"), row.open.back()).second) << event;
    } else if (phase == "f") {
      ReadSlice& from = slices[arrows_.at(event.at("id"))];
      EXPECT_LE(from.begin_ns, now_ns) << event;
      from.next = row.open.back();
    } else {
      ASSERT_EQ(phase, "E");
      slices[row.open.back()].end_ns = now_ns;
      row.open.pop_back();
    }
  }

  std::map<int, std::size_t> arrows_;
  std::map<int, std::string> names_;
  std::map<std::pair<int, int>, Row> rows_;
};

/// Runs s.toml into the folder `out`.
inline ReadTimeline timeline_of(const Workspace& workspace, const std::string& options) {
  const Outcome outcome = workspace.shell("weft run s.toml --out out " + options);
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  return ReadTimeline(workspace.read("out/timeline.json"));
}

inline std::string refusal_of(const Workspace& workspace, const std::string& options) {
  const Outcome outcome = workspace.shell("weft run s.toml --out refused " + options);
  EXPECT_EQ(outcome.exit_status, 2) << options;
  return outcome.err;
}

}  // namespace weft::test
