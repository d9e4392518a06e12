#pragma once

// Parsers for the words that InfiniBand's tools have in common. They throw ValueError.

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

int parse_port(std::string_view text);

/// Parses "0x" and hexadecimal digits, the form of GUIDs and LIDs.
std::uint64_t parse_hexadecimal(std::string_view text);

/// True for a prompt, such as "[root@a ~]# ibnetdiscover" or "sw1 (config) #", and for what a tool
/// prints when a node does not answer.
bool is_terminal_text(std::string_view line);

/// Returns a node's description with single spaces, since a terminal may change the spacing outside
/// quotes.
std::string plain_name(std::string_view text);

}  // namespace weft
