#pragma once

#include <deque>
#include <functional>
#include <optional>

#include <weft/cosim/switch_driver.hpp>

#include "port_names.hpp"

namespace weft {

/// The bus manager on a design's AXI4-Lite port. It makes one access at a time, in order. An error
/// response fails the instance, and an access that is never answered is a stall.
class RegisterBus {
 public:
  /// The instance must outlive this object. Throws ValueError if the design has no such port.
  RegisterBus(RtlInstance& rtl, PortNames& names, std::int64_t patience_cycles);

  /// These throw ValueError if the port cannot carry the access.
  void check_write(const RegisterWrite& write) const;
  void check_read(std::uint64_t address) const;

  void write(const std::vector<RegisterWrite>& writes);
  /// Queues a read. `value` is set when the response comes.
  void read(std::uint64_t address, std::optional<std::uint64_t>& value);
  bool is_idle() const { return accesses_.empty(); }

  /// Before each edge of the instance, call `drive`, let the instance settle, and call `sample`.
  void drive();
  void sample();
  /// Runs edges until all accesses are done. The two callbacks drive and sample the instance's
  /// other pins.
  void finish(const std::function<void()>& drive_others = {},
              const std::function<void()>& sample_others = {});

  std::size_t clock() const { return clock_; }
  /// The design's inputs that the bus drives.
  const std::vector<PinField>& inputs() const { return inputs_; }

 private:
  /// One of the five AXI4-Lite channels.
  struct Channel {
    Pin valid;
    Pin ready;
    std::optional<Pin> payload;
    bool is_open = false;  ///< the present access still needs a handshake here

    bool passes() const { return is_open && valid.get() != 0 && ready.get() != 0; }
  };

  struct Access {
    RegisterWrite write;
    std::optional<std::uint64_t>* result = nullptr;  ///< null for a write
  };

  bool rises() const { return (rtl_.rising_clocks() >> clock_ & 1U) != 0; }
  void begin(const Access& access);
  std::string describe(const Access& access) const;

  RtlInstance& rtl_;
  std::int64_t patience_cycles_;
  std::size_t clock_ = 0;
  std::vector<PinField> inputs_;
  std::optional<Channel> write_address_, write_data_, write_response_, read_address_, read_data_;
  std::optional<Pin> strobes_, read_response_;
  std::deque<Access> accesses_;
  std::int64_t cycles_waited_ = 0;  ///< by the oldest access; 0 until it has begun
  bool are_pins_idle_ = true;
};

}  // namespace weft
