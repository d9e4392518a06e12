#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/random.hpp>
#include <weft/optimize/design_space.hpp>
#include <weft/runners/grid.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/sizing/search_axis.hpp>

#include "idle_keys.hpp"

namespace weft {
namespace {

constexpr const char* kVaryFlag = "--vary";
/// A key that is idle in this many random designs is assumed to be idle in all.
constexpr int kMaxDesignsToFindUse = 2000;

/// A value as a number. Unset for a word, a table or a list.
std::optional<double> amount_written(const std::string& key, const std::string& text) {
  const Dimension alone{key, {text}};
  if (alone.is_quantity()) return alone.axis().ticks.front().first;
  if (!text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == text.npos)
    return std::stod(text);  // a numbered choice
  return std::nullopt;
}

/// The two ends of a range, and its step, which may be empty. Unset if the text is not a range.
std::optional<std::pair<Texts, std::string>> range_in(const std::string& text) {
  const Declaration* declaration = declaration_of(key_of(text));
  const std::size_t equals = text.find('=');
  const std::size_t dots = text.find("..", equals);
  if (declaration == nullptr || dots == std::string::npos ||
      (declaration->min_text.empty() && declaration->kind != ValueKind::kChoice))
    return std::nullopt;
  const Texts rest = split(text.substr(dots + 2), ':');
  const Texts ends{std::string(trim(text.substr(equals + 1, dots - equals - 1))),
                   std::string(trim(rest.front()))};
  const auto is_amount = [&](const std::string& end) { return amount_written(key_of(text), end); };
  if (rest.size() > 2 || !std::all_of(ends.begin(), ends.end(), is_amount) ||
      (rest.size() == 2 && !is_amount(rest[1]))) {
    throw InputError({kVaryFlag},
                     excerpt(text.substr(equals + 1)) + " is no range of " + key_of(text),
                     "write LOW..HIGH or LOW..HIGH:STEP, or list the values; it takes " +
                         declaration->accepted_text());
  }
  if (*is_amount(ends[0]) >= *is_amount(ends[1])) {
    throw InputError({kVaryFlag}, "the range of " + key_of(text) + " does not rise",
                     "write the lower end first");
  }
  return std::pair(ends, rest.size() == 2 ? rest[1] : "");
}

/// The smallest step for a kind of value. Empty if that is a SearchAxis's default step.
std::string finest_step_of(ValueKind kind) {
  if (kind == ValueKind::kDuration) return "1ps";
  if (kind == ValueKind::kLength) return "0.000001m";
  return kind == ValueKind::kReal ? "0.000001" : "";
}

/// The largest round step up to `max_step`, and at least 1. A round step is a power of two if
/// `is_binary`, and otherwise 1, 2 or 5 times a power of ten.
Step round_step(Step max_step, bool is_binary) {
  const Step base = is_binary ? 2 : 10;
  Step power = 1;
  while (power <= max_step / base) power *= base;
  return power * (max_step / power >= 5 ? 5 : max_step / power >= 2 ? 2 : 1);
}

/// The two ends, and round values between them. There are a few hundred evenly spaced values. If
/// the range spans a factor of ten, the values are instead a few percent apart.
std::vector<Step> round_values(Step low, Step high, bool is_binary) {
  const bool is_wide = low > 0 && high / 10 >= low;
  std::vector<Step> values{low};
  while (values.back() < high) {
    const Step step = round_step(is_wide ? values.back() / 32 : (high - low) / 200, is_binary);
    values.push_back(std::min((values.back() / step + 1) * step, high));
  }
  return values;
}

std::string in_largest_unit(std::int64_t bytes, bool is_binary) {
  const std::int64_t factor = is_binary ? 1024 : 1000;
  std::size_t power = 0;
  for (; bytes > 0 && bytes % factor == 0 && power < 3; bytes /= factor) ++power;
  return fmt::format("{}{}{}B", bytes, std::array{"", "K", "M", "G"}.at(power),
                     is_binary && power > 0 ? "i" : "");
}

}  // namespace

DesignSpace::DesignSpace(const Texts& texts, const Scenario& scenario, const Assignments& fixed) {
  Assignments taken = fixed;
  for (const std::string& text : texts) {
    const std::string key = key_of(text);
    if (key == "seed") {
      throw InputError({kVaryFlag}, "the seed is no part of a design",
                       "--seeds says on how many others the front is confirmed");
    }
    // Each key gets its own Grid, since one Grid of all the keys might exceed the limit on points.
    const auto range = range_in(text);
    const Grid grid(kVaryFlag,
                    {range ? fmt::format("{}={}", key, fmt::join(range->first, ",")) : text},
                    scenario, taken);
    taken.push_back(text);
    keys_.push_back(key);
    if (range) {
      add_range(key, range->first, range->second);
    } else {
      add_list(key, grid.dimensions().front().values);
    }
  }
  Scenario base = scenario;
  base.override_with(fixed);
  idle_keys_ = std::make_shared<IdleKeys>(std::move(base), keys_);
  refuse_keys_never_used();
}

void DesignSpace::refuse_keys_never_used() const {
  Random random(1, "optimize");
  Design design(keys_.size());
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    for (int draw = 0; draw < kMaxDesignsToFindUse && values_of(design)[key].empty(); ++draw) {
      for (std::size_t each = 0; each < design.size(); ++each)
        design[each] = scales_[each].value_near(1.2 * random.fraction() - 0.1);
    }
    if (values_of(design)[key].empty()) idle_keys_->refuse(key, all_values_of(design));
  }
}

