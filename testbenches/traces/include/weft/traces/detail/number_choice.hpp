#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft {

/// A set of ranks, flows or packets, as a user types it: "all", or "0,4,8-11".
class NumberChoice {
 public:
  /// Throws ValueError.
  explicit NumberChoice(const std::string& text);

  bool has(std::int64_t number) const;
  /// Returns the highest number that was typed, or nothing for "all".
  std::optional<std::int64_t> highest() const { return highest_; }

 private:
  struct Range {
    std::int64_t first;
    std::int64_t last;
  };

  std::vector<Range> ranges_;
  std::optional<std::int64_t> highest_;
};

}  // namespace weft
