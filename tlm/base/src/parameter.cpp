#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/base/parameter.hpp>
#include <weft/base/units.hpp>

#include "key_pattern.hpp"

namespace weft {
namespace {

std::map<std::string, Declaration>& catalogue() {
  static std::map<std::string, Declaration> by_key;
  return by_key;
}

/// A key's conditional defaults, by the name of the file that gives them.
using RulesByFile = std::multimap<std::string, std::pair<Condition, std::string>>;

std::map<std::string, RulesByFile>& default_rules() {
  static std::map<std::string, RulesByFile> by_key;
  return by_key;
}

struct TableRule {
  Condition condition;
  std::vector<std::string> exempt_keys;
};

std::multimap<std::string, TableRule>& table_conditions() {
  static std::multimap<std::string, TableRule> by_prefix;
  return by_prefix;
}

std::vector<std::int64_t> parse_list(std::string_view text,
                                     std::int64_t (*parse_item)(std::string_view),
                                     bool needs_brackets) {
  if (needs_brackets && !starts_with(text, "[")) return {parse_item(text)};  // "1,024" is no list
  if (const std::string_view inside = without_brackets(text); inside != text) text = trim(inside);
  std::vector<std::int64_t> list;
  if (text.empty()) return list;
  for (const std::string& item : split(text, ',')) list.push_back(parse_item(trim(item)));
  return list;
}

bool parse_flag(const std::string& text) {
  const std::string lower = lowercase(text);
  if (lower == "true" || lower == "false") return lower == "true";
  throw ValueError(excerpt(text) + " is not a flag", "write true or false");
}

/// The numbers in a value: those that must lie within the key's range.
std::vector<long double> numbers_in(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    return {static_cast<long double>(*whole)};
  }
  if (const auto* real = std::get_if<double>(&value)) return {*real};
  const auto& list = std::get<std::vector<std::int64_t>>(value);
  return {list.begin(), list.end()};
}

void check_range(const Declaration& declaration, const Value& value, const std::string& text) {
  const long double min = numbers_in(declaration.parse(declaration.min_text)).front();
  const long double max = numbers_in(declaration.parse(declaration.max_text)).front();
  for (const long double number : numbers_in(value)) {
    if (number >= min && number <= max) continue;
    throw ValueError(excerpt(text) + " is out of range",
                     fmt::format("use {} to {}", declaration.min_text, declaration.max_text));
  }
}

const char* noun_of(ValueKind kind) {
  switch (kind) {
    case ValueKind::kSize:
    case ValueKind::kSizeList:
      return "size";
    case ValueKind::kDuration:
      return "time";
    case ValueKind::kRate:
      return "rate";
    case ValueKind::kFrequency:
      return "frequency";
    case ValueKind::kLength:
      return "length";
    case ValueKind::kInteger:
      return "integer";
    case ValueKind::kReal:
      return "number";
    case ValueKind::kFlag:
      return "true or false";
    case ValueKind::kPath:
      return "path";
    case ValueKind::kIntegerList:
      return "list of integers";
    default:
      return "text";
  }
}

std::map<std::string, std::vector<Condition>>& preset_exemptions() {
  static std::map<std::string, std::vector<Condition>> by_key;
  return by_key;
}

}  // namespace

std::string Condition::text() const {
  std::string all = key + (negated ? " is not " : " is ") + list_alternatives(all_values());
  for (const Condition& other : or_anywhere) all += ", or " + other.text();
  return all;
}

Condition Condition::because(std::string why) const {
  Condition explained = *this;
  explained.reason = std::move(why);
  return explained;
}

Declaration& Declaration::between(std::string min, std::string max) {
  min_text = std::move(min);
  max_text = std::move(max);
  return *this;
}

Declaration& Declaration::one_of(const std::vector<std::string>& choices) {
  return one_from([choices] { return choices; });
}

Declaration& Declaration::one_from(std::function<std::vector<std::string>()> choices) {
  words = std::move(choices);
  return *this;
}

Declaration& Declaration::when(std::string other_key, std::vector<std::string> values) {
  return when({std::move(other_key), std::move(values), false});
}

Declaration& Declaration::when(Condition condition) {
  conditions.push_back(std::move(condition));
  return *this;
}

Declaration& Declaration::default_when(Condition condition, std::string text) {
  other_defaults.emplace_back(std::move(condition), std::move(text));
  return *this;
}

Declaration& Declaration::unless(std::string other_key, std::vector<std::string> values) {
  return when({std::move(other_key), std::move(values), true});
}

Declaration& Declaration::default_when(std::string other_key, std::string value, std::string text) {
  return default_when(Condition{std::move(other_key), {std::move(value)}}, std::move(text));
}

Declaration& Declaration::rival(std::string other_key) {
  rival_key = std::move(other_key);
  return *this;
}

