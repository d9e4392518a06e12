#pragma once

#include <map>

#include <weft/traffic/source.hpp>

namespace weft {

/// The files PREFIX.RANK.et and PREFIX.RANK.et.gz, by rank, if the path is one of them or their
/// prefix. Any other file whose name ends in .et or .et.gz is rank 0 alone. Otherwise it is empty.
std::map<std::int64_t, std::string> chakra_files(const std::string& path);

/// The keys of a traffic table that only a Chakra trace reads, as they are declared.
bool is_chakra_key(const std::string& declared_key);

/// Replays the trace that the path names. Throws InputError or ValueError.
std::unique_ptr<Source> make_chakra_source(const SourceContext& context, const std::string& path);

}  // namespace weft
