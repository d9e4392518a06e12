#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/regression/junit.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

/// Escapes text for XML. Control characters and bytes that are not UTF-8 are replaced, since XML
/// cannot hold them.
std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : Json::parse(json_text(text)).get<std::string>()) {
    if (std::string_view("<>&\"\n").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
  }
  return escaped;
}

}  // namespace

std::string junit_xml(const std::vector<TestOutcome>& outcomes) {
  std::string cases;
  int failures = 0;
  int errors = 0;
  for (const TestOutcome& outcome : outcomes) {
    cases += fmt::format(R"(  <testcase classname="weft" name="{}" time="{:.3f}">)",
                         xml_text(outcome.test.name()), outcome.seconds);
    if (outcome.status != kExitPassed) {
      const bool is_error = outcome.status == kExitBadInput || outcome.status == kExitInterrupted;
      ++(is_error ? errors : failures);
      cases += fmt::format(R"(<{0} message="{2}">{1}</{0}>)", is_error ? "error" : "failure",
                           xml_text(outcome.test.command()),
                           xml_text(fmt::format("{}", fmt::join(outcome.reasons, "\n"))));
    }
    if (!outcome.warnings.empty()) {
      cases += fmt::format("<system-err>{}</system-err>",
                           xml_text(fmt::format("{}", fmt::join(outcome.warnings, "\n"))));
    }
    cases += "</testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"weft\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}</testsuite>\n",
      outcomes.size(), failures, errors, cases);
}

}  // namespace weft
