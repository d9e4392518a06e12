#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/result.hpp>

namespace weft {
namespace {

std::string format_number(double number) {
  if (std::abs(number) < 1000 || std::abs(number) > 1e15) return fmt::format("{:.7g}", number);
  const std::int64_t thousandths = std::llround(number * 1000);
  const std::string fraction = fmt::format("{}", ratio(std::abs(thousandths % 1000), 1000));
  return with_commas(thousandths / 1000) + fraction.substr(1);
}

std::string describe_bounds(const Expectation& expectation) {
  const auto& [metric, min, max, origin] = expectation;
  if (!max) return "at least " + format_number(*min);
  if (!min) return "at most " + format_number(*max);
  return min == max ? format_number(*min) : format_number(*min) + " to " + format_number(*max);
}

}  // namespace

const char* name_of(Status status) {
  switch (status) {
    case Status::kCompleted:
      return "completed";
    case Status::kStopped:
      return "stopped";
    case Status::kStalled:
      return "stalled";
    default:
      return "interrupted";
  }
}

std::string describe(const Verdict& verdict) {
  return fmt::format("{}, expected {}",
                     verdict.value ? format_number(*verdict.value) : "not measured",
                     describe_bounds(verdict.expectation));
}

std::vector<std::string> Result::failures() const {
  std::vector<std::string> reasons;
  if (expected_status ? *expected_status != name_of(status) : status == Status::kStalled) {
    reasons.push_back(fmt::format("the run {}", name_of(status)) +
                      (expected_status ? ", expected " + *expected_status : ""));
  }
  bool expects_failed_flows = false;
  for (const Verdict& verdict : verdicts) {
    const std::string& metric = verdict.expectation.metric;
    if (!verdict.passed()) reasons.push_back(metric + " is " + describe(verdict));
    expects_failed_flows = expects_failed_flows || metric.find("flows.failed") != std::string::npos;
  }
  const auto failed_flows = static_cast<std::int64_t>(metrics.find("flows.failed").value_or(0));
  if (failed_flows > 0 && !expects_failed_flows) {
    reasons.push_back(counted(failed_flows, "flow") + " ran out of retries");
  }
  for (const Finding& finding : findings) {
    if (finding.kind == "violation") reasons.push_back(finding.message);
  }
  return reasons;
}

ExitStatus Result::exit_status() const {
  if (status == Status::kInterrupted) return kExitInterrupted;
  if (status == Status::kStalled && expected_status != name_of(status)) return kExitStalled;
  return failures().empty() ? kExitPassed : kExitFailed;
}

}  // namespace weft
