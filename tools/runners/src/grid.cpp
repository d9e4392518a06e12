#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/runners/grid.hpp>
#include <weft/runners/scenario_keys.hpp>

namespace weft {
namespace {

constexpr Limit kPointLimit{"the grid", Grid::kMaxPoints, "points", "give fewer values"};

std::optional<double> quantity_in(const Declaration* declaration, const std::string& text) {
  if (declaration == nullptr) return std::nullopt;
  try {
    const Value value = declaration->parse(text);
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
    if (const auto* real = std::get_if<double>(&value)) return *real;
    if (declaration->kind == ValueKind::kSizeList) return static_cast<double>(parse_size(text));
  } catch (const ValueError&) {
    return std::nullopt;  // a word such as "auto", or a list
  }
  return std::nullopt;
}

Dimension read_dimension(const std::string& flag, const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError({flag}, excerpt(text) + " has no values",
                     "write KEY=V1,V2, as in link.rate=400Gbps,800Gbps");
  }
  Dimension dimension{key_of(text), split_values(text.substr(equals + 1))};
  std::set<std::string> seen;
  for (const std::string& value : dimension.values) {
    if (value.empty())
      throw InputError({flag}, dimension.key + " has an empty value", "remove the spare comma");
    if (!seen.insert(value).second)
      throw InputError({flag}, dimension.key + " has " + excerpt(value) + " twice", "remove one");
  }
  return dimension;
}

/// True if the values of `outer` are tables that may also set the key of `inner`.
bool covers(const Dimension& outer, const Dimension& inner) {
  const std::string last_part = split(inner.key, '.').back();
  return starts_with(inner.key, outer.key + ".") &&
         std::any_of(outer.values.begin(), outer.values.end(), [&](const std::string& table) {
           return table.find(last_part) != std::string::npos;
         });
}

}  // namespace

std::vector<std::string> split_values(const std::string& text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char letter : text) {
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      values.emplace_back();
      continue;
    }
    values.back() += letter;
  }
  for (std::string& value : values) value = std::string(trim(value));
  return values;
}

bool Dimension::is_quantity() const {
  return std::all_of(values.begin(), values.end(), [&](const std::string& value) {
    return quantity_in(declaration_of(key), value).has_value();
  });
}

Axis Dimension::axis() const {
  const bool is_to_scale = is_quantity();
  Axis axis{key, "", is_to_scale};
  for (const std::string& value : values) {
    axis.ticks.emplace_back(is_to_scale ? *quantity_in(declaration_of(key), value)
                                        : static_cast<double>(axis.ticks.size()),
                            value);
  }
  return axis;
}

Scenario point_of(Scenario scenario, const Assignments& values, const std::string& seed) {
  scenario.override_with(values + Assignments{"seed=" + seed}, "--vary");
  scenario.settings.check_effects();
  for (const Expectation& expectation : scenario.expectations)
    check_level_measures(scenario.settings, expectation.metric, expectation.origin);
  return scenario;
}

Grid::Grid(const std::string& flag, const std::vector<std::string>& texts, const Scenario& scenario,
           const Assignments& fixed) {
  std::vector<Dimension> taken;
  taken.reserve(fixed.size() + texts.size());
  for (const std::string& assignment : fixed)
    taken.push_back({key_of(assignment), {assignment.substr(assignment.find('=') + 1)}});
  for (const std::string& text : texts) {
    const Dimension& dimension = dimensions_.emplace_back(read_dimension(flag, text));
    for (const Dimension& other : taken) {
      if (other.key != dimension.key && !covers(other, dimension) && !covers(dimension, other))
        continue;
      throw InputError({flag}, std::max(other.key, dimension.key) + " is on the command line twice",
                       "give it once");
    }
    taken.push_back(dimension);
    size_ *= dimension.values.size();
    kPointLimit.check(static_cast<std::int64_t>(size_), {flag});
  }
  for (const Dimension& dimension : dimensions_) {
    for (const std::string& value : dimension.values)
      Scenario(scenario).override_with({dimension.key + "=" + value}, flag);
  }
}

std::vector<std::string> Grid::keys() const {
  std::vector<std::string> keys;
  keys.reserve(dimensions_.size());
  for (const Dimension& dimension : dimensions_) keys.push_back(dimension.key);
  return keys;
}

std::size_t Grid::index_in(std::size_t dimension, std::size_t point) const {
  for (std::size_t i = dimension + 1; i < dimensions_.size(); ++i)
    point /= dimensions_[i].values.size();
  return point % dimensions_[dimension].values.size();
}

std::vector<std::string> Grid::values_at(std::size_t point) const {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < dimensions_.size(); ++i)
    values.push_back(dimensions_[i].values[index_in(i, point)]);
  return values;
}

Assignments Grid::assignments_at(std::size_t point) const {
  Assignments assignments = values_at(point);
  for (std::size_t i = 0; i < dimensions_.size(); ++i)
    assignments[i].insert(0, dimensions_[i].key + "=");
  return assignments;
}

std::string Grid::label_of(std::size_t point, std::size_t first) const {
  const Assignments all = assignments_at(point);
  const auto skipped = static_cast<std::ptrdiff_t>(std::min(first, all.size()));
  return fmt::format("{}", fmt::join(all.begin() + skipped, all.end(), ", "));
}

}  // namespace weft
