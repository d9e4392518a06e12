#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// Declares traffic.*.NAME, for the pattern `llm`.
inline Declaration llm_key(const std::string& name, const std::string& default_text,
                           const std::string& description) {
  return declare("traffic.*." + name, default_text, description).when("traffic.*.pattern", {"llm"});
}

/// Throws an InputError that points at a key of the context's table.
template <ValueKind Kind, class Type>
[[noreturn]] void refuse_key(const SourceContext& context, const Parameter<Kind, Type>& key,
                             const std::string& cause, const std::string& remedy) {
  throw context.settings.error(key, {cause, remedy}, context.names);
}

}  // namespace weft
