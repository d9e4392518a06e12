#include "compare_command.hpp"

#include <filesystem>

#include <weft/compare/comparison_report.hpp>
#include <weft/harness/output_file.hpp>

#include "study_text.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

/// Throws InputError if the folder holds any results other than an earlier comparison's.
void refuse_other_results(const std::filesystem::path& folder) {
  std::error_code absent;
  const auto has = [&](const char* name) { return std::filesystem::exists(folder / name, absent); };
  if (has("summary.json") || has("results.csv") || has("points") ||
      (has("report.html") && !has("compare.json"))) {
    throw InputError({"--out"},
                     folder.string() + " holds other results, whose report would be replaced",
                     "choose another folder");
  }
}

}  // namespace

int compare_command(const std::vector<std::string>& folders, const StudyOptions& options) {
  if (options.out_folder) refuse_other_results(*options.out_folder);
  const Comparison comparison(folders);
  const auto write_files = [&] {
    if (!options.out_folder) return;
    OutputFolder folder(*options.out_folder);
    folder.add("report.html").write(comparison_page(comparison));
    folder.add("compare.json").write(comparison_json(comparison));
    folder.commit();
  };
  std::string text = text_of(conclusion_of(comparison)) + text_of(tables_of(comparison));
  if (const Texts lines = bottleneck_lines(comparison); !lines.empty() && comparison.is_pair())
    text += "\n" + text_of(Conclusion{"Bottlenecks", lines});
  print_after(write_files, options.json ? comparison_json(comparison) : text);
  return kExitPassed;
}

}  // namespace weft
