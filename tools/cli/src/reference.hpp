#pragma once

#include <string>

namespace weft {

// The text of `weft params`, made from the declarations of the keys and metrics. The two lists
// throw InputError if no name begins with the prefix.
std::string list_parameters(const std::string& prefix);
std::string list_metrics(const std::string& prefix);
std::string reference_markdown();

}  // namespace weft
