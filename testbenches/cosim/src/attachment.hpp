#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weft/base/registry.hpp>
#include <weft/harness/extension.hpp>

#include "rtl_table.hpp"

namespace weft {

/// The RTL instances of one [rtl.NAME] table, and the transactors that join them to the fabric.
///
/// A constructor throws ValueError or InputError if the table is invalid. `weft check` calls it
/// too, and builds no fabric.
class Attachment {
 public:
  /// One instance, as the report describes it.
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
  /// These two forward the calls of the same names in Extension.
  virtual void follow_traffic(const std::function<bool()>& /*is_done*/) {}
  virtual void offer_sources(const SourceBeginner& /*begin_source*/) {}

  /// Called before the report, with the result so far, to run the RTL's clocks to the end of the
  /// run.
  virtual void finish(const Result& /*result*/) {}

  virtual std::vector<Unit> units() const = 0;
  /// Says what the instances have done. The text follows the design's name: "in switch0 replaced
  /// the model".
  virtual std::string describe_work() const = 0;
  /// Adds this attachment's metrics, files and warnings to the result.
  virtual void report(Result& /*result*/) const {}
};

/// Describes one kind of Attachment: which designs it serves, and how it changes the plan.
struct AttachmentTraits {
  /// The values of `rtl.NAME.block` that it serves.
  std::function<std::vector<std::string>()> blocks;
  /// Returns true if a design for one of those blocks has the ports that this kind drives.
  std::function<bool(const Design&)> takes;
  /// Changes the devices' timing in the plan. It is called before the plan is reviewed.
  std::function<void(const RtlTable&, FabricPlan&)> plan{};
};

using Attachments =
    Registry<std::unique_ptr<Attachment>(const RtlTable&, const FabricPlan&), AttachmentTraits>;

/// Returns every value of `rtl.NAME.block`, sorted.
std::vector<std::string> rtl_block_names();

/// True if a switch has the pins of rtl_model/sv/packet_switch.sv, instead of AXI-Stream or XGMII.
bool has_packet_switch_pins(const Design& design);

}  // namespace weft
