#pragma once

#include <string>

namespace weft {

/// True for a key that no override may set, because both ends of every link or connection must
/// agree on it.
bool is_fabric_wide(const std::string& key);

}  // namespace weft
