// RTL on the kernel's thread, while the rest of its fabric runs on others.

#include <filesystem>

#include "support/same_files.hpp"

namespace weft {
namespace {

void expect_same_for_each_in(const std::string& folder, const std::string& program) {
  for (const auto& entry : std::filesystem::directory_iterator(WEFT_SOURCE_DIR + folder)) {
    if (entry.path().extension() != ".toml") continue;
    SCOPED_TRACE(entry.path());
    const Workspace workspace;
    expect_same_however_run(workspace, fmt::format("{} run '{}'", program, entry.path().string()),
                            {"--threads 3"});
  }
}

}  // namespace

TEST(RtlOnThreads, BlocksGiveTheFilesOfOneThread) {
  expect_same_for_each_in("/testbenches/scenarios/rtl", "weft");
}

TEST(RtlOnThreads, DesignsThatTakeFramesGiveTheFilesOfOneThread) {
  expect_same_for_each_in("/examples/frame_rtl", "frame_rtl");
  const Workspace workspace;
  workspace.write("s.toml", R"(
    fabric = { topology = "fat_tree", radix = 4 }
    link.rate = "100G"
    traffic.all = { pattern = "permutation", size = "300KB" }
    rtl.fifo = { block = "link", design = "fifo", link = ["leaf6", "host12"], clock = "250MHz" })");
  expect_same_however_run(workspace, "frame_rtl run s.toml", {"--threads 2", "--threads 8"});
  EXPECT_EQ(threads_used_for(workspace, "cut"), 8);
}

}  // namespace weft