bool Declaration::is_word(const std::string& text) const {
  const std::vector<std::string> known = words();
  return std::find(known.begin(), known.end(), text) != known.end();
}

std::string Declaration::normalise(const std::string& text) const {
  std::string bare(trim(text));
  for (const std::string& word : words()) {
    if (lowercase(word) == lowercase(bare)) return word;
  }
  const auto meant = nearest(bare, words());
  if (kind == ValueKind::kChoice) {
    throw ValueError(excerpt(bare) + " is not one of the choices",
                     (meant ? fmt::format("did you mean \"{}\"? Use ", *meant) : "use ") +
                         list_alternatives(words()));
  }
  if (meant)
    throw ValueError(excerpt(bare) + " is unknown", "did you mean " + excerpt(*meant) + "?");
  if (bare.empty() && kind != ValueKind::kText) {
    throw ValueError("the value is empty", "give a value: " + accepted_text());
  }
  const Value value = parse(bare);
  if (!min_text.empty()) check_range(*this, value, bare);
  switch (kind) {
    case ValueKind::kFlag:
      return lowercase(bare);
    case ValueKind::kInteger:
      return std::to_string(std::get<std::int64_t>(value));
    case ValueKind::kReal:
      return fmt::format("{}", std::get<double>(value));
    case ValueKind::kIntegerList:
      return fmt::format("[{}]", fmt::join(std::get<std::vector<std::int64_t>>(value), ", "));
    default:
      return bare;
  }
}

Value Declaration::parse(const std::string& text) const {
  switch (kind) {
    case ValueKind::kSize:
      return parse_size(text);
    case ValueKind::kDuration:
      return parse_duration(text);
    case ValueKind::kRate:
      return parse_rate(text);
    case ValueKind::kFrequency:
      return parse_frequency(text);
    case ValueKind::kLength:
      return parse_metres(text);
    case ValueKind::kInteger:
      return parse_integer(text);
    case ValueKind::kReal:
      return parse_real(text);
    case ValueKind::kFlag:
      return parse_flag(text);
    case ValueKind::kIntegerList:
      return parse_list(text, parse_integer, false);
    case ValueKind::kSizeList:
      return parse_list(
          text, [](std::string_view size) { return count_of(parse_size(size)); }, true);
    default:
      return text;
  }
}

std::string Declaration::accepted_text() const {
  if (kind == ValueKind::kChoice) return list_alternatives(words());
  std::string text = noun_of(kind);
  if (!min_text.empty()) text += fmt::format(", {} to {}", min_text, max_text);
  for (const std::string& word : words()) text += ", or " + word;
  return text;
}

std::vector<Condition> Declaration::all_conditions() const {
  std::vector<Condition> all;
  for (const auto& [prefix, rule] : table_conditions()) {
    const bool is_exempt = std::count(rule.exempt_keys.begin(), rule.exempt_keys.end(), key) != 0;
    if (starts_with(key, prefix) && !is_exempt) all.push_back(rule.condition);
  }
  all.insert(all.end(), conditions.begin(), conditions.end());
  return all;
}

std::vector<std::pair<Condition, std::string>> Declaration::all_other_defaults() const {
  auto all = other_defaults;
  if (const auto rules = default_rules().find(key); rules != default_rules().end()) {
    for (const auto& [file, rule] : rules->second) all.push_back(rule);
  }
  return all;
}

DefaultRule::DefaultRule(const std::string& key, const Condition& condition,
                         const std::string& text, const char* file) {
  default_rules()[key].emplace(std::filesystem::path(file).filename(), std::pair(condition, text));
}

PresetExemption::PresetExemption(const std::string& key, const Condition& condition) {
  preset_exemptions()[key].push_back(condition);
}

std::vector<Condition> PresetExemption::of(const std::string& key) {
  const auto entry = preset_exemptions().find(key);
  return entry == preset_exemptions().end() ? std::vector<Condition>() : entry->second;
}

const std::map<std::string, Declaration>& declarations() { return catalogue(); }

const Declaration* find_declaration(const std::string& key) {
  if (const auto exact = catalogue().find(key); exact != catalogue().end()) return &exact->second;
  for (const auto& [declared, declaration] : catalogue()) {
    const auto rest = rest_after(declared, key);
    if (rest && rest->empty()) return &declaration;
  }
  return nullptr;
}

const Declaration& add_declaration(Declaration declaration, ValueKind kind) {
  declaration.kind = kind;
  const std::string key = declaration.key;
  const auto [place, is_new] = catalogue().emplace(key, std::move(declaration));
  if (!is_new) throw std::logic_error(key + " is declared twice");
  return place->second;
}

TableCondition::TableCondition(const std::string& table, const Condition& condition,
                               const std::vector<std::string>& exempt_keys) {
  table_conditions().emplace(table + ".", TableRule{condition, exempt_keys});
}

}  // namespace weft
