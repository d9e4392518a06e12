#include "unknown_key.hpp"

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>

#include "key_pattern.hpp"

namespace weft {
namespace {

std::string last_part(const std::string& key) { return key.substr(key.rfind('.') + 1); }

}  // namespace

std::string remedy_for_unknown(const std::string& key) {
  std::vector<std::string> known;
  std::vector<std::string> inside;
  std::vector<std::string> elsewhere;
  for (const auto& entry : declarations()) {
    const std::string candidate = Settings::fill_names(entry.first, names_of(key, entry.first));
    known.push_back(candidate);
    if (starts_with(candidate, key + ".")) inside.push_back(candidate);
    if (last_part(candidate) == last_part(key)) elsewhere.push_back(candidate);
  }
  if (!inside.empty()) return "it is a table, with keys such as " + inside.front();
  auto meant = nearest(key, known);
  if (elsewhere.size() == 1 && (!meant || last_part(*meant) != last_part(key))) {
    const auto close = nearest(last_part(key), {last_part(meant.value_or(""))});
    if (!close) meant = elsewhere.front();
  }
  return meant ? "did you mean " + *meant + "?" : "`weft params` lists the keys";
}

}  // namespace weft
