#pragma once

#include <map>

#include <weft/traffic/source.hpp>

namespace weft {

/// Returns the files of a Chakra trace, by rank. They are named PREFIX.RANK.et or
/// PREFIX.RANK.et.gz, and `path` is one of them or their prefix. Any other file whose name ends in
/// .et or .et.gz is a trace of rank 0 alone. For any other path, the result is empty.
std::map<std::int64_t, std::string> chakra_files(const std::string& path);

/// True for a traffic key that only a Chakra trace reads. `declared_key` has `*` for the table's
/// name.
bool is_chakra_key(const std::string& declared_key);

/// Makes a source that replays the trace at `path`. Throws InputError or ValueError.
std::unique_ptr<Source> make_chakra_source(const SourceContext& context, const std::string& path);

}  // namespace weft
