#include "reference.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/blanket_condition.hpp>
#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/metrics.hpp>
#include <weft/base/settings.hpp>
#include <weft/network/network.hpp>

#include "terminal.hpp"

namespace weft {
namespace {

std::string shown(const std::string& text) { return Settings::fill_names(text, {"NAME", "N"}); }

std::string default_of(const Declaration& declaration) {
  std::string text = declaration.default_text.empty() ? "(required)" : declaration.default_text;
  for (const auto& [condition, other] : declaration.all_other_defaults()) {
    text += fmt::format("; {} if {}", other, shown(condition.text()));
  }
  return text;
}

std::string only_when(const std::vector<Condition>& conditions) {
  std::vector<std::string> texts;
  texts.reserve(conditions.size());
  for (const Condition& condition : conditions) texts.push_back(shown(condition.text()));
  return texts.empty() ? "" : fmt::format(" Only when {}.", fmt::join(texts, ", and "));
}

std::string conditions_of(const Declaration& declaration) {
  std::vector<Condition> all = BlanketCondition::on(declaration.key);
  for (const Condition& condition : declaration.all_conditions()) all.push_back(condition);
  return only_when(all);
}

/// The levels of detail that measure a metric, as a condition. Empty if every level does.
std::vector<Condition> conditions_on(const Metric& metric) {
  const Names levels =
      Networks::names_if([&](const NetworkTraits& traits) { return traits.measures(metric); });
  if (levels == Networks::names()) return {};
  return {{"fidelity", levels}};
}

/// A Markdown table. A condition that many rows share is stated once, above the table.
class ReferenceTable {
 public:
  void add(const std::string& name, const std::string& cells,
           const std::vector<Condition>& shared_conditions) {
    rows_ += fmt::format("| `{}` | {} |\n", name, cells);
    names_.emplace_back("`" + name + "`", only_when(shared_conditions));
  }

  std::string markdown(const std::string& headings) const {
    std::set<std::string> conditions;
    for (const auto& entry : names_) conditions.insert(entry.second);
    conditions.erase("");
    std::string text;
    for (const std::string& condition : conditions) {
      Names with;
      Names without;
      for (const auto& [name, own] : names_) (own == condition ? with : without).push_back(name);
      text += fmt::format("{}: {}.\n\n", condition.substr(1, condition.size() - 2),
                          without.empty() ? "all of these"
                          : with.size() > without.size()
                              ? fmt::format("all but {}", fmt::join(without, ", "))
                              : fmt::format("{}", fmt::join(with, ", ")));
    }
    return text + headings + rows_;
  }

