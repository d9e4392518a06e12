#pragma once

#include <string>

namespace weft {

/// Returns an absolute path in a form that a scenario can hold. TOML must be UTF-8 and a folder's
/// name need not be, so a path that would not be read back unchanged becomes a `file:///` URL.
std::string path_as_text(const std::string& path);

/// Returns the path that a `file:///` URL stands for. Any other text is returned unchanged.
std::string path_in_text(const std::string& text);

}  // namespace weft
