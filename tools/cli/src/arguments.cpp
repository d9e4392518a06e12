#include "arguments.hpp"

#include <cstdio>
#include <memory>
#include <sstream>

#include <weft/base/detail/text.hpp>
#include <weft/harness/result_json.hpp>

#include "command_arguments.hpp"
#include "completion_command.hpp"
#include "examples_command.hpp"
#include "help.hpp"
#include "reference.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

/// Prints a footer exactly as it is written. From version 2.5, CLI11 would wrap it as a paragraph,
/// and so break the example commands across lines.
class VerbatimFooter final : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App* /*app*/) const override { return ""; }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    const std::string help = Formatter::make_help(app, std::move(name), mode);
    return help.substr(0, help.find_last_not_of('\n') + 1) + "\n\n" + app->get_footer() + "\n";
  }
};

void add_params(CLI::App& app, CommandLine& options) {
  struct Given {
    std::string prefix;
    bool metrics = false;
    bool markdown = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App* params = add_command(app, "params", options, [given] {
    print(given->markdown  ? reference_markdown()
          : given->metrics ? list_metrics(given->prefix)
                           : list_parameters(given->prefix));
    return kExitPassed;
  });
  CLI::Option* prefix =
      params->add_option("PREFIX", given->prefix, "List only the names that begin with this")
          ->type_name("");
  CLI::Option* metrics = params->add_flag("--metrics", given->metrics, "List the metrics instead");
  params->add_flag("--markdown", given->markdown, "Print the whole reference page")
      ->excludes(prefix, metrics);
}

void add_examples(CLI::App& app, CommandLine& options) {
  const auto name = std::make_shared<std::optional<std::string>>();
  CLI::App* examples = add_command(app, "examples", options, [&options, name] {
    return examples_command(*name, options.study.out_folder);
  });
  examples->add_option("NAME", *name, "A shipped scenario, by its name in the list")->type_name("");
  add_out(examples, options, "that scenario, or all the scenarios,");
}

void add_completion(CLI::App& app, CommandLine& options, const std::string& program_path) {
  const auto shell = std::make_shared<std::string>();
  CLI::App* completion = add_command(app, "completion", options, [shell, program_path] {
    print(completion_script(*shell, program_path));
    return kExitPassed;
  });
  std::vector<std::string> shells;
  for (const auto& [name, script] : completion_scripts()) shells.push_back(name);
  add_choice(completion, "SHELL", *shell, shells, "The shell that will read the script")
      ->required();
}

[[noreturn]] void refuse(CLI::App& app, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty()) {
    throw InputError(
        {}, error.what(),
        "`weft " + app.get_subcommands().front()->get_name() + " --help` shows the usage");
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  const std::vector<std::string> words = app.remaining();
  const auto guess = words.empty() ? std::nullopt : nearest(words.front(), names);
  if (guess)
    throw InputError({}, excerpt(words.front()) + " is no command", "did you mean " + *guess + "?");
  throw InputError({}, error.what(), "`weft --help` shows the usage");
}

}  // namespace

int dispatch(int argc, char** argv) {
  const Help help = program_help();
  CLI::App app(help.purpose, "weft");
  app.set_version_flag("--version", std::string("weft ") + version());
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<VerbatimFooter>());
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  CommandLine options;
  for (const auto add :
       {add_run, add_explain, add_inspections, add_test, add_random, add_size, add_headroom,
        add_characterize, add_compare_rtl, add_calibrate, add_zoom, add_sweep, add_compare,
        add_optimize, add_slurm_tasks, add_params, add_examples})
    add(app, options);
  add_completion(app, options, argc > 0 ? argv[0] : "weft");
  app.footer(help.footer);

  // The text of a completion request is an unfinished command line, which CLI11 must not parse.
  if (argc > 2 && argv[1] == kCompletionRequest) {
    print(completion_reply(app, argv[2],
                           argc > 3 ? std::optional<std::string>(argv[3]) : std::nullopt));
    return kExitPassed;
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return kExitPassed;
  } catch (const CLI::ParseError& error) {
    refuse(app, error);
  }
  if (options.command) return options.command();
  std::fputs(app.help().c_str(), stderr);
  return kExitBadInput;
}

}  // namespace weft
