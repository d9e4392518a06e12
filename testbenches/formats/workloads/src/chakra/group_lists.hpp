// The two JSON forms in which a trace's process groups come.
#pragma once

#include <string_view>

#include <weft/traffic/detail/execution_trace.hpp>

namespace weft {

/// ASTRA-sim's file: an object that gives each group's ranks. Throws InputError, or ValueError if
/// the file cannot be opened.
void read_group_file(const std::string& path, ProcessGroups& groups);

/// The input values of a metadata node. Those that name no group are passed over. Throws
/// ValueError.
void read_group_metadata(std::string_view values, ProcessGroups& groups);

}  // namespace weft
