#include "completions.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include <weft/base/detail/text.hpp>
#include <weft/base/metrics.hpp>
#include <weft/fabric/detail/fabric_wide_keys.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/runners/scenario_keys.hpp>

#include "examples_command.hpp"

namespace weft {
namespace {

/// Keys or metrics with their descriptions. A `*` in a name stands for the name of a table.
using NamePatterns = std::map<std::string, std::string>;

std::string first_sentence(const std::string& text) {
  std::string sentence = text.substr(0, text.find(". "));
  if (!sentence.empty() && sentence.back() == '.') sentence.pop_back();
  return sentence;
}

/// The keys that a scenario can set, including those of an [override.NAME] table.
NamePatterns settable_keys() {
  NamePatterns keys;
  for (const auto& [key, declaration] : declarations()) {
    keys[key] = declaration.description;
    if (!is_fabric_wide(key)) keys["override.*." + key] = declaration.description;
  }
  return keys;
}

/// The metrics that a result can have, for the whole run and for each traffic source.
NamePatterns result_metrics() {
  NamePatterns metrics;
  for (const auto& [name, metric] : Metric::all()) {
    if (metric.scope() != Metric::Scope::kSources) metrics[name] = metric.description();
    if (metric.scope() != Metric::Scope::kRun) metrics["traffic.*." + name] = metric.description();
  }
  return metrics;
}

/// The keys or the metrics, under the names by which `weft params` lists them.
NamePatterns listed_names(bool wants_metrics) {
  NamePatterns names;
  if (wants_metrics) {
    for (const auto& [name, metric] : Metric::all()) names[name] = metric.description();
  } else {
    for (const auto& [key, declaration] : declarations())
      names[Settings::fill_names(key, {"NAME", "N"})] = declaration.description;
  }
  return names;
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }
bool takes_many_values(const CLI::Option& option) { return option.get_expected_max() > 1; }
bool is_redirection(const std::string& word) {
  return !word.empty() && (word.back() == '>' || word.back() == '<');
}

/// Reads the words before the cursor, and then completes the word at the cursor. CLI11's parser
/// cannot do the reading, because it refuses a line that is unfinished.
class Completer {
 public:
  explicit Completer(const CLI::App& app) : command_(&app) {}

  void read(const std::string& word) {
    if (is_after_redirection_ || is_redirection(word)) {
      is_after_redirection_ = is_redirection(word);
    } else if (needs_value_ || (open_option_ != nullptr && !is_option(word))) {
      add_value(*open_option_, word);
    } else if (is_option(word)) {
      read_option(word);
    } else if (const CLI::Option* positional = next_positional()) {
      values_[positional].push_back(word);
    } else {
      for (const CLI::App* command : command_->get_subcommands({})) {
        if (command->get_name() == word) command_ = command;
      }
    }
  }

  Completions finish(const std::string& word) {
    typed_ = word;
    if (is_after_redirection_) {
      result_.kind = Completions::Kind::kFiles;
    } else if (needs_value_ || (open_option_ != nullptr && !is_option(word))) {
      offer_value(*open_option_);
    } else if (is_option(word) && word.find('=') != std::string::npos) {
      const CLI::Option* option = option_in(word);
      keep_through(word.find('='));
      if (option != nullptr && takes_value(*option)) offer_value(*option);
    } else if (!is_option(word) && next_positional() != nullptr) {
      offer_value(*next_positional());
    } else if (!is_option(word) && command_->get_parent() == nullptr) {
      offer_commands();
    } else {
      offer_options();
    }
    return result_;
  }

 private:
  bool is_option(const std::string& word) const {
    return !have_options_ended_ && starts_with(word, "-");
  }

  const CLI::Option* option_in(const std::string& word) const {
    return command_->get_option_no_throw(word.substr(0, word.find('=')));
  }

  void read_option(const std::string& word) {
    open_option_ = nullptr;
    have_options_ended_ = word == "--";
    const CLI::Option* option = have_options_ended_ ? nullptr : option_in(word);
    if (option == nullptr) return;
    values_.try_emplace(option);
    if (const auto equals = word.find('='); equals != std::string::npos) {
      add_value(*option, word.substr(equals + 1));
    } else if (takes_value(*option)) {
      open_option_ = option;
      needs_value_ = true;
    }
  }

  void add_value(const CLI::Option& option, const std::string& value) {
    values_[&option].push_back(value);
    needs_value_ = false;
    open_option_ = option.get_allow_extra_args() ? &option : nullptr;
  }

  const CLI::Option* next_positional() const {
    for (const CLI::Option* option : command_->get_options()) {
      if (option->get_positional() && (values_.count(option) == 0 || takes_many_values(*option)))
        return option;
    }
    return nullptr;
  }

  bool was_given(const std::string& option) const {
    return values_.count(command_->get_option_no_throw(option)) != 0;
  }

  std::vector<std::string> values_of(const std::string& option) const {
    return was_given(option) ? values_.at(command_->get_option(option)) : Names();
  }

  /// Moves the typed text up to and including `position` into the part that is kept.
  void keep_through(std::size_t position) {
    if (position == std::string::npos) return;
    result_.kept += typed_.substr(0, position + 1);
    typed_.erase(0, position + 1);
  }

  void offer(const std::string& word, const std::string& description = "") {
    if (starts_with(word, typed_)) result_.words[word] = first_sentence(description);
  }

