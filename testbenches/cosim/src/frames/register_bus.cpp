#include "register_bus.hpp"

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

void require_room(const Pin& pin, std::uint64_t number, const char* what) {
  if (pin.width() >= 64 || number >> pin.width() == 0) return;
  throw ValueError(fmt::format("the {} {:#x} does not fit the {} of {}", what, number,
                               counted(pin.width(), "bit"), pin.name()),
                   "give a smaller one");
}

void require_whole_word(std::uint64_t address, const Pin& data) {
  if (address % (data.width() / 8) == 0) return;
  throw ValueError(fmt::format("the address {:#x} is inside a word", address),
                   fmt::format("give a multiple of {}: addresses count bytes", data.width() / 8));
}

}  // namespace

RegisterBus::RegisterBus(RtlInstance& rtl, PortNames& names, std::int64_t patience_cycles)
    : rtl_(rtl), patience_cycles_(patience_cycles) {
  const std::string prefix = names.prefix_of_input("awvalid").value_or("s_axil_");
  const auto optional = [&](const std::string& signal, Pin::Direction direction) {
    std::optional<Pin> pin = names.bind(prefix + signal, direction);
    if (pin && pin->is_input()) inputs_.emplace_back(*pin, 0, 1);
    return pin;
  };
  const auto required = [&](const std::string& signal, Pin::Direction direction) {
    if (const std::optional<Pin> pin = optional(signal, direction)) return *pin;
    throw ValueError(
        fmt::format("{} has no port {}{}, and registers need AXI4-Lite", rtl.design().module,
                    prefix, signal),
        fmt::format("add it, or give its name under PORTS in CMake, as {}{}=NAME", prefix, signal));
  };
  const auto request = [&](const std::string& channel, const char* payload) {
    return Channel{required(channel + "valid", Pin::kInput),
                   required(channel + "ready", Pin::kOutput),
                   required(channel + payload, Pin::kInput)};
  };
  write_address_ = request("aw", "addr");
  write_data_ = request("w", "data");
  write_response_ = Channel{required("bvalid", Pin::kOutput), required("bready", Pin::kInput),
                            optional("bresp", Pin::kOutput)};
  strobes_ = optional("wstrb", Pin::kInput);
  if (const Pin& data = *write_data_->payload; data.width() != 32 && data.width() != 64) {
    throw ValueError(fmt::format("{} has {}", data.name(), counted(data.width(), "bit")),
                     "AXI4-Lite has 32 or 64");
  }
  if (names.prefix_of_input(prefix + "arvalid")) {
    read_address_ = request("ar", "addr");
    read_data_ = Channel{required("rvalid", Pin::kOutput), required("rready", Pin::kInput),
                         required("rdata", Pin::kOutput)};
    read_response_ = optional("rresp", Pin::kOutput);
  }
  clock_ = names.clock_of(prefix, Pin::kInput);
}

void RegisterBus::check_write(const RegisterWrite& write) const {
  require_room(*write_address_->payload, write.address, "address");
  require_room(*write_data_->payload, write.value, "value");
  require_whole_word(write.address, *write_data_->payload);
}

void RegisterBus::check_read(std::uint64_t address) const {
  if (!read_address_)
    throw ValueError(rtl_.design().module + " has no arvalid, so it cannot be read",
                     "remove the counters");
  require_room(*read_address_->payload, address, "address");
  require_whole_word(address, *write_data_->payload);
}

void RegisterBus::write(const std::vector<RegisterWrite>& writes) {
  for (const RegisterWrite& each : writes) accesses_.push_back({each});
}

void RegisterBus::read(std::uint64_t address, std::optional<std::uint64_t>& value) {
  accesses_.push_back({{address}, &value});
}

void RegisterBus::begin(const Access& access) {
  if (access.result != nullptr) {
    read_address_->payload->set(access.write.address);
    read_address_->is_open = read_data_->is_open = true;
    return;
  }
  write_address_->payload->set(access.write.address);
  write_data_->payload->set(access.write.value);
  if (strobes_) strobes_->set(UINT64_MAX);
  write_address_->is_open = write_data_->is_open = write_response_->is_open = true;
}

void RegisterBus::drive() {
  if ((is_idle() && are_pins_idle_) || !rises()) return;
  are_pins_idle_ = is_idle();
  if (!is_idle() && cycles_waited_++ == 0) begin(accesses_.front());
  for (const auto* channel : {&write_address_, &write_data_, &read_address_}) {
    if (*channel) (*channel)->valid.set((*channel)->is_open);
  }
  for (const auto* channel : {&write_response_, &read_data_}) {
    if (*channel) (*channel)->ready.set((*channel)->is_open);
  }
}

void RegisterBus::sample() {
  if (cycles_waited_ == 0 || !rises()) return;
  const Access& access = accesses_.front();
  const bool is_read = access.result != nullptr;
  bool is_asking = false;
  for (auto* channel : {&write_address_, &write_data_, &read_address_}) {
    if (!*channel) continue;
    if ((*channel)->passes()) (*channel)->is_open = false;
    is_asking = is_asking || (*channel)->is_open;
  }
  Channel& answer = is_read ? *read_data_ : *write_response_;
  if (!answer.passes()) {
    if (cycles_waited_ < patience_cycles_) return;
    return rtl_.stall(fmt::format("{} has had no answer on {} in {}", describe(access),
                                  answer.valid.name(), counted(patience_cycles_, "cycle")));
  }
  if (is_asking)
    return rtl_.fail(
        fmt::format("{} answered {} before taking it", answer.valid.name(), describe(access)));
  if (const std::optional<Pin>& response = is_read ? read_response_ : answer.payload;
      response && response->get() != 0) {
    return rtl_.fail(fmt::format("{} is {} for {}, so the design has refused it", response->name(),
                                 response->get(), describe(access)));
  }
  if (is_read) *access.result = answer.payload->get();
  answer.is_open = false;
  cycles_waited_ = 0;
  accesses_.pop_front();
}

void RegisterBus::finish(const std::function<void()>& drive_others,
                         const std::function<void()>& sample_others) {
  for (; !(is_idle() && are_pins_idle_) && !rtl_.has_failed(); rtl_.run_edge()) {
    drive();
    if (drive_others) drive_others();
    rtl_.settle();
    if (sample_others) sample_others();
    sample();
  }
}

std::string RegisterBus::describe(const Access& access) const {
  return access.result != nullptr
             ? fmt::format("the read of {:#x}", access.write.address)
             : fmt::format("the write of {:#x} to {:#x}", access.write.value, access.write.address);
}

}  // namespace weft
