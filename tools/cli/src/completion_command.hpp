// The shell's side of completion: the scripts, and the replies that the scripts read.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <CLI/CLI.hpp>

namespace weft {

/// The first argument with which a completion script calls the program.
constexpr std::string_view kCompletionRequest = "__complete";

/// The files of tools/cli/completion, which the build embeds, by the name of their shell.
const std::map<std::string, std::string_view>& completion_scripts();

/// The script that makes `shell` complete the program at `program_path`, under that program's own
/// name. Throws InputError if the name has a character that is special to a shell.
std::string completion_script(const std::string& shell, const std::string& program_path);

/// The reply to a script, for a command line that ends at the cursor. Its first line is "words",
/// "files", "scenarios" or "folders".
///
/// For zsh and fish, the second line is `Completions::kept`, and each further line is a candidate,
/// perhaps with a tab and a description. bash replaces only the end of a word, which its script
/// passes as `bash_word`. For bash, each line after the first is a replacement for that text.
std::string completion_reply(const CLI::App& app, const std::string& line,
                             const std::optional<std::string>& bash_word);

}  // namespace weft
