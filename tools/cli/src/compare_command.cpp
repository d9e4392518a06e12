#include "compare_command.hpp"

#include <filesystem>

#include <weft/compare/comparison_report.hpp>
#include <weft/harness/output_file.hpp>

#include "study_text.hpp"
#include "terminal.hpp"

namespace weft {

int compare_command(const std::vector<std::string>& folders, const StudyOptions& options) {
  for (const std::string& folder : folders) {
    if (std::error_code absent;
        options.out_folder && std::filesystem::equivalent(folder, *options.out_folder, absent))
      throw InputError({"--out"}, "the report of " + folder + " would be replaced",
                       "choose another folder");
  }
  const Comparison comparison(folders);
  const auto write_files = [&] {
    if (!options.out_folder) return;
    OutputFolder folder(*options.out_folder);
    folder.add("report.html").write(comparison_page(comparison));
    folder.add("compare.json").write(comparison_json(comparison));
    folder.commit();
  };
  std::string text = text_of(conclusion_of(comparison)) + text_of(tables_of(comparison));
  if (const Texts lines = bottleneck_lines(comparison); !lines.empty())
    text += "\n" + text_of(Conclusion{"Bottlenecks", lines});
  print_after(write_files, options.json ? comparison_json(comparison) : text);
  return kExitPassed;
}

}  // namespace weft
