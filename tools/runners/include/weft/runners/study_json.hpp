#pragma once

// Helpers for a study's JSON output. Only sources of layers that link the JSON library may include
// this header.

#include <cmath>

#include <nlohmann/json.hpp>

#include <weft/harness/result_json.hpp>

namespace weft {

using Json = nlohmann::ordered_json;

/// A whole number is written without a point.
inline Json json_number(double number) {
  return number == std::floor(number) && std::abs(number) < 9e18 ? Json(std::llround(number))
                                                                 : Json(number);
}

/// Indented, with any byte that is not UTF-8 replaced.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// The text of a study's result: the members "format" and "version", followed by `members`.
inline std::string json_document(const Json& members) {
  Json document{{"format", kFormatVersion}, {"version", version()}};
  document.update(members);
  return json_text(document);
}

}  // namespace weft
