#pragma once

#include "support/testing.hpp"

namespace weft {

/// The values of meddler.sv's `action`.
enum Action : std::uint8_t {
  kBehaves,
  kFlipsByte,
  kDrops,
  kRepeats,
  kSwaps,
  kNeverSends,
  kNeverTakes,
  kWavers,
  kLeavesGaps,
  kMarksBad,
  kAddsNoise,
  kWaitsForTimer,
  kAddsPause,
  kNeverEnds,
  kTruncates,
};

/// Runs scenarios in a program that has RTL, with a protocol checker in every link.
class RtlProgram : public Workspace {
 public:
  explicit RtlProgram(std::string name) : name_(std::move(name)) {}

  /// Runs a scenario. The test fails unless the run ends as `expected`.
  test::Run run(const std::string& toml, const std::vector<std::string>& assignments = {},
                Ending expected = Ending::kPasses) const {
    const test::Outcome outcome = call("run", toml, assignments, "--out out --set link.check=true");
    if (outcome.exit_status == 2 || outcome.exit_status > 3) throw std::runtime_error(outcome.err);
    EXPECT_EQ(outcome.exit_status, static_cast<int>(expected)) << outcome.out << outcome.err;
    test::Run result = results_in("out");
    static_cast<test::Outcome&>(result) = outcome;
    return result;
  }

  /// Returns the error message for a scenario that the program must refuse.
  std::string refusal(const std::string& toml, const std::vector<std::string>& assignments,
                      const std::string& command = "check") const {
    const test::Outcome outcome = call(command, toml, assignments, "");
    EXPECT_EQ(outcome.exit_status, 2) << outcome.out;
    return outcome.err;
  }

  test::Outcome call(const std::string& command, const std::string& toml,
                     const std::vector<std::string>& assignments, const std::string& flags) const {
    write("scenario.toml", toml);
    std::string line = name_ + " " + command + " scenario.toml " + flags;
    for (const std::string& assignment : assignments) line += " --set '" + assignment + "'";
    return shell(line);
  }

  /// A scenario of examples/frame_rtl, without its expectations.
  std::string example(const std::string& name) const {
    const std::string text =
        shell("cat '" WEFT_SOURCE_DIR "/examples/frame_rtl/" + name + ".toml'").out;
    return text.substr(0, text.find("[expect]"));
  }

 private:
  std::string name_;
};

struct ExampleDesigns : RtlProgram {
  ExampleDesigns() : RtlProgram("frame_rtl") {}
};

struct TestDesigns : RtlProgram {
  TestDesigns() : RtlProgram("weft_frame_designs") {}
};

/// The same scenario, with no RTL.
inline std::string without_rtl(const std::string& toml) {
  return toml.substr(0, toml.find("[rtl."));
}

}  // namespace weft
