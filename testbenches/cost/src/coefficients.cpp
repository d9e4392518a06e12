#include "coefficients.hpp"

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

std::vector<std::string> keys_under(const std::string& prefix) {
  std::vector<std::string> keys;
  for (auto entry = declarations().lower_bound(prefix);
       entry != declarations().end() && starts_with(entry->first, prefix); ++entry)
    keys.push_back(entry->first);
  return keys;
}

}  // namespace

void Coefficients::warn_of_unused(const std::string& prefix, const std::string& reason,
                                  Findings& findings) {
  std::vector<std::string> idle;
  for (const std::string& key : keys_under(prefix)) {
    if (used_.insert(key).second && settings_.is_changed(key)) idle.push_back(key);
  }
  if (idle.empty()) return;
  const std::string others =
      idle.size() > 1 ? ", nor has " + list_alternatives({idle.begin() + 1, idle.end()}) : "";
  findings.push_back({"warning", idle.front(),
                      fmt::format("{} has no effect{}: {}", idle.front(), others, reason)});
}

void Coefficients::warn_of_other_rates(Findings& findings) {
  for (const std::string& key : std::set(used_)) {
    const std::string stem = key.substr(0, key.rfind('_'));
    if (key != stem + "_400g" && key != stem + "_800g") continue;
    warn_of_unused(stem + "_", "at the rate of this fabric's parts, the key is " + key, findings);
  }
}

void Coefficients::mark_used(const std::string& prefix) {
  for (const std::string& key : keys_under(prefix)) used_.insert(key);
}

}  // namespace weft
