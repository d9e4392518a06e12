#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// The kind of value that a key holds, which decides the units that it accepts.
enum class ValueKind : std::uint8_t {
  kSize,
  kDuration,
  kRate,
  kFrequency,
  kLength,
  kInteger,
  kReal,
  kFlag,
  kChoice,
  kText,
  kPath,
  kIntegerList,
  kSizeList,  ///< a single size is accepted too
};

/// A parsed value, in base units: bytes, picoseconds, bits per second, hertz or metres.
using Value = std::variant<std::int64_t, double, bool, std::string, std::vector<std::int64_t>>;

/// A test of another key's value. It holds when that key has one of `values` or, if `negated`, has
/// none of them.
///
/// The tested key may be in a named table, such as [traffic.NAME], while the key with the condition
/// is not. The condition then holds if it holds in any one of the named tables.
struct Condition {
  std::string key;
  std::vector<std::string> values;
  bool negated = false;
  /// Used instead of `values` if the list is complete only after static initialisation, such as the
  /// names in a registry.
  std::function<std::vector<std::string>()> values_from{};
  /// The condition also holds if one of these holds anywhere in the fabric, even if only through an
  /// override.
  std::vector<Condition> or_anywhere{};
  /// Explains why a key is refused when the condition is false. It may be empty if that is obvious.
  std::string reason{};

  /// A copy of this condition with a reason.
  Condition because(std::string why) const;

  std::vector<std::string> all_values() const { return values_from ? values_from() : values; }

  /// The condition in words, such as "switch.architecture is input_voq or input_fifo".
  std::string text() const;
};

/// Everything that is known about a key. Parsing, validation, the resolved scenario and the
/// manual's reference all use it. Values are written as a user would write them. A `*` in a key
/// stands for a name that the user chooses.
struct Declaration {
  std::string key;
  std::string default_text;  ///< empty if the key must be given
  std::string description;
  ValueKind kind = ValueKind::kText;
  std::string min_text{};
  std::string max_text{};
  /// Returns the choices of a choice key. For any other key, returns the words (such as "auto")
  /// that are accepted instead of a value.
  std::function<std::vector<std::string>()> words = [] { return std::vector<std::string>(); };
  std::vector<Condition> conditions{};
  std::vector<std::pair<Condition, std::string>> other_defaults{};
  std::string rival_key{};

  /// Sets the accepted range, with both ends included.
  Declaration& between(std::string min, std::string max);
  /// Also accepts a word, such as "auto", instead of a value.
  Declaration& or_word(const std::string& word) { return one_of({word}); }
  Declaration& one_of(const std::vector<std::string>& choices);
  /// Like `one_of`, for a list that is complete only after static initialisation, such as the names
  /// in a registry.
  Declaration& one_from(std::function<std::vector<std::string>()> choices);
  /// Adds a condition. The key has an effect, and is accepted, only while all its conditions hold.
  Declaration& when(std::string other_key, std::vector<std::string> values);
  Declaration& when(Condition condition);
  Declaration& unless(std::string other_key, std::vector<std::string> values);
  /// Gives the key a different default, `text`, while a condition holds.
  Declaration& default_when(std::string other_key, std::string value, std::string text);
  Declaration& default_when(Condition condition, std::string text);
  /// Declares that this key and another are two ways to set the same thing. Setting this key
  /// discards a value that an earlier layer of settings gave the other key.
  Declaration& rival(std::string other_key);

  bool is_word(const std::string& text) const;
  /// True if the key's table is an entry in a list of tables. The key's second `*` is then the
  /// entry's index.
  bool is_in_list() const { return key.back() != '*' && key.find('*') != key.rfind('*'); }

  /// Checks a user's text and returns it in the form that conditions compare. Throws ValueError.
  std::string normalise(const std::string& text) const;

  /// Parses normalised text. The text must be a value, not a word such as "auto".
  Value parse(const std::string& text) const;

  /// What the key accepts, such as "size, 1B to 64GiB, or auto".
  std::string accepted_text() const;

  /// The conditions of the tables that hold the key, followed by the key's own.
  std::vector<Condition> all_conditions() const;
  /// The key's own conditional defaults, followed by those from any DefaultRule. The first whose
  /// condition holds is used.
  std::vector<std::pair<Condition, std::string>> all_other_defaults() const;
};

/// Starts a key's declaration. Assign the result to a Parameter to register the key.
inline Declaration declare(std::string key, std::string default_text, std::string description) {
  return {std::move(key), std::move(default_text), std::move(description)};
}

/// Every declared key.
const std::map<std::string, Declaration>& declarations();

/// The declaration that a user's key matches, or null.
const Declaration* find_declaration(const std::string& key);

/// Registers a key. Throws std::logic_error if the key is already declared.
const Declaration& add_declaration(Declaration declaration, ValueKind kind);

/// A typed handle to a declared key. Define it as a constant beside the block that reads it:
///
///     const SizeParameter kCell = declare("switch.buffer.cell", "256B", "...").between(...);
template <ValueKind Kind, class Type>
class Parameter {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): lets a declaration read as an assignment
  Parameter(const Declaration& declaration) : declaration_(&add_declaration(declaration, Kind)) {}

  const Declaration& declaration() const { return *declaration_; }

 private:
  const Declaration* declaration_;
};

using SizeParameter = Parameter<ValueKind::kSize, Bytes>;
using DurationParameter = Parameter<ValueKind::kDuration, Picoseconds>;
using RateParameter = Parameter<ValueKind::kRate, BitsPerSecond>;
using FrequencyParameter = Parameter<ValueKind::kFrequency, Hertz>;
using LengthParameter = Parameter<ValueKind::kLength, double>;
using IntegerParameter = Parameter<ValueKind::kInteger, std::int64_t>;
using RealParameter = Parameter<ValueKind::kReal, double>;
using FlagParameter = Parameter<ValueKind::kFlag, bool>;
using ChoiceParameter = Parameter<ValueKind::kChoice, std::string>;
using TextParameter = Parameter<ValueKind::kText, std::string>;
using PathParameter = Parameter<ValueKind::kPath, std::string>;
using SizeListParameter = Parameter<ValueKind::kSizeList, std::vector<std::int64_t>>;
using IntegerListParameter = Parameter<ValueKind::kIntegerList, std::vector<std::int64_t>>;

/// Puts a condition on every key of a table, except the exempt keys. Define it as a constant.
struct TableCondition {
  TableCondition(const std::string& table, const Condition& condition,
                 const std::vector<std::string>& exempt_keys = {});
};

/// Gives a conditional default to a key that a lower layer of the code declares, when that layer
/// cannot know the condition. Define it as a constant.
///
/// A key's rules are tried in the order of their files' names, and within a file in the order in
/// which they are written. So the order does not depend on the compiler or the linker.
struct DefaultRule {
  DefaultRule(const std::string& key, const Condition& condition, const std::string& text,
              const char* file = __builtin_FILE());
};

/// Makes a key ignore presets while a condition holds. Define it as a constant.
struct PresetExemption {
  PresetExemption(const std::string& key, const Condition& condition);

  /// The conditions under which a key ignores presets.
  static std::vector<Condition> of(const std::string& key);
};

}  // namespace weft
