#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/nesting.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/harness/result.hpp>
#include <weft/harness/scenario.hpp>

#include "file_url.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

const IntegerParameter kFormat =
    declare("format", "1", "The version of the scenario format.").between("1", "1");

constexpr int kMaxScenarioMebibytes = 8;
constexpr Limit kTableLimit{"the scenario", 10'000, "entries in one table",
                            "use a pattern or a file of flows"};
constexpr Limit kFlowLimit{"the scenario", 65'536, "listed flows", "put them in a file of flows"};
/// These two are checked before parsing, because parsing takes 30 times the text's size in memory.
constexpr Limit kBraceLimit{"the scenario", 2 * kFlowLimit.max, "inline tables", kFlowLimit.remedy};
constexpr Limit kValueLimit{"the scenario", 1 << 20, "keys and list entries",
                            "use a pattern or a file of flows, and shorter lists"};

/// Converts a key to lower case, except for the name that the user gave a table such as
/// [traffic.NAME].
std::string with_plain_case(const std::string& key) {
  std::vector<std::string> parts = split(key, '.');
  const std::size_t table = lowercase(parts.front()) == "expect" ? 1 : 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i == table + 1) {
      const std::string named = parts[table] + ".*.";
      const auto first = declarations().lower_bound(named);
      if (first != declarations().end() && starts_with(first->first, named)) continue;
    }
    parts[i] = lowercase(parts[i]);
  }
  return fmt::format("{}", fmt::join(parts, "."));
}

bool is_list_of_tables(const std::string& key) {
  return std::any_of(declarations().begin(), declarations().end(), [&](const auto& entry) {
    const auto& [declared, declaration] = entry;
    return declaration.is_in_list() &&
           find_declaration(key + ".0" + declared.substr(declared.rfind('.'))) == &declaration;
  });
}

/// Turns TOML nodes into settings and expectations.
class Reader {
 public:
  /// `flag` is the command-line option that is being read, or empty for a file.
  Reader(Scenario& scenario, const std::string& flag)
      : scenario_(scenario), flag_(flag), from_command_line_(!flag.empty()) {}

  void read(const std::string& written_key, const toml::node& node) {
    const std::string key = with_plain_case(written_key);
    if (!node.is_table() && !from_command_line_ && !keys_read_.insert(key).second)
      throw InputError(origin_of(node), excerpt(key) + " is given twice", "remove one");
    if (key == "expect" || starts_with(key, "expect.")) {
      read_expectation(key.substr(std::min<std::size_t>(key.size(), 7)), node);
    } else if (const toml::table* table = node.as_table()) {
      read_table(key, *table);
    } else if (node.is_array() && is_list_of_tables(key)) {
      read_list_of_tables(key, *node.as_array());
    } else if (node.is_array_of_tables()) {
      throw InputError(origin_of(node), excerpt(key) + " cannot be a list of tables",
                       "use single brackets and a name, as in [traffic.NAME]");
    } else {
      set(key, text_of(node), origin_of(node));
    }
  }

  void set(const std::string& key, const std::string& text, const Origin& origin) {
    const Declaration* declaration = find_declaration(key);
    const bool is_path = declaration != nullptr && declaration->kind == ValueKind::kPath;
    scenario_.settings.set(
        key,
        is_path && !text.empty() && !declaration->is_word(text) ? locate(path_in_text(text)) : text,
        origin);
  }

 private:
  Origin origin_of(const toml::node& node) const {
    if (from_command_line_) return {flag_};
    return {scenario_.path, static_cast<int>(node.source().begin.line)};
  }

  /// Returns a path as an absolute path. It is relative to the scenario's folder; but on the
  /// command line, if nothing exists there, it is relative to the working folder.
  std::string locate(const std::string& text) const {
    std::error_code error;
    fs::path path = fs::path(scenario_.path).parent_path() / text;
    if (from_command_line_ && !fs::exists(path, error)) path = text;
    const fs::path absolute = fs::weakly_canonical(fs::absolute(path, error), error);
    return (error ? path : absolute).string();
  }

  std::string text_of(const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
    if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (const auto* array = node.as_array()) {
      std::vector<std::string> items;
      for (const toml::node& item : *array) items.push_back(text_of(item));
      return fmt::format("[{}]", fmt::join(items, ", "));
    }
    throw InputError(origin_of(node), "no key takes a date, a time of day or a table here",
                     R"(write a quantity in quotes with its unit, as in "1us")");
  }

  void read_table(const std::string& key, const toml::table& table) {
    if (find_declaration(key) != nullptr) {
      throw InputError(origin_of(table), key + " is not a table",
                       "give it a value: " + find_declaration(key)->accepted_text());
    }
    kTableLimit.check(static_cast<std::int64_t>(table.size()), origin_of(table));
    // Read the keys first. A misspelt table is best reported through one of them, which gives a
    // better suggestion.
    for (const auto& [name, node] : table) read(key + "." + std::string(name.str()), node);
    scenario_.settings.add_table(key, origin_of(table));
  }

