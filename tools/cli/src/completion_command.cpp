#include "completion_command.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <vector>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

#include "completions.hpp"

namespace weft {
namespace {

bool has_only_alphanumerics_and(std::string_view others, std::string_view text) {
  return std::all_of(text.begin(), text.end(), [others](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           others.find(letter) != std::string_view::npos;
  });
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

struct TypedLine {
  /// Without quotes and backslashes. The last word is the one at the cursor, and may be empty.
  std::vector<std::string> words{""};
  char open_quote = 0;
};

/// Splits a line into words as a shell does, but expands and runs nothing.
TypedLine split_typed_line(std::string_view text) {
  TypedLine line;
  bool is_in_word = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (line.open_quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      if (is_in_word) line.words.emplace_back();
      is_in_word = false;
      continue;
    }
    if (letter == '\\' && line.open_quote != '\'') {
      if (++i == text.size() || text[i] == '\n') continue;
      line.words.back() += text[i];
    } else if (letter == line.open_quote) {
      line.open_quote = 0;
    } else if (line.open_quote == 0 && (letter == '\'' || letter == '"')) {
      line.open_quote = letter;
    } else {
      line.words.back() += letter;
    }
    is_in_word = true;
  }
  return line;
}

const char* name_of(Completions::Kind kind) {
  switch (kind) {
    case Completions::Kind::kFiles:
      return "files";
    case Completions::Kind::kScenarios:
      return "scenarios";
    case Completions::Kind::kFolders:
      return "folders";
    default:
      return "words";
  }
}

}  // namespace

std::string completion_script(const std::string& shell, const std::string& program_path) {
  const std::string name = std::filesystem::path(program_path).filename();
  if (name.empty() || name.front() == '-' || !has_only_alphanumerics_and("_-.+", name)) {
    throw InputError({}, "a completion script cannot name the program " + excerpt(name),
                     "give the program a name of letters, digits, _ and -");
  }
  return replace_all(std::string(completion_scripts().at(shell)), "weft", name);
}

std::string completion_reply(const CLI::App& app, const std::string& line,
                             const std::optional<std::string>& bash_word) {
  const TypedLine typed = split_typed_line(line);
  const Completions completions = complete(app, typed.words);
  std::string reply = std::string(name_of(completions.kind)) + "\n";
  if (!bash_word) reply += completions.kept + "\n";
  const std::size_t typed_size = typed.words.back().size() - completions.kept.size();
  for (const auto& [word, description] : completions.words) {
    // A candidate may come from a scenario file, and must not bring shell syntax into the line.
    if (!has_only_alphanumerics_and("_-.+=/ ", word)) continue;
    if (bash_word) {
      const std::string rest = word.substr(typed_size);
      reply += *bash_word + (typed.open_quote != 0 ? rest : replace_all(rest, " ", "\\ "));
    } else {
      reply += word + (description.empty() ? "" : "\t" + replace_all(description, "\n", " "));
    }
    reply += "\n";
  }
  return reply;
}

}  // namespace weft
