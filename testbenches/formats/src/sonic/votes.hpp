#pragma once

#include <algorithm>
#include <map>
#include <optional>

namespace weft {

/// Finds the most common of some values. In a tie, the lowest value wins.
template <class Value>
class Votes {
 public:
  void add(const Value& value) { ++counts_[value]; }
  bool is_split() const { return counts_.size() > 1; }

  std::optional<Value> winner() const {
    const auto top =
        std::max_element(counts_.begin(), counts_.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    return counts_.empty() ? std::nullopt : std::optional(top->first);
  }

 private:
  std::map<Value, int> counts_;
};

}  // namespace weft
