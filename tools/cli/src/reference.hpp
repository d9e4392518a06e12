#pragma once

#include <string>

namespace weft {

// All three are made from the declarations. The lists throw InputError if nothing matches.
std::string list_parameters(const std::string& prefix);
std::string list_metrics(const std::string& prefix);
std::string reference_markdown();

}  // namespace weft
