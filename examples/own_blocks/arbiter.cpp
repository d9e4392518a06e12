// A crossbar arbiter of your own. It has fixed priority: the input with the lowest number always
// wins. A key sets its latency.

#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/switch/arbiter.hpp>

namespace {

const weft::IntegerParameter kCycles =
    weft::declare("switch.crossbar.match_cycles", "2", "Cycles from the requests to their grants.")
        .between("0", "1000")
        .when("switch.crossbar.arbiter", {"fixed_priority"});

const weft::Counter kDenials(
    "arbiter.denials",
    "Requests that lost to a lower input, or to their own input's other request.");

class FixedPriority final : public weft::Arbiter {
 public:
  const std::vector<Request>& match(const std::vector<Request>& requests) override {
    grants_.clear();
    for (const Request& request : requests) {
      const auto clashes = [&](const Request& grant) {
        return grant.input == request.input || grant.output == request.output;
      };
      if (std::none_of(grants_.begin(), grants_.end(), clashes)) {
        grants_.push_back(request);
      } else {
        ++denials_;
      }
    }
    return grants_;
  }

  void report(const weft::BlockReport& report) const override { report.add(kDenials, denials_); }

 private:
  std::vector<Request> grants_;
  std::int64_t denials_ = 0;
};

const weft::Arbiters::Entry kFixedPriority("fixed_priority", [](const weft::Settings& settings) {
  const auto make = [](const weft::ArbiterContext&) { return std::make_unique<FixedPriority>(); };
  return weft::ArbiterScheme{make, {/*latency_cycles=*/settings.get(kCycles)}};
});

}  // namespace
