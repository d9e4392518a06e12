#pragma once

#include <map>
#include <string>

namespace weft::test {

/// Gives a file's bytes to some readers, and then what they accept to the planning of a run.
/// Returns an account of all that was read. Whatever the bytes, it may throw only InputError.
using FuzzTarget = std::string (*)(const std::string& bytes);

/// By the name of their folder in seeds/.
const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace weft::test
