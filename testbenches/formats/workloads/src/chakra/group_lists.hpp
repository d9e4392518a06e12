// Reads a trace's process groups, which come in two JSON forms.
#pragma once

#include <string_view>

#include <weft/traffic/detail/execution_trace.hpp>

namespace weft {

/// Reads ASTRA-sim's file, which is an object that gives each group's ranks. Throws InputError, or
/// ValueError if the file cannot be opened.
void read_group_file(const std::string& path, ProcessGroups& groups);

/// Reads the input values of a metadata node. Values that name no group are ignored. Throws
/// ValueError.
void read_group_metadata(std::string_view values, ProcessGroups& groups);

}  // namespace weft
