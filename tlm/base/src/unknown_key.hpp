#pragma once

#include <string>

namespace weft {

/// The remedy in the error for an unknown key or table. It suggests what the user may have meant.
std::string remedy_for_unknown(const std::string& key);

}  // namespace weft
