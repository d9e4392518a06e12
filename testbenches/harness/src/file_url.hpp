#pragma once

#include <string>

namespace weft {

/// An absolute path as a scenario can hold it. TOML is UTF-8 and a folder's name need not be, so a
/// path that would not be read back unchanged becomes a `file:///` URL.
std::string path_as_text(const std::string& path);

/// The path that such a URL stands for. Any other text is returned as it is.
std::string path_in_text(const std::string& text);

}  // namespace weft