  void read_list_of_tables(const std::string& key, const toml::array& list) {
    kFlowLimit.check(flows_ += static_cast<std::int64_t>(list.size()), origin_of(list));
    scenario_.settings.erase_table(key);
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (!list[i].is_table()) {
        throw InputError(origin_of(list[i]), key + " is a list of tables",
                         "write each as { key = value, ... }");
      }
      read_table(key + "." + std::to_string(i), *list[i].as_table());
    }
  }

  /// Reads an entry of [expect]. A table is a metric's bounds if its name is a metric. Otherwise
  /// its name is the first part of a dotted name.
  void read_expectation(const std::string& name, const toml::node& node) {
    const toml::table* table = node.as_table();
    if (name == "status") {
      read_expected_status(node);
    } else if (is_metric_name(name)) {
      read_bounds(name, node);
    } else if (table != nullptr && (name.empty() || leads_to_metric(name))) {
      const std::string prefix = name.empty() ? "expect." : "expect." + name + ".";
      for (const auto& [part, child] : *table) read(prefix + std::string(part.str()), child);
    } else {
      throw InputError(origin_of(node), "expect: unknown metric " + excerpt(name),
                       remedy_for_unknown_metric(name));
    }
  }

  static bool leads_to_metric(const std::string& name) {
    const std::vector<std::string> parts = split(name, '.');
    if (parts.size() == 1 || (parts[0] == "traffic" && parts.size() == 2)) return true;
    return parts[0] == "traffic" && parts.size() == 3 && parts[2].find('_') == std::string::npos;
  }

  void read_expected_status(const toml::node& node) {
    const std::vector<std::string> known{name_of(Status::kCompleted), name_of(Status::kStopped),
                                         name_of(Status::kStalled)};
    const std::string status = lowercase(text_of(node));
    if (std::find(known.begin(), known.end(), status) == known.end()) {
      throw InputError(origin_of(node), "expect.status: " + excerpt(status) + " is not a status",
                       "use " + list_alternatives(known));
    }
    scenario_.expected_status = status;
  }

  void read_bounds(const std::string& metric, const toml::node& node) {
    Expectation expectation{metric, {}, {}, origin_of(node)};
    const auto refuse = [&](const std::string& cause) {
      throw InputError(expectation.origin, fmt::format("expect: {} {}", metric, cause),
                       "write a number in the metric's unit, or { min = 1, max = 2 }");
    };
    const auto number = [&](const toml::node& bound) {
      const double value = bound.is_integer() ? static_cast<double>(bound.as_integer()->get())
                                              : bound.value_or(std::nan(""));
      if (!std::isfinite(value)) refuse("is not given a number");
      return value;
    };
    if (const toml::table* bounds = node.as_table()) {
      for (const auto& [written, bound] : *bounds) {
        const std::string name = lowercase(written.str());
        if (name != "min" && name != "max") refuse("has the unknown bound " + excerpt(name));
        std::optional<double>& side = name == "min" ? expectation.min : expectation.max;
        if (side) refuse("has its " + name + " twice");
        side = number(bound);
      }
    } else {
      expectation.min = expectation.max = number(node);
    }
    if (!expectation.min && !expectation.max) refuse("has no bound");
    if (expectation.min && expectation.max && *expectation.min > *expectation.max) {
      refuse("has a min above its max");
    }
    auto& all = scenario_.expectations;
    const auto same = std::find_if(
        all.begin(), all.end(), [&](const Expectation& other) { return other.metric == metric; });
    if (same != all.end() && !from_command_line_) refuse("is given twice");
    (same == all.end() ? all.emplace_back() : *same) = expectation;
  }

  Scenario& scenario_;
  std::string flag_;
  bool from_command_line_;
  std::set<std::string> keys_read_;
  std::int64_t flows_ = 0;
};

toml::table parse_toml(const std::string& text, const std::string& source, bool has_lines) {
  const std::int64_t values = check_nesting(source, text, Notation::kToml);
  kBraceLimit.check(std::count(text.begin(), text.end(), '{'), {source});
  kValueLimit.check(values, {source});
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(
        {source, has_lines ? static_cast<int>(error.source().begin.line) : 0},
        "this is not valid TOML: " + std::string(error.description()),
        R"(check the syntax (a value with a unit needs straight quotes, as in "1us"))");
  }
}

}  // namespace

std::string key_of(const std::string& assignment) {
  std::string key(trim(assignment.substr(0, assignment.find('='))));
  key.erase(std::remove(key.begin(), key.end(), '"'), key.end());
  return with_plain_case(key);
}

Scenario Scenario::load(const std::string& path) {
  try {
    return parse(read_text_file(path, kMaxScenarioMebibytes), path);
  } catch (const ValueError& error) {
    throw error.at({});
  }
}

Scenario Scenario::parse(const std::string& toml, const std::string& path) {
  Scenario scenario;
  scenario.path = path;
  scenario.settings.set_home({path});
  Reader reader(scenario, "");
  const toml::table document = parse_toml(toml, path, true);
  // Check the format first, because a later format may have keys that this version does not know.
  if (const toml::node* format = document.get("format")) reader.read("format", *format);
  for (const auto& [name, node] : document) {
    if (name != "format") reader.read(std::string(name.str()), node);
  }
  std::stable_sort(scenario.expectations.begin(), scenario.expectations.end(),
                   [](const auto& a, const auto& b) { return a.origin.line < b.origin.line; });
  return scenario;
}

void Scenario::override_with(const std::vector<std::string>& assignments, const std::string& flag) {
  Reader reader(*this, flag);
  settings.begin_layer();
  for (const std::string& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError({flag}, excerpt(assignment) + " has no value",
                       "write KEY=VALUE, as in link.rate=400Gbps");
    }
    const std::string key = key_of(assignment);
    std::string value(trim(assignment.substr(equals + 1)));
    // A value is parsed as TOML only if it has quotes or braces, so a list of quantities needs no
    // quotes.
    const bool is_toml =
        value.find_first_of("{\"'") == 0 ||
        (starts_with(value, "[") && value.find_first_of("{\"'") != std::string::npos);
    if (!is_toml && key == "expect.status") value = excerpt(value);
    if (is_toml || starts_with(key, "expect.")) {
      reader.read(
          key,
          *parse_toml("value = " + value, fmt::format("{} {}", flag, key), false).get("value"));
    } else {
      reader.set(key, value, {flag});
    }
  }
}

}  // namespace weft
