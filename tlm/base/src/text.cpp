#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

namespace weft {
namespace {

bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

template <class Number>
std::optional<Number> read_whole(std::string_view text) {
  if (starts_with(text, "+") && !starts_with(text, "+-")) text.remove_prefix(1);
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_brackets(std::string_view text) {
  return starts_with(text, "[") && text.back() == ']' ? text.substr(1, text.size() - 2) : text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool is_infiniband_rate_name(std::string_view text) { return lowercase(text).find("dr") == 1; }

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  for (auto first = text.begin(); first != text.end();) {
    const auto last = std::find_if(first, text.end(), is_space);
    if (last != first) words.emplace_back(first, last);
    first = std::find_if_not(last, text.end(), is_space);
  }
  return words;
}

std::string list_alternatives(const std::vector<std::string>& words) {
  std::string list;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) list += i + 1 == words.size() ? " or " : ", ";
    list += words[i];
  }
  return list;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::size_t length = std::min(text.size(), kLongest);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // in UTF-8
  std::string shown(text.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return '"' + shown + (text.size() > kLongest ? "...\"" : "\"");
}

std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates) {
  const std::string lower = lowercase(word);
  std::optional<std::string> best;
  std::size_t best_distance = std::max<std::size_t>(1, (word.size() + 1) / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (word.size() >= candidate.size() + best_distance) continue;
    const std::size_t distance = edit_distance(lower, lowercase(candidate));
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

std::int64_t parse_integer(std::string_view text) {
  if (const auto whole = read_whole<std::int64_t>(text)) return *whole;
  const double real = parse_real(text);
  constexpr double kLargestExact = 9007199254740992.0;
  if (std::abs(real) > kLargestExact) {
    throw ValueError(excerpt(text) + " is too large", "use a smaller number");
  }
  if (real != std::floor(real)) {
    throw ValueError(excerpt(text) + " is not a whole number", "remove the fraction");
  }
  return static_cast<std::int64_t>(real);
}

double parse_real(std::string_view text) {
  const auto real = read_whole<double>(text);
  if (real && std::isfinite(*real)) return *real;
  const bool has_comma = text.find(',') != std::string_view::npos;
  throw ValueError(excerpt(text) + " is not a number",
                   has_comma ? "a comma could mark decimals or thousands, so write 1234.5"
                             : "write it in digits, such as 12 or 0.5");
}

std::string with_commas(std::int64_t count) {
  std::string digits = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::int64_t count, const std::string& noun, const std::string& plural) {
  if (count == 1) return "1 " + noun;
  return with_commas(count) + " " + (plural.empty() ? noun + "s" : plural);
}

}  // namespace weft
