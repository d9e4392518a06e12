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

/// The values that a file in another tool's format gives to keys, with notes on what was assumed or
/// left out.
struct Import {
  std::map<std::string, std::string> values;
  std::vector<std::string> notes;
  /// For an imported key that refines more general keys, lists those general keys. If the scenario
  /// gives any of them, the imported value is ignored.
  std::map<std::string, std::vector<std::string>> general_keys{};
};

/// Readers of other tools' files, registered under the key that names the file. A reader throws
/// ValueError or InputError.
using Importers = Registry<Import(const std::string& path)>;

/// The keys on which a dependent importer's result depends.
struct DependentImporterTraits {
  /// The file is read again whenever one of these keys is set, except by an override.
  std::vector<std::string> reads_keys{};
};

/// Like Importers, for a file whose meaning depends on other keys.
using DependentImporters =
    Registry<Import(const std::string& path, const Settings&), DependentImporterTraits>;

/// The default of a key that refines a more general one. A resolved scenario leaves such keys out.
constexpr const char* kInherit = "inherit";

/// The values of all declared keys.
///
/// A key takes the first value that exists among these: a value that was given, an imported value,
/// the value of a chosen preset, and the default. Given values come in layers, such as the scenario
/// file and then the command line.
class Settings {
 public:
  /// A key with the value that applies to it.
  struct Resolved {
    std::string key;
    std::string text;
    const Declaration* declaration;
  };

  /// Gives a key a value, written as in a scenario but without quotes. Throws InputError if the key
  /// is unknown or does not accept the value.
  Settings& set(const std::string& key, const std::string& text, const Origin& origin = {});

  /// Creates a named table even though it has no keys, as an empty [traffic.NAME] does.
  void add_table(const std::string& table, const Origin& origin);

  /// Removes a table and all that is in it.
  void erase_table(const std::string& table);

  /// Starts a new layer. Its values override those of earlier layers, and may leave some earlier
  /// values without effect.
  void begin_layer() { ++layer_; }

  /// Sets the origin that an error names when the cause is a default rather than a given value.
  void set_home(const Origin& origin) { home_ = origin; }

  /// A key's value, or nothing if the key is set to a word such as "auto".
  template <ValueKind Kind, class Type>
  std::optional<Type> find(const Parameter<Kind, Type>& parameter, const Names& names = {}) const {
    const Declaration& declaration = parameter.declaration();
    const std::string given = text(parameter, names);
    if (Kind != ValueKind::kChoice && declaration.is_word(given)) return std::nullopt;
    constexpr bool kIsQuantity = Kind == ValueKind::kSize || Kind == ValueKind::kDuration ||
                                 Kind == ValueKind::kRate || Kind == ValueKind::kFrequency;
    return std::get<std::conditional_t<kIsQuantity, std::int64_t, Type>>(declaration.parse(given));
  }

  /// A key's value. The key must not be set to a word such as "auto".
  template <ValueKind Kind, class Type>
  Type get(const Parameter<Kind, Type>& parameter, const Names& names = {}) const {
    return find(parameter, names).value();
  }

  /// Overwrites `value` with the value of a key whose default is kInherit, unless the key is still
  /// kInherit. If `value` is an optional, any other word empties it.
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

  /// Makes an InputError that points at where a key was given. If the key was not given, it points
  /// at the nearest enclosing table.
  InputError error(const std::string& key, const ValueError& cause) const;

  template <ValueKind Kind, class Type>
  InputError error(const Parameter<Kind, Type>& parameter, const ValueError& cause,
                   const Names& names = {}) const {
    return error(fill_names(parameter.declaration().key, names), cause);
  }

  /// The settings for a device that is matched by the [override.NAME] tables with these names.
  Settings with_overrides(const std::vector<std::string>& names) const;

  /// The keys that an [override.NAME] table sets, without the table's prefix.
  std::vector<std::string> keys_of_override(const std::string& name) const;

  /// True if a condition on a choice holds in these settings, or for the devices of any override.
  bool holds_anywhere(const Condition& condition) const;

  bool is_given(const std::string& key) const { return given_.count(key) != 0; }

  /// True if the key is given a value that differs from the value it would have otherwise. Unlike
  /// `is_given`, the answer is the same for a scenario and for its resolved form.
  bool is_changed(const std::string& key) const;

  /// The names directly inside a table, such as each NAME of [traffic.NAME]. They are sorted, with
  /// numbers in numerical order.
  std::vector<std::string> names_in(const std::string& table) const;

  /// Throws InputError if a given key can have no effect. If the key lost its effect only through a
  /// later layer, such as one that turns the key's block off, this returns a warning instead. The
  /// notes of imports are returned as warnings too.
  Findings check_effects() const;

  /// Every key that has an effect, with its value. A given key is also included if it may have an
  /// effect under some override.
  std::vector<Resolved> resolved() const;

  /// True if the key is not given, and an override may change its default. Writing the key's
  /// present value into a scenario would stop the override from changing it.
  bool follows_override(const Resolved& entry) const;

  /// Replaces each `*` of a declared key with the next name.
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
  std::optional<Condition> broken_blanket(const std::string& key_or_table) const;
  std::optional<Condition> broken_condition(const Declaration& declaration,
                                            const Names& names) const;
  std::vector<Names> instances_of(const std::string& declared_key, const Names& names) const;
  int deciding_layer(const std::string& declared_key, const Names& names) const;
  bool may_vary(const std::string& declared_key, const Names& names) const;
  bool default_may_vary(const Declaration& declaration, const Names& names) const;
  void resolve_into(std::vector<Resolved>& all, const Declaration& declaration, Names& names) const;
  Origin origin_near(std::string key) const;

  std::map<std::string, Given> given_;
  std::map<std::string, Given> overrides_;  ///< by full key, with the "override.NAME." prefix
  std::map<std::string, Import> imports_;   ///< by the key that names the file
  std::set<std::string> overridden_keys_;   ///< without the "override.NAME." prefix
  /// The choices that apply to other devices of the fabric, as pairs of key and value.
  std::set<std::pair<std::string, std::string>> choices_elsewhere_;
  std::map<std::string, Origin> tables_;
  Origin home_;
  int layer_ = 0;
  /// `check_effects` skips earlier layers, which were checked before any override was applied.
  int first_unchecked_layer_ = 0;
};

}  // namespace weft
