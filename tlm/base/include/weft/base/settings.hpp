#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <weft/base/error.hpp>
#include <weft/base/finding.hpp>
#include <weft/base/parameter.hpp>
#include <weft/base/registry.hpp>

namespace weft {

class Settings;

/// The names that stand for the `*`s of a declared key, in order.
using Names = std::vector<std::string>;

/// The values that a file in another tool's format gives some keys, and what was assumed or left
/// out.
struct Import {
  std::map<std::string, std::string> values;
  std::vector<std::string> notes;
  /// For a value that refines more general keys: those. A scenario that gives one replaces the
  /// value.
  std::map<std::string, std::vector<std::string>> general_keys{};
};

/// By the key that names such a file. They throw ValueError or InputError.
using Importers = Registry<Import(const std::string& path)>;

struct DependentImporterTraits {
  /// The file is read again whenever one of these is set, other than by an override.
  std::vector<std::string> reads_keys{};
};

/// The same, for a file whose meaning depends on other keys.
using DependentImporters =
    Registry<Import(const std::string& path, const Settings&), DependentImporterTraits>;

/// The default of a key that refines a more general one. A resolved scenario leaves such keys out.
constexpr const char* kInherit = "inherit";

/// The values of the declared keys: those given, then those imported, then those of the chosen
/// presets, then the defaults. Given values come in layers, such as a file and then the command
/// line.
class Settings {
 public:
  struct Resolved {
    std::string key;
    std::string text;
    const Declaration* declaration;
  };

  /// Gives a key a value, written as in a scenario but without quotes. Throws InputError if the key
  /// is unknown or the value is not one that it takes.
  Settings& set(const std::string& key, const std::string& text, const Origin& origin = {});

  /// Makes a named table exist though it may have no keys, as an empty [traffic.NAME] does.
  void add_table(const std::string& table, const Origin& origin);

  /// Removes a table and all that is in it.
  void erase_table(const std::string& table);

  /// Later values override the earlier ones, and may leave some of them without effect.
  void begin_layer() { ++layer_; }

  /// Where to point when a default is at fault.
  void set_home(const Origin& origin) { home_ = origin; }

  /// The value, or nothing if a word such as "auto" stands in its place.
  template <ValueKind Kind, class Type>
  std::optional<Type> find(const Parameter<Kind, Type>& parameter, const Names& names = {}) const {
    const Declaration& declaration = parameter.declaration();
    const std::string given = text(parameter, names);
    if (Kind != ValueKind::kChoice && declaration.is_word(given)) return std::nullopt;
    constexpr bool kIsQuantity = Kind == ValueKind::kSize || Kind == ValueKind::kDuration ||
                                 Kind == ValueKind::kRate || Kind == ValueKind::kFrequency;
    return std::get<std::conditional_t<kIsQuantity, std::int64_t, Type>>(declaration.parse(given));
  }

  template <ValueKind Kind, class Type>
  Type get(const Parameter<Kind, Type>& parameter, const Names& names = {}) const {
    return find(parameter, names).value();
  }

  /// Gives `value` that of a key whose default is kInherit, unless it still has that. An optional
  /// is emptied by any other word.
  template <ValueKind Kind, class Type, class Target>
  void refine(Target& value, const Parameter<Kind, Type>& parameter, const Names& names) const {
    if (text(parameter, names) == kInherit) return;
    if constexpr (std::is_same_v<Target, std::optional<Type>>) {
      value = find(parameter, names);
    } else {
      value = static_cast<Target>(get(parameter, names));
    }
  }

  /// The value as written.
  template <ValueKind Kind, class Type>
  std::string text(const Parameter<Kind, Type>& parameter, const Names& names = {}) const {
    return required_text(parameter.declaration(), names);
  }

  /// The value of a key that another file declares, as written.
  std::string text(const std::string& key) const;

  /// An error that points at where a key was given, or else at the nearest table around it.
  InputError error(const std::string& key, const ValueError& fault) const;

  template <ValueKind Kind, class Type>
  InputError error(const Parameter<Kind, Type>& parameter, const ValueError& fault,
                   const Names& names = {}) const {
    return error(fill_names(parameter.declaration().key, names), fault);
  }

  /// These settings as they hold for a device that the named [override.NAME] tables match.
  Settings with_overrides(const std::vector<std::string>& names) const;

  /// The keys that an [override.NAME] table sets, without its prefix.
  std::vector<std::string> keys_of_override(const std::string& name) const;

  /// True if a condition on a choice holds here, or for the devices of some override.
  bool holds_anywhere(const Condition& condition) const;

  bool is_given(const std::string& key) const { return given_.count(key) != 0; }

  /// True if the key is given a value that it would not have otherwise. Unlike `is_given`, this is
  /// the same for a scenario and for its resolved form.
  bool is_changed(const std::string& key) const;

  /// The names that stand for a `*` directly inside a table, sorted; numbers sort by value.
  std::vector<std::string> names_in(const std::string& table) const;

  /// Refuses a given key that can have no effect. One that a later layer made idle, as by turning
  /// its block off, is returned as a warning instead, as are the notes of imports.
  Findings check_effects() const;

  /// Every key that has an effect, with its value. A given key counts if an override may give it
  /// one.
  std::vector<Resolved> resolved() const;

  /// True if the key is not given, and an override may change its default. To give it the value
  /// that it has here would undo that.
  bool follows_override(const Resolved& entry) const;

  static std::string fill_names(const std::string& declared_key, const Names& names);

 private:
  struct Given {
    std::string text;
    Origin origin;
    int layer;
    const Declaration* declaration;
  };

  std::string text_of(const Declaration& declaration, const Names& names) const;
  std::string default_text_of(const Declaration& declaration, const Names& names) const;
  std::string required_text(const Declaration& declaration, const Names& names) const;
  void import(const std::string& key);
  void import_what_reads(const std::string& key);
  std::optional<std::string> imported_text(const std::string& key) const;
  std::optional<std::string> preset_text(const std::string& key) const;
  bool holds(const Condition& condition, const Names& names) const;
  std::optional<Condition> broken_condition(const Declaration& declaration,
                                            const Names& names) const;
  std::vector<Names> instances_of(const std::string& declared_key, const Names& names) const;
  int deciding_layer(const std::string& declared_key, const Names& names) const;
  bool may_vary(const std::string& declared_key, const Names& names) const;
  bool default_may_vary(const Declaration& declaration, const Names& names) const;
  void resolve_into(std::vector<Resolved>& all, const Declaration& declaration, Names& names) const;
  Origin origin_near(std::string key) const;

  std::map<std::string, Given> given_;
  std::map<std::string, Given> overrides_;  ///< by their whole keys
  std::map<std::string, Import> imports_;   ///< by the key that names the file
  std::set<std::string> overridden_keys_;   ///< without their tables' prefixes
  /// The keys and values of the choices that other devices have.
  std::set<std::pair<std::string, std::string>> choices_elsewhere_;
  std::map<std::string, Origin> tables_;
  Origin home_;
  int layer_ = 0;
  int first_judged_layer_ = 0;  ///< `check_effects` has seen the earlier ones, before any override
};

}  // namespace weft
