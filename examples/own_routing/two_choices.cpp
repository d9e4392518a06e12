// A routing policy of your own: it looks at two random ports, and takes the less loaded.

#include <weft/switch/router.hpp>

namespace {

class TwoChoices final : public weft::RoutingPolicy {
 public:
  explicit TwoChoices(const weft::RouterContext& context)
      : loads_(context.loads), random_(context.salt, "two_choices") {}

  weft::PortId choose(const weft::RouteRequest& request) override {
    const weft::PortId first = request.candidates[random_.below(request.candidates.size())];
    const weft::PortId second = request.candidates[random_.below(request.candidates.size())];
    return loads_.level(first) <= loads_.level(second) ? first : second;
  }

 private:
  const weft::PortLoads& loads_;
  weft::Random random_;
};

std::unique_ptr<weft::RoutingPolicy> make(const weft::RouterContext& context) {
  return std::make_unique<TwoChoices>(context);
}

const weft::RoutingPolicies::ThreadSafeEntry kTwoChoices("two_choices", make);

}  // namespace