/// Sorts numeric values in ascending order, with any words after them.
void DesignSpace::add_list(const std::string& key, Texts values) {
  const auto rank = [&](const std::string& text) {
    return amount_written(key, text).value_or(HUGE_VAL);
  };
  std::stable_sort(values.begin(), values.end(),
                   [&](const std::string& a, const std::string& b) { return rank(a) < rank(b); });
  scales_.push_back(
      {static_cast<std::int64_t>(values.size()), values.size() > 1 && rank(values[1]) != HUGE_VAL});
  writers_.emplace_back([values](std::int64_t value) { return values[value]; });
}

void DesignSpace::add_range(const std::string& key, const Texts& ends, const std::string& step) {
  const Declaration& declaration = *declaration_of(key);
  const auto refuse = [&](const std::string& cause, const std::string& remedy) {
    throw InputError({kVaryFlag}, "the range of " + key + " " + cause, remedy);
  };
  if (declaration.kind == ValueKind::kChoice && !step.empty())
    refuse("is of the choices " + declaration.accepted_text(), "give no step");
  const SearchAxis axis(key, declaration, {ends[0], ends[1], finest_step_of(declaration.kind)});
  const Step low = axis.lowest();
  const Step high = axis.highest();
  const auto amount = [&](const std::string& text) {
    return amount_written(key, text).value_or(0);
  };
  const double steps = step.empty() ? 1 : amount(step) / axis.gap_below(high);
  if (steps < 0.999 ||
      std::abs(axis.value_of(low) - amount(ends[0])) > std::abs(amount(ends[0])) / 1000)
    refuse("has steps of at least " + axis.text_of(1),
           "raise its step or its low end, or list the values");
  if (!step.empty() && steps > static_cast<double>(high - low) + 0.5)
    refuse("is shorter than its step", "shorten the step");

  const bool is_size = axis.unit() == "B";
  const bool is_binary = is_size && low % 1024 == 0 && high % 1024 == 0;
  const auto write = [=](Step place) {
    return is_size ? in_largest_unit(place, is_binary) : axis.text_of(place);
  };
  if (step.empty()) {
    const auto values = round_values(low, high, is_binary);
    scales_.push_back({static_cast<std::int64_t>(values.size())});
    writers_.emplace_back([=](std::int64_t value) { return write(values[value]); });
    return;
  }
  const Step stride = std::llround(steps);
  scales_.push_back({(high - low) / stride + 1});
  writers_.emplace_back([=](std::int64_t value) { return write(low + value * stride); });
}

Texts DesignSpace::all_values_of(const Design& design) const {
  Texts values;
  for (std::size_t key = 0; key < keys_.size(); ++key) values.push_back(writers_[key](design[key]));
  return values;
}

Texts DesignSpace::values_of(const Design& design) const {
  Texts values = all_values_of(design);
  const std::vector<bool>& idle = idle_keys_->among(values);
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (idle[key]) values[key].clear();
  }
  return values;
}

Assignments DesignSpace::assignments_of(const Design& design) const {
  const Texts values = values_of(design);
  Assignments assignments;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (!values[key].empty()) assignments.push_back(keys_[key] + "=" + values[key]);
  }
  return assignments;
}

Design DesignSpace::canonical(Design design) const {
  const Texts values = values_of(design);
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (values[key].empty()) design[key] = 0;
  }
  return design;
}

}  // namespace weft
