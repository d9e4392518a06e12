#include <algorithm>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/traces/detail/number_choice.hpp>

namespace weft {

NumberChoice::NumberChoice(const std::string& text) {
  if (text == "all") return;
  for (const std::string& item : split(text, ',')) {
    const auto refusal = [&](const char* cause) {
      return ValueError(excerpt(item) + cause, "write `all`, or numbers and ranges as in 0,4,8-11");
    };
    const std::vector<std::string> ends = split(item, '-');
    if (ends.size() > 2) throw refusal(" is no range");
    try {
      ranges_.push_back({parse_integer(trim(ends.front())), parse_integer(trim(ends.back()))});
    } catch (const ValueError&) {
      throw refusal(" is neither a number from 0 nor a range");
    }
    if (ranges_.back().last < ranges_.back().first) throw refusal(" runs backwards");
    highest_ = std::max(highest_.value_or(0), ranges_.back().last);
  }
}

bool NumberChoice::has(std::int64_t number) const {
  return !highest_ || std::any_of(ranges_.begin(), ranges_.end(), [&](const Range& range) {
    return range.first <= number && number <= range.last;
  });
}

}  // namespace weft
