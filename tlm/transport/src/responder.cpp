#include <utility>

#include <weft/transport/responder.hpp>

namespace weft {

Responder::Verdict Responder::judge(std::int64_t index) {
  if (index <= expected_) return index == expected_ ? Verdict::kNew : Verdict::kDuplicate;
  if (!is_selective_)
    return std::exchange(gap_is_known_, true) ? Verdict::kKnownGap : Verdict::kNewGap;
  const auto after = beyond_gap_.upper_bound(index);
  return after != beyond_gap_.begin() && std::prev(after)->second > index ? Verdict::kDuplicate
                                                                          : Verdict::kNew;
}

void Responder::accept(std::int64_t index, std::int64_t count) {
  std::int64_t end = index + count;
  gap_is_known_ = false;
  if (!beyond_gap_.empty()) {
    if (const auto following = beyond_gap_.extract(end)) end = following.mapped();
  }
  if (index == expected_) {
    expected_ = end;
    return;
  }
  const auto after = beyond_gap_.upper_bound(index);
  const bool extends = after != beyond_gap_.begin() && std::prev(after)->second == index;
  (extends ? std::prev(after)->second : beyond_gap_[index]) = end;
}

}  // namespace weft
