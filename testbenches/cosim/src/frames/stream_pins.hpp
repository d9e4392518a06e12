#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "pin_field.hpp"
#include "rtl_instance.hpp"

namespace weft {

struct AxisPins {
  PinField valid;
  PinField data;
  PinField last;
  std::optional<PinField> ready{};
  std::optional<PinField> keep{};  ///< unset only if a beat is one byte
  std::optional<PinField> strobe{};
  std::optional<PinField> destination{};
  std::optional<PinField> is_bad{};  ///< a `tuser` of one bit
};

struct XgmiiPins {
  static constexpr int kBytes = 8;

  PinField data;
  PinField control;
};

/// The pins by which frames go into a design, or come out of it.
struct StreamPins {
  std::variant<AxisPins, XgmiiPins> signals;
  std::size_t clock = 0;  ///< an index into the instance's clocks

  const AxisPins* axis() const { return std::get_if<AxisPins>(&signals); }
  const XgmiiPins* xgmii() const { return std::get_if<XgmiiPins>(&signals); }
  /// True if the stream's receiver can refuse a beat.
  bool has_ready() const { return axis() != nullptr && axis()->ready; }
  const PinField& data() const { return axis() != nullptr ? axis()->data : xgmii()->data; }
};

/// The pins on which a switch reports what it has done with each frame of an input, in order.
struct VerdictPins {
  static constexpr int kBits = 3;

  PinField valid;
  PinField code;
};

/// The pins on which an RTL MAC and its client signal pauses to each other, with one bit per
/// priority.
struct PausePins {
  std::optional<Pin> received{};      ///< rx_pfc_req: the client must start no frame
  std::optional<Pin> acknowledged{};  ///< rx_pfc_ack: the client has stopped
  std::optional<Pin> wanted{};        ///< tx_pfc_req: the MAC must pause its peer
};

}  // namespace weft