  void offer_commands() {
    for (const CLI::App* command : command_->get_subcommands({})) {
      if (!command->get_group().empty()) offer(command->get_name(), command->get_description());
    }
  }

  /// Leaves out the options that the command would refuse after those already given.
  void offer_options() {
    const auto is_given = [this](const CLI::Option* option) { return values_.count(option) != 0; };
    for (const CLI::Option* option : command_->get_options()) {
      const std::set<CLI::Option*> excluded = option->get_excludes();
      if (std::any_of(excluded.begin(), excluded.end(), is_given)) continue;
      if (is_given(option) && !takes_many_values(*option)) continue;
      for (const std::string& name : option->get_lnames())
        offer("--" + name, option->get_description());
    }
  }

  void offer_value(const CLI::Option& option) {
    const std::string form =
        option.get_type_name().empty() ? option.get_name() : option.get_type_name();
    if (form == "SCENARIO" || form == "PATH") {
      result_.kind = Completions::Kind::kScenarios;
    } else if (form == "FILE" || form == "LOG") {
      result_.kind = Completions::Kind::kFiles;
    } else if (form == "DIR") {
      result_.kind = Completions::Kind::kFolders;
    } else if (form == "KEY") {
      offer_names(settable_keys());
    } else if (starts_with(form, "KEY=")) {
      offer_assignment(form.find(',') != std::string::npos);
    } else if (form == "METRIC") {
      offer_names(result_metrics());
    } else if (form == "PREFIX") {
      offer_names(listed_names(was_given("--metrics")));
    } else if (form == "NAME" && option.get_positional()) {
      for (const std::string& name : shipped_scenario_names())
        offer(name, std::string(shipped_scenario_description(name)));
    } else if (form == "TRAFFIC") {
      for (const std::string& name : tables_in("traffic")) offer(name);
    } else {
      for (const std::string& choice : split(form, '|')) {
        if (choice == lowercase(choice)) offer(choice);  // upper case marks a placeholder
      }
    }
  }

  /// Completes "KEY=VALUE", or "KEY=V1,V2,..." if `is_list`.
  void offer_assignment(bool is_list) {
    const auto equals = typed_.find('=');
    if (equals == std::string::npos) {
      offer_names(settable_keys(), "=");
      return;
    }
    const Declaration* declaration = declaration_of(typed_.substr(0, equals));
    if (declaration == nullptr) return;
    keep_through(equals);
    if (is_list) keep_through(typed_.rfind(','));
    if (declaration->kind == ValueKind::kPath) {
      result_.kind = Completions::Kind::kFiles;
      return;
    }
    for (const std::string& word : declaration->words()) offer(word);
    if (declaration->kind == ValueKind::kFlag) {
      offer("true");
      offer("false");
    }
  }

  /// Completes a dotted name up to its next dot, since there are hundreds of whole names. `ending`
  /// follows a name that is complete.
  void offer_names(const NamePatterns& patterns, const std::string& ending = "") {
    const std::vector<std::string> typed_parts = split(typed_, '.');
    const std::size_t last = typed_parts.size() - 1;
    const std::string stem = typed_.substr(0, typed_.size() - typed_parts.back().size());
    const auto matches = [](const std::string& typed, const std::string& part) {
      return part == "*" || part == typed;
    };
    for (const auto& [pattern, description] : patterns) {
      const std::vector<std::string> parts = split(pattern, '.');
      if (parts.size() <= last ||
          !std::equal(typed_parts.begin(), typed_parts.end() - 1, parts.begin(), matches))
        continue;
      const bool is_whole = parts.size() == last + 1;
      const Names names =
          parts[last] == "*" ? tables_in(stem.substr(0, stem.size() - 1)) : Names{parts[last]};
      for (const std::string& name : names)
        offer(stem + name + (is_whole ? ending : "."), is_whole ? description : "");
    }
  }

  /// The names of the tables directly inside `table`, in the scenario and the --set options so far.
  Names tables_in(const std::string& table) {
    if (!scenario_) scenario_ = scenario_so_far();
    return scenario_->settings.names_in(table);
  }

  Scenario scenario_so_far() const {
    Scenario scenario;
    try {
      for (std::string path : values_of("SCENARIO")) {
        const char* home = std::getenv("HOME");
        if (starts_with(path, "~/") && home != nullptr) path.replace(0, 1, home);
        std::error_code error;
        // Reading a pipe or a terminal would block the user's shell.
        if (std::filesystem::is_regular_file(path, error)) scenario = Scenario::load(path);
      }
      scenario.override_with(values_of("--set"));
    } catch (const InputError&) {
      return scenario;  // running the command will report the error
    }
    return scenario;
  }

  const CLI::App* command_;
  /// The options and positional arguments that were given, with their values.
  std::map<const CLI::Option*, std::vector<std::string>> values_;
  const CLI::Option* open_option_ = nullptr;  ///< the option that may take the next word
  bool needs_value_ = false;                  ///< `open_option_` must take the next word
  bool have_options_ended_ = false;           ///< by "--"
  bool is_after_redirection_ = false;
  std::optional<Scenario> scenario_;  ///< loaded when first needed
  std::string typed_;                 ///< the word at the cursor, without `result_.kept`
  Completions result_;
};

}  // namespace

Completions complete(const CLI::App& app, const std::vector<std::string>& words) {
  Completer completer(app);
  for (std::size_t i = 1; i + 1 < words.size(); ++i) completer.read(words[i]);
  return completer.finish(words.back());
}

}  // namespace weft
