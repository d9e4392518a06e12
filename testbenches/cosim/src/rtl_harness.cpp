#include "rtl_harness.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/sim/scheduler.hpp>

#include "scratch_file.hpp"

namespace weft {
namespace {

constexpr int kResetCycles = 4;

std::uint64_t read(const Pin& pin, int index, int bits) {
  return bits == 0 ? pin.get() : pin.field(index, bits);
}

std::string number_text(std::uint64_t value) {
  return value < 10 ? std::to_string(value) : fmt::format("{0} ({0:#x})", value);
}

}  // namespace

RtlHarness::RtlHarness(const Design& design, bool replaces, std::int64_t window_cycles)
    : design_(design),
      replaces_(replaces),
      instance_(design.instantiate()),
      clock_(input("clk_i")),
      reset_(input("rst_ni")) {
  if (window_cycles > 0) recorder_.emplace(design, *instance_, clock_.name(), window_cycles);
}

Pin RtlHarness::input(const std::string& name, std::uint64_t max, const std::string& what) {
  Pin pin = required(find_pin(name, Pin::kInput), name);
  require_width(pin.name(), pin.width(), max, what);
  pin.set(0);
  return pin;
}

Pin RtlHarness::output(const std::string& name) {
  return required(find_pin(name, Pin::kOutput), name);
}

std::optional<Pin> RtlHarness::optional_output(const std::string& name) {
  return design_.aliases.count(name) != 0 ? output(name) : find_pin(name, Pin::kOutput);
}

int RtlHarness::parameter(const std::string& name) {
  const std::string own = own_name(name);
  if (const auto value = design_.find_parameter(own)) return static_cast<int>(*value);
  throw ValueError(fmt::format("{} has no parameter {}", design_.module, own),
                   fmt::format("give its name under PORTS in CMake, as {}=NAME", name));
}

int RtlHarness::capacity(const std::string& name, std::int64_t needed, const std::string& what) {
  const int value = parameter(name);
  if (value >= needed) return value;
  throw ValueError(fmt::format("{} was compiled with {} = {}, and {} need {}", design_.module,
                               own_name(name), value, what, needed),
                   "change the scenario, or compile the RTL with other PARAMETERS");
}

int RtlHarness::field_bits(const Pin& pin, int fields, std::uint64_t max,
                           const std::string& what) const {
  if (fields < 1 || pin.width() % fields != 0 || pin.width() / fields > 64) {
    throw ValueError(
        fmt::format("{} of {} has {}", pin.name(), design_.module, counted(pin.width(), "bit")),
        fmt::format("it must be {} equal fields of at most 64", fields));
  }
  require_width("a field of " + pin.name(), pin.width() / fields, max, what);
  return pin.width() / fields;
}

void RtlHarness::configure(const std::string& name, std::uint64_t value, const std::string& what) {
  const auto fixed = design_.find_parameter(own_name(name));
  if (!fixed) return input(name, value, what).set(value);
  if (static_cast<std::uint64_t>(*fixed) == value) return;
  throw ValueError(fmt::format("{} was compiled with {} = {}, and {} is {}", design_.module,
                               own_name(name), *fixed, what, value),
                   "change the scenario, or compile the RTL with other PARAMETERS");
}

void RtlHarness::check_aliases() const {
  for (const auto& alias : design_.aliases) {
    if (names_asked_for_.count(alias.first) != 0) continue;
    const auto meant = nearest(alias.first, {names_asked_for_.begin(), names_asked_for_.end()});
    throw ValueError(fmt::format("the PORTS of {} map {}, which the {} block does not use",
                                 design_.name, alias.first, design_.block),
                     meant ? "did you mean " + *meant + "?" : "remove it");
  }
}

void RtlHarness::start(const Scheduler& scheduler) {
  scheduler_ = &scheduler;
  for (int cycle = 0; cycle < kResetCycles; ++cycle) tick();
  reset_.set(1);
  await_outputs();
  end_setup();
}

void RtlHarness::restart_with(const Pin& setting, std::uint64_t value) {
  setting.set(value);
  reset_.set(0);
  start(*scheduler_);
}

void RtlHarness::settle() {
  if (failure_) return;
  try {
    instance_->evaluate();
  } catch (const DesignHalted& halt) {
    fail(halt.what());
  }
}

void RtlHarness::tick() {
  settle();
  if (failure_) return;
  if (recorder_) recorder_->note_cycle();
  ++cycles_;
  clock_.set(1);
  settle();
  clock_.set(0);
}

void RtlHarness::await_outputs() {
  for (int cycle = 0; cycle < design_.latency_cycles; ++cycle) tick();
  settle();
}

std::uint64_t RtlHarness::decide(const Pin& pin, int index, int bits, std::uint64_t model) {
  if (replaces_ && !failure_) return read(pin, index, bits);
  expect(pin, index, bits, model);
  return model;
}

void RtlHarness::expect(const Pin& pin, int index, int bits, std::uint64_t value) {
  if (failure_ || read(pin, index, bits) == value) return;
  const int first = index * bits;
  const std::string range = bits == 0   ? ""
                            : bits == 1 ? fmt::format("[{}]", first)
                                        : fmt::format("[{}:{}]", first + bits - 1, first);
  // As the waveform shows them.
  const std::uint64_t flips =
      pin.is_inverted() ? ~0ULL >> (64 - (bits == 0 ? std::min(pin.width(), 64) : bits)) : 0;
  fail(fmt::format("{}{} is {} in the RTL and {} in the model", pin.name(), range,
                   number_text(read(pin, index, bits) ^ flips), number_text(value ^ flips)));
}

void RtlHarness::fail(const std::string& message) {
  if (failure_) return;
  failure_ = {cycles_, scheduler_ == nullptr ? 0 : scheduler_->now(), message, ""};
  if (!recorder_) return;
  failure_->waveform = bytes_written_by([&](const auto& path) { recorder_->write_waveform(path); });
}

std::string RtlHarness::coverage() const {
  if (!design_.has_coverage) return "";
  return bytes_written_by([&](const auto& path) { instance_->write_coverage(path); });
}

std::string RtlHarness::own_name(const std::string& name) {
  names_asked_for_.insert(name);
  const auto alias = design_.aliases.find(name);
  if (alias == design_.aliases.end()) return name;
  return alias->second.substr(alias->second.front() == '!' ? 1 : 0);
}

std::optional<Pin> RtlHarness::find_pin(const std::string& name, Pin::Direction direction) {
  const Pin* pin = instance_->find_pin(own_name(name));
  if (pin == nullptr) return std::nullopt;
  if (pin->is_input() != (direction == Pin::kInput)) {
    throw ValueError(fmt::format("{} of {} is an {}, and so cannot be {}", pin->name(),
                                 design_.module, pin->is_input() ? "input" : "output", name),
                     "correct the PORTS in CMake");
  }
  const auto alias = design_.aliases.find(name);
  return alias != design_.aliases.end() && alias->second.front() == '!' ? pin->inverted() : *pin;
}

Pin RtlHarness::required(const std::optional<Pin>& pin, const std::string& name) const {
  if (pin) return *pin;
  const auto alias = design_.aliases.find(name);
  throw ValueError(fmt::format("{} has no port {}", design_.module,
                               alias == design_.aliases.end() ? name : alias->second),
                   fmt::format("give its name under PORTS in CMake, as {}=NAME", name));
}

void RtlHarness::require_width(const std::string& name, int bits, std::uint64_t max,
                               const std::string& what) const {
  if (bits >= 64 || max >> bits == 0) return;
  throw ValueError(fmt::format("{} was compiled with {} for {}, too few for {} ({})",
                               design_.module, counted(bits, "bit"), name, what, max),
                   "change the scenario, or compile the RTL with other PARAMETERS");
}

}  // namespace weft
