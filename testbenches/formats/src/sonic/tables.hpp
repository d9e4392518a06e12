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

  /// Returns the field's text, or "" if it is absent, and marks the field as used.
  std::string read(const std::string& field) const;

  /// Returns the field as a whole number. Throws ValueError if it is out of range. An absent field
  /// is 0, if the range allows that.
  std::int64_t number(const std::string& field, std::int64_t min = 0,
                      std::int64_t max = std::int64_t{1} << 40) const;

  bool is_used() const { return !read_.empty(); }
  const std::set<std::string>& read_fields() const { return read_; }
  std::vector<std::string> unread_fields() const;

 private:
  std::map<std::string, std::string> texts_;
  mutable std::set<std::string> read_;
};

/// The rows of a table, by key.
using SonicTable = std::map<std::string, SonicRow>;

/// Returns a row. If the table lacks it, throws a ValueError that calls the row a `noun`.
const SonicRow& row_of(const SonicTable& table, const std::string& key, const std::string& noun);

/// A file of SONiC's JSON: { "TABLE": { "key": { "field": "value" } } }. Keys, fields and values
/// are converted to lower case, and an older release's `[TABLE|name]` to the name alone.
class SonicFile {
 public:
  /// Throws InputError or ValueError. A table, key or field that is given twice is refused.
  explicit SonicFile(const std::string& path);

  /// Returns a table, which is empty if the file lacks it. Throws ValueError if it does not have
  /// the shape above.
  const SonicTable& table(const std::string& name);

  /// Returns sentences that name the parts of the file that were not read. `other_tables` are the
  /// tables that `other_key` reads, since both keys may name the same file.
  std::vector<std::string> name_unused(const std::string& other_key,
                                       const std::vector<std::string>& other_tables) const;

 private:
  struct Entry {
    std::string name;  ///< as the file spells it
    SonicTable rows;
    std::string misshapen_part;  ///< the first part that is not a JSON object
    bool was_asked_for = false;
  };

  std::map<std::string, Entry> tables_;  ///< by name in lower case
};

}  // namespace weft
