// The part of Settings that takes values from files in other tools' formats.

#include <algorithm>
#include <stdexcept>

#include <weft/base/settings.hpp>

namespace weft {

void Settings::import_what_reads(const std::string& key) {
  if (Importers::has(key) || DependentImporters::has(key)) import(key);
  const bool is_for_override = first_unchecked_layer_ > 0;
  if (is_for_override || imports_.empty()) return;
  for (const std::string& other : DependentImporters::names()) {
    const std::vector<std::string>& read = DependentImporters::traits(other).reads_keys;
    if (is_given(other) && std::count(read.begin(), read.end(), key) != 0) import(other);
  }
}

void Settings::import(const std::string& key) {
  const std::string& path = given_.at(key).text;
  imports_.erase(key);
  if (declarations().at(key).is_word(path)) return;
  std::string subject;
  try {
    Import imported = Importers::has(key) ? Importers::find(key)(path)
                                          : DependentImporters::find(key)(path, *this);
    for (auto& [target, text] : imported.values) {
      const Declaration* declaration = find_declaration(subject = target);
      if (declaration == nullptr) throw std::out_of_range("an importer set the unknown " + target);
      text = declaration->normalise(text);
    }
    imports_[key] = std::move(imported);
  } catch (const ValueError& cause) {
    throw cause.at({path}, subject);
  }
}

std::optional<std::string> Settings::imported_text(const std::string& key) const {
  for (const auto& [importer, imported] : imports_) {
    const auto value = imported.values.find(key);
    if (value == imported.values.end() || broken_condition(declarations().at(importer), {}))
      continue;
    const auto general = imported.general_keys.find(key);
    if (general == imported.general_keys.end() ||
        std::none_of(general->second.begin(), general->second.end(),
                     [this](const std::string& other) { return is_given(other); }))
      return value->second;
  }
  return std::nullopt;
}

}  // namespace weft
