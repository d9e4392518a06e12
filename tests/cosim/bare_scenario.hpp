#pragma once

#include "support/testing.hpp"

namespace weft {

inline std::string scenario_path(const std::string& block) {
  return WEFT_SOURCE_DIR "/testbenches/scenarios/rtl/" + block + ".toml";
}

/// A block's shipped scenario, without its [rtl] tables and expectations.
class Bare {
 public:
  explicit Bare(std::string block) : block_(std::move(block)) {
    const std::string text = work.shell("cat '" + scenario_path(block_) + "'").out;
    text_ = text.substr(0, text.find("[rtl."));
  }

  test::Run alone(const std::string& flags = "") const { return run(text_, "weft", flags); }

  test::Run with(const std::string& design, const std::string& mode,
                 const std::string& flags = "") const {
    const std::string table =
        fmt::format("[rtl.it]\nblock = '{}'\ndevice = '{}'\ndesign = '{}'\nmode = '{}'\n", block_,
                    device(), design, mode);
    return run(text_ + table, design == "auto" ? "weft" : "weft_other_rtl", flags);
  }

  Workspace work;

 private:
  const char* device() const {
    if (block_ == "dma_engine") return "host1";
    return block_ == "router" ? "leaf0" : "switch0";
  }

  test::Run run(const std::string& text, const std::string& program,
                const std::string& flags) const {
    work.write("scenario.toml", text);
    const test::Outcome outcome = work.shell(program + " run scenario.toml --out out " + flags);
    test::Run result = outcome.exit_status == 2 ? test::Run() : work.results_in("out");
    static_cast<test::Outcome&>(result) = outcome;
    return result;
  }

  std::string block_;
  std::string text_;
};

}  // namespace weft
