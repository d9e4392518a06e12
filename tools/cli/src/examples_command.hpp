#pragma once

#include <optional>
#include <string>

namespace weft {

/// Lists the shipped scenarios, or prints the named one. With a folder, it copies the named one or
/// all of them there instead. Returns the exit status, or throws InputError.
int examples_command(const std::optional<std::string>& name,
                     const std::optional<std::string>& out_folder);

}  // namespace weft
