#include <algorithm>

#include <fmt/format.h>

#include <weft/switch/crossbar.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

using Requests = std::vector<Arbiter::Request>;

const CrossbarConfig& crossbar_of(const Placement& placement) {
  if (const auto& config = placement.switch_config().crossbar) return *config;
  throw ValueError(placement.device_name() + " has a shared buffer, and so no crossbar",
                   "set switch.architecture to input_voq or input_fifo");
}

// Runs RTL as a crossbar's arbiter, and checks it against the iSLIP model.
class ArbiterTransactor final : public Transactor {
 public:
  explicit ArbiterTransactor(const Placement& placement)
      : rtl_(placement.rtl), used_ports_(placement.port_count()) {
    const LinkConfig& link = placement.plan.link;
    const auto model = crossbar_of(placement).arbiter.make({used_ports_, link, 0});
    placement.require_choice("switch.crossbar.arbiter", "islip");
    const int iterations = dynamic_cast<const Islip&>(*model).iterations();
    const Bytes frame_bytes = link.framing.largest_frame_bytes();
    ports_ = rtl_.capacity("Ports", used_ports_, "the switch's ports");
    rtl_.capacity("Lanes", link.qos.lanes, "the links' lanes");
    rtl_.capacity("Iterations", iterations, "switch.crossbar.iterations");
    rtl_.configure("iterations_i", iterations, "switch.crossbar.iterations");
    rtl_.configure("turn_bytes_i", frame_bytes, "the largest frame");
    rtl_.field_bits(request_, ports_ * ports_);
    rtl_.field_bits(grant_, ports_ * ports_);
    lane_bits_ = rtl_.field_bits(lane_, ports_, link.qos.lanes - 1, "the last lane");
    size_bits_ = rtl_.field_bits(bytes_, ports_, frame_bytes, "the largest frame");
    rtl_.allow_refusal();
  }

  void explain_stall() override {
    if (withholds_) rtl_.stall(grant_.name() + " grants none of the requests that wait");
  }

  void attach(NodeModule& device) override {
    auto& arbiter = dynamic_cast<CrossbarManager&>(dynamic_cast<Switch&>(device).traffic_manager())
                        .crossbar()
                        .arbiter();
    model_ = arbiter.release();
    arbiter.replace(std::make_unique<Proxy>(*this));
  }

 private:
  struct Proxy final : Arbiter {
    explicit Proxy(ArbiterTransactor& transactor) : owner(transactor) {}
    const Requests& match(const Requests& requests) override { return owner.match(requests); }
    Picoseconds busy_until_ps() const override { return owner.busy_until_ps_; }
    ArbiterTransactor& owner;
  };

  const Requests& match(const Requests& requests) {
    matching_.clear();
    if (is_busy()) return matching_;
    const Requests& expected = model_->match(requests);
    rtl_.catch_up();
    for (const Arbiter::Request& request : requests) {
      request_.set_field(bit_of(request), 1, 1);
      lane_.set_field(request.output, lane_bits_, request.lane);
    }
    rtl_.await_outputs();
    rtl_.await_ready();
    if (!rtl_.replaces()) compare_grants(expected);
    read_grants(requests);
    for (const Arbiter::Request& matched : matching_) {
      bytes_.set_field(matched.output, size_bits_, matched.bytes);
    }
    rtl_.request(commit_);
    request_.set(0);
    withholds_ = matching_.empty();
    if (withholds_)
      busy_until_ps_ = rtl_.now() + rtl_.duration_of(rtl_.design().latency_cycles + 1);
    return rtl_.has_failed() ? expected : matching_;
  }

  /// True while the RTL is not ready for a new matching; requests accumulate meanwhile. The RTL is
  /// asked when it will be ready only once per matching. Otherwise a design that is ready in few
  /// cycles might always be asked in one of the others.
  bool is_busy() {
    if (!rtl_.sets_pace()) return false;
    if (!has_turn_) busy_until_ps_ = rtl_.next_turn();
    return has_turn_ = rtl_.now() < busy_until_ps_;
  }

  int bit_of(const Arbiter::Request& pair) const { return pair.output * ports_ + pair.input; }

  void compare_grants(const Requests& expected) {
    auto next = expected.begin();
    for (PortId output = 0; output < used_ports_; ++output) {
      const bool is_matched = next != expected.end() && next->output == output;
      for (PortId input = 0; input < used_ports_; ++input) {
        rtl_.expect(grant_, bit_of({input, output}), 1, is_matched && next->input == input);
      }
      if (is_matched) ++next;
    }
  }

  /// Reads the RTL's grants, and fails the instance unless they are a matching of the requests.
  void read_grants(const Requests& requests) {
    for (PortId output = 0; output < used_ports_ && !rtl_.has_failed(); ++output) {
      for (PortId input = 0; input < used_ports_; ++input) {
        if (grant_.field(bit_of({input, output}), 1) == 0) continue;
        const auto request = std::find_if(requests.begin(), requests.end(), [&](const auto& one) {
          return one.input == input && one.output == output;
        });
        const bool clashes = std::any_of(matching_.begin(), matching_.end(), [&](const auto& one) {
          return one.input == input || one.output == output;
        });
        if (request == requests.end() || clashes) {
          return rtl_.fail(fmt::format(
              "{} joins input {} to output {}, {}", grant_.name(), input, output,
              clashes ? "and one of them has another grant" : "which was not requested"));
        }
        matching_.push_back(*request);
      }
    }
  }

  RtlHarness& rtl_;
  std::unique_ptr<Arbiter> model_;
  Requests matching_;
  Picoseconds busy_until_ps_ = 0;
  bool has_turn_ = false;
  bool withholds_ = false;  ///< the RTL's last matching was empty
  PortId used_ports_;
  int ports_ = 0;
  int lane_bits_ = 0;
  int size_bits_ = 0;
  Pin request_ = rtl_.input("request_i");
  Pin lane_ = rtl_.input("lane_i");
  Pin commit_ = rtl_.input("commit_i");
  Pin bytes_ = rtl_.input("bytes_i");
  Pin grant_ = rtl_.output("grant_o");
};

void slow_arbiter(SwitchConfig& config, Cycles cycles) {
  if (!config.crossbar) return;
  Cycles& latency_cycles = config.crossbar->arbiter.timing.latency_cycles;
  latency_cycles = std::max(latency_cycles, cycles);
}

const Transactors::Shipped kArbiterTransactor("arbiter", make_transactor<ArbiterTransactor>,
                                              {/*shipped_cycles=*/0, /*is_of_port=*/false,
                                               slow_arbiter});

}  // namespace
}  // namespace weft
