#pragma once

#include <map>
#include <string>

namespace weft::test {

/// Gives a file's bytes to one or more readers, and plans a run from whatever they accept. Returns
/// a description of everything that was read. For any bytes, it may throw only InputError.
using FuzzTarget = std::string (*)(const std::string& bytes);

/// By the name of their folder in seeds/.
const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace weft::test