 private:
  std::string rows_;
  std::vector<std::pair<std::string, std::string>> names_;  ///< each with its conditions
};

std::string provenance_of(const PresetValue& value) {
  return value.source.empty() ? "assumed"
                              : (value.is_fitted ? "fitted to " : "published: ") + value.source;
}

std::string note_on(const Preset& preset) {
  return preset.description +
         (!preset.is_product ? ""
                             : " Keys that are not listed keep their defaults, which are assumed.");
}

std::string list_presets(const std::string& selector_key) {
  std::string text;
  for (const Preset& preset : presets()) {
    if (preset.selector_key != selector_key) continue;
    text += wrap("    " + preset.name + ": ", note_on(preset));
    for (const PresetValue& value : preset.values) {
      text += fmt::format("        {} = {}{}\n", value.key, value.text,
                          !preset.is_product ? "" : "  (" + provenance_of(value) + ")");
    }
  }
  return text;
}

std::string description_of(const Metric& metric) {
  return metric.description() + (metric.scope() == Metric::Scope::kRun ? ""
                                 : metric.scope() == Metric::Scope::kSources
                                     ? " Only for a source."
                                     : " Also for each source.");
}

[[noreturn]] void refuse_prefix(const std::string& prefix, const std::string& noun) {
  throw InputError({}, fmt::format("no {} begins with {}", noun, excerpt(prefix)),
                   "leave the prefix out to see them all");
}

std::string keys_markdown() {
  std::map<std::string, ReferenceTable> tables;
  for (const auto& [key, declaration] : declarations()) {
    const std::string name = shown(key);
    const auto dot = name.rfind('.');
    tables[dot == std::string::npos ? "" : name.substr(0, dot)].add(
        name.substr(dot + 1),
        fmt::format("{} | {} | {}{}", default_of(declaration), declaration.accepted_text(),
                    declaration.description, only_when(declaration.all_conditions())),
        BlanketCondition::on(key));
  }
  std::string text;
  for (const auto& [table, rows] : tables) {
    text += fmt::format("\n### {}\n\n{}", table.empty() ? "Top level" : "`" + table + "`",
                        rows.markdown("| Key | Default | Takes | Meaning |\n|---|---|---|---|\n"));
  }
  return text;
}

std::string presets_markdown() {
  std::vector<Preset> sorted = presets();
  std::stable_sort(sorted.begin(), sorted.end(), [](const Preset& a, const Preset& b) {
    return a.selector_key > b.selector_key;
  });
  std::string text;
  for (const Preset& preset : sorted) {
    text += fmt::format("\n### `{} = \"{}\"`\n\n{}\n", preset.selector_key, preset.name,
                        note_on(preset));
    if (!preset.values.empty()) text += "\n| Key | Value | Basis |\n|---|---|---|\n";
    for (const PresetValue& value : preset.values) {
      text += fmt::format("| `{}` | {} | {} |\n", value.key, value.text,
                          !preset.is_product ? "by definition" : provenance_of(value));
    }
  }
  return text;
}

}  // namespace

std::string list_parameters(const std::string& prefix) {
  const std::vector<std::string> parts = split(prefix, '.');
  std::string text;
  for (const auto& [key, declaration] : declarations()) {
    const std::string named =
        Settings::fill_names(key, {parts.size() > 1 ? parts[1] : "NAME", "N"});
    if (!starts_with(named, prefix) && !starts_with(shown(key), prefix)) continue;
    text += fmt::format("{} = {}\n", shown(key), default_of(declaration));
    text += wrap("    ", fmt::format("{} Takes: {}.{}", declaration.description,
                                     declaration.accepted_text(), conditions_of(declaration)));
    text += list_presets(key);
  }
  if (text.empty()) refuse_prefix(prefix, "key");
  return text;
}

std::string list_metrics(const std::string& prefix) {
  std::string text;
  for (const auto& [name, metric] : Metric::all()) {
    if (starts_with(name, prefix))
      text += wrap(fmt::format("{:<24} ", name),
                   description_of(metric) + only_when(conditions_on(metric)));
  }
  if (text.empty()) refuse_prefix(prefix, "metric");
  return text;
}

std::string reference_markdown() {
  ReferenceTable metrics;
  for (const auto& [name, metric] : Metric::all())
    metrics.add(name, description_of(metric), conditions_on(metric));
  return fmt::format(
      "# Keys, presets and metrics\n\n"
      "This page lists every key that a scenario can set, every preset, and every metric.\n"
      "[Scenarios](../learning/scenarios.md) explains the syntax, and `weft params` prints the\n"
      "same facts in a terminal. The page is made from the declarations in the code, by\n"
      "`weft params --markdown > docs/reference/keys.md`.\n\n"
      "## Keys\n\n"
      "Each heading is a table of a scenario. NAME stands for a name that you choose.\n{}\n"
      "## Presets\n\n"
      "A preset sets several keys at once. A key that you set yourself overrides the preset.\n{}\n"
      "## Metrics\n\n"
      "Some metrics are also given for each traffic source, under a name such as\n"
      "`traffic.NAME.fct.max_ns`. A count is written even if it is zero. A statistic, such as a\n"
      "mean, is left out if it has no sample.\n\n{}",
      keys_markdown(), presets_markdown(), metrics.markdown("| Metric | Meaning |\n|---|---|\n"));
}

}  // namespace weft
