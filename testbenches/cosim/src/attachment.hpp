#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/harness/extension.hpp>

#include "rtl_table.hpp"

namespace weft {

/// The instances of one [rtl.NAME] table, and what joins them to the fabric. A constructor throws
/// ValueError or InputError if the table is unsound. It runs for `weft check` too, when there is no
/// fabric.
class Attachment {
 public:
  struct Unit {
    const RtlInstance& rtl;
    std::string place;  ///< "switch0 port 1"
    std::string device;
    bool has_worked;  ///< some traffic has reached it
  };

  virtual ~Attachment() = default;

  /// Called before the network is built, to put a device or a link element in its plan.
  virtual void amend(FabricPlan& /*plan*/) {}
  /// Called during elaboration, to reset the RTL and put it to work.
  virtual void attach(PacketNetwork& /*network*/) {}
  /// As for Extension.
  virtual void follow_traffic(const std::function<bool()>& /*is_done*/) {}
  virtual void offer_sources(const SourceBeginner& /*begin_source*/) {}

  /// Called before the report, with the result so far, to bring its clocks up to the end.
  virtual void finish(const Result& /*result*/) {}

  virtual std::vector<Unit> units() const = 0;
  /// What all units together have done, after the design's name: "in switch0 replaced the model".
  virtual std::string describe_work() const = 0;
  /// Its own metrics, files and warnings.
  virtual void report(Result& /*result*/) const {}
};

/// One way to attach designs.
struct AttachmentTraits {
  /// The values of `rtl.NAME.block` that it serves.
  std::function<std::vector<std::string>()> blocks;
  /// True if a design for one of those blocks has the ports that it drives.
  std::function<bool(const Design&)> takes;
  /// Changes what the plan says of the devices' timing, before it is reviewed.
  std::function<void(const RtlTable&, FabricPlan&)> plan{};
};

using Attachments =
    Registry<std::unique_ptr<Attachment>(const RtlTable&, const FabricPlan&), AttachmentTraits>;

/// The blocks of all of them, sorted.
std::vector<std::string> rtl_block_names();

/// True for a switch that has the pins of rtl_model/sv/packet_switch.sv, and so takes no streams.
bool has_packet_switch_pins(const Design& design);

}  // namespace weft
