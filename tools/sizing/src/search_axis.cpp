#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/base/units.hpp>
#include <weft/sizing/search_axis.hpp>

namespace weft {
namespace {

constexpr std::int64_t kMillion = 1'000'000;
/// This limit leaves room to double a step without overflow.
constexpr std::int64_t kMaxAmount = std::int64_t{1} << 61;

std::vector<std::int64_t> numbered_choices(const Declaration& declaration) {
  std::vector<std::int64_t> numbers;
  if (declaration.kind != ValueKind::kChoice) return numbers;
  for (const std::string& word : declaration.words()) {
    if (word.find_first_not_of("0123456789") == word.npos) numbers.push_back(parse_integer(word));
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

}  // namespace

SearchAxis::SearchAxis(const std::string& key, const Declaration& declaration, const Limits& limits)
    : declaration_(&declaration),
      choices_(numbered_choices(declaration)),
      direction_(limits.descends ? -1 : 1) {
  if (choices_.empty() &&
      (declaration.min_text.empty() || declaration.kind == ValueKind::kIntegerList)) {
    throw InputError({"--find"}, "the values of " + key + " have no order",
                     "choose a size, time, rate or number, or compare them with `weft sweep`");
  }
  choose_units();
  const auto read = [&](const char* flag, const std::string& text, std::int64_t unless_given) {
    try {
      return text.empty() ? unless_given : amount_in(text);
    } catch (const ValueError& error) {
      throw error.at({flag}, key);
    }
  };
  if (!choices_.empty() && !limits.step.empty())
    throw InputError({"--step"}, key + " takes only " + declaration.accepted_text(), "remove it");
  step_size_ = read("--step", limits.step, step_size_);
  if (step_size_ <= 0) throw InputError({"--step"}, "the step is too small", "give a larger one");

  const std::int64_t min_amount =
      choices_.empty() ? amount_in(declaration.min_text) : choices_.front();
  const std::int64_t max_amount =
      choices_.empty() ? amount_in(declaration.max_text) : choices_.back();
  lowest_ = step_at_or_below(std::max(min_amount, read("--from", limits.from, min_amount)) - 1) + 1;
  highest_ = step_at_or_below(std::min(max_amount, read("--to", limits.to, max_amount)));
  if (lowest_ > highest_) {
    throw InputError({}, "--from, --to and --step leave no value of " + key + " to try",
                     "widen them; it takes " + declaration.accepted_text());
  }
  if (limits.descends) lowest_ = -std::exchange(highest_, -lowest_);
}

void SearchAxis::choose_units() {
  switch (declaration_->kind) {
    case ValueKind::kSize:
    case ValueKind::kSizeList:
      units_ = {{"B", 1}};
      break;
    case ValueKind::kDuration:
      units_ = {{"ps", 1}, {"ns", kNanosecond}, {"us", kMicrosecond}, {"ms", kMillisecond}};
      step_size_ = kNanosecond;
      break;
    case ValueKind::kRate:
      units_ = {{"bps", 1}, {"Mbps", kMillion}, {"Gbps", kGbps}};
      step_size_ = kMillion;
      break;
    case ValueKind::kFrequency:
      units_ = {{"Hz", 1}, {"MHz", kMillion}};
      step_size_ = kMillion;
      break;
    case ValueKind::kLength:
      units_ = {{"m", 1}};
      is_real_ = true;
      step_size_ = kMillion / 10;
      break;
    case ValueKind::kReal:
      is_real_ = true;
      step_size_ = kMillion / 1000;
      break;
    default:
      break;
  }
}

std::int64_t SearchAxis::amount_in(const std::string& text) const {
  if (!choices_.empty()) return parse_integer(text);
  if (declaration_->kind == ValueKind::kSizeList) return parse_size(text);
  const Value value = declaration_->parse(text);
  if (!is_real_) return std::clamp(std::get<std::int64_t>(value), -kMaxAmount, kMaxAmount);
  return std::llround(std::clamp(std::get<double>(value), -1e12, 1e12) * kMillion);
}

double SearchAxis::in_base_units(std::int64_t amount) const {
  return ratio(amount, is_real_ ? kMillion : 1);
}

Step SearchAxis::step_at_or_below(std::int64_t amount) const {
  if (choices_.empty()) return amount / step_size_ - (amount % step_size_ < 0 ? 1 : 0);
  return std::upper_bound(choices_.begin(), choices_.end(), amount) - choices_.begin() - 1;
}

Step SearchAxis::step_near(const std::string& text) const {
  try {
    return std::clamp(direction_ * step_at_or_below(amount_in(text)), lowest_, highest_);
  } catch (const ValueError&) {
    return lowest_;
  }
}

std::string SearchAxis::text_of(Step step) const {
  if (is_real_) return fmt::format("{}{}", value_of(step), unit());
  const std::int64_t amount = amount_of(step);
  const auto whole = std::find_if(units_.rbegin(), units_.rend(),
                                  [&](const Unit& each) { return amount % each.factor == 0; });
  return fmt::format("{}{}", amount / whole->factor, whole->name);
}

double SearchAxis::value_of(Step step) const { return in_base_units(amount_of(step)); }

double SearchAxis::gap_below(Step step) const {
  if (choices_.empty()) return in_base_units(step_size_);
  const auto below = static_cast<std::size_t>(direction_ * (step - 1));
  return std::abs(value_of(step) - (below < choices_.size() ? value_of(step - 1) : 0));
}

std::string SearchAxis::describe(Step step) const {
  return unit() == "B" ? with_commas(amount_of(step)) + " B" : text_of(step);
}

Axis SearchAxis::axis(const std::string& title) const {
  return {title, units_[units_.size() > 1 ? 1 : 0].name};
}

double SearchAxis::place_on_axis(Step step) const {
  return value_of(step) / static_cast<double>(units_[units_.size() > 1 ? 1 : 0].factor);
}

}  // namespace weft
