#pragma once

#include "support/testing.hpp"

namespace weft {

/// Two result folders must be the same to the byte, but for what the runs themselves have cost.
inline void expect_same_files(const Workspace& workspace, const std::string& one,
                              const std::string& other) {
  const auto results_in = [&](const std::string& path) {
    const std::string text = workspace.read(path);
    return path.find("summary.json") == std::string::npos
               ? text
               : text.substr(0, text.rfind("\"host\": {"));
  };
  ASSERT_EQ(workspace.list(one), workspace.list(other));
  for (const std::string& file : workspace.list(one)) {
    EXPECT_TRUE(results_in(fmt::format("{}/{}", one, file)) ==
                results_in(fmt::format("{}/{}", other, file)))
        << file << " differs in " << other;
  }
}

/// Runs a command that lacks only `--out`, on one thread and then with each of the other options.
inline void expect_same_however_run(const Workspace& workspace, const std::string& command,
                                    const std::vector<std::string>& ways) {
  const auto whole = workspace.shell(command + " --out whole --threads 1");
  ASSERT_NE(whole.exit_status, 2) << whole.err;
  for (const std::string& way : ways) {
    SCOPED_TRACE(way);
    const auto cut = workspace.shell(fmt::format("rm -rf cut; {} --out cut {}", command, way));
    ASSERT_EQ(cut.exit_status, whole.exit_status) << cut.err;
    expect_same_files(workspace, "whole", "cut");
  }
}

inline int threads_used_for(const Workspace& workspace, const std::string& folder) {
  return std::stoi(
      test::flatten_json(workspace.read(folder + "/summary.json")).at("/host/threads"));
}

}  // namespace weft
