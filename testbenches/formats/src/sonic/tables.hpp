#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace weft {

/// The fields under one key of a SONiC table. It remembers which of them were read.
class SonicRow {
 public:
  void set(const std::string& field, std::string text) { texts_[field] = std::move(text); }
  bool has(const std::string& field) const { return texts_.count(field) != 0; }

  /// The field's text, or "" if it is absent. The field then counts as used.
  std::string read(const std::string& field) const;

  /// Throws ValueError unless the field is a whole number in the range. It may be absent if 0 is.
  std::int64_t number(const std::string& field, std::int64_t least = 0,
                      std::int64_t most = std::int64_t{1} << 40) const;

  bool is_used() const { return !read_.empty(); }
  const std::set<std::string>& read_fields() const { return read_; }
  std::vector<std::string> unread_fields() const;

 private:
  std::map<std::string, std::string> texts_;
  mutable std::set<std::string> read_;
};

/// By key.
using SonicTable = std::map<std::string, SonicRow>;

/// Throws ValueError, which calls the row a `noun`, if the table lacks it.
const SonicRow& row_of(const SonicTable& table, const std::string& key, const std::string& noun);

/// SONiC's JSON: { "TABLE": { "key": { "field": "value" } } }. Keys, fields and values are given in
/// lower case, and an older release's `[TABLE|name]` as the name alone.
class SonicFile {
 public:
  /// Throws InputError or ValueError. A table, key or field that is given twice is refused.
  explicit SonicFile(const std::string& path);

  /// Empty if it is absent. Throws ValueError if it does not have a table's shape.
  const SonicTable& table(const std::string& name);

  /// Sentences that name what nothing has read. `other_tables` are those that `other_key` reads,
  /// which may be given the same file.
  std::vector<std::string> name_unused(const std::string& other_key,
                                       const std::vector<std::string>& other_tables) const;

 private:
  struct Entry {
    std::string name;  ///< as the file spells it
    SonicTable rows;
    std::string misshapen_part;  ///< the first that is not a JSON object
    bool was_asked_for = false;
  };

  std::map<std::string, Entry> tables_;  ///< by name in lower case
};

}  // namespace weft
