#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
bool starts_with(std::string_view text, std::string_view prefix);

/// True if a rate is written as one of InfiniBand's names, such as "NDR" or "FDR10".
bool is_infiniband_rate_name(std::string_view text);

/// The text between an enclosing "[" and "]", or the whole text if it is not enclosed.
std::string_view without_brackets(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string> split_words(std::string_view text);

/// Joins words as "a, b or c".
std::string list_alternatives(const std::vector<std::string>& words);

/// The text in quotes, shortened and cleared of control characters, to be shown in a message.
std::string excerpt(std::string_view text);

/// The candidate of which the word is most likely a misspelling, or nothing if none is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

/// These parse the whole text, whatever the locale, or throw ValueError. "1e6" is accepted as an
/// integer.
std::int64_t parse_integer(std::string_view text);
double parse_real(std::string_view text);

/// Formats a number as "1,234,567".
std::string with_commas(std::int64_t count);

/// Formats a count with its noun: "1 host", "2 hosts". The default plural adds an s.
std::string counted(std::int64_t count, const std::string& noun, const std::string& plural = "");

}  // namespace weft
