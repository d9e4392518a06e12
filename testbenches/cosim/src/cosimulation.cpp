// The extension that reads the [rtl.NAME] tables, attaches each design, and reports on it.

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/extension.hpp>

#include "attachment.hpp"

namespace weft {
namespace {

const Metric kCycles("rtl.cycles",
                     "The clock cycles of RTL that were run, summed over all instances.");
const Metric kMismatches("rtl.mismatches",
                         "The instances of RTL that differed from the model, broke their block's "
                         "rules or failed an assertion. An instance stops at its first mismatch.");

/// Returns the name of the entry in Attachments that serves a design.
std::string attachment_for(const Design& design) {
  return Attachments::names_if([&](const AttachmentTraits& traits) {
           const std::vector<std::string> blocks = traits.blocks();
           return std::count(blocks.begin(), blocks.end(), design.block) != 0 &&
                  traits.takes(design);
         })
      .at(0);
}

/// The transactors and scoreboards of these blocks assume that each packet has one output.
void refuse_multicast(const std::string& block, const FabricPlan& plan) {
  const std::set<std::string> unicast_blocks{"adapter", "ingress_buffer", "link", "switch"};
  if (plan.multicast_groups.empty() || unicast_blocks.count(block) == 0) return;
  throw ValueError(fmt::format("RTL for the block {} cannot be in a fabric that multicasts", block),
                   "remove this table, or the multicast traffic");
}

class Cosimulation final : public Extension {
 public:
  Cosimulation(const Settings& settings, const FabricPlan& plan) {
    for (const std::string& name : settings.names_in("rtl")) {
      Entry& entry = entries_.emplace_back(Entry{RtlTable(settings, name)});
      entry.table.with_errors_at("", [&] {
        refuse_multicast(entry.table.design().block, plan);
        entry.attachment =
            Attachments::find(attachment_for(entry.table.design()))(entry.table, plan);
        refuse_overlap(entry);
      });
      if (!entry.table.replaces()) continue;
      for (const Attachment::Unit& unit : entry.attachment->units())
        relied_on_.push_back(&unit.rtl);
    }
  }

  void amend(FabricPlan& plan) override {
    for (Entry& entry : entries_) entry.attachment->amend(plan);
  }

  void attach(PacketNetwork& network) override {
    for (Entry& entry : entries_) entry.attachment->attach(network);
  }

  void follow_traffic(const std::function<bool()>& is_done) override {
    for (Entry& entry : entries_) entry.attachment->follow_traffic(is_done);
  }

  void offer_sources(const SourceBeginner& begin_source) override {
    for (Entry& entry : entries_) entry.attachment->offer_sources(begin_source);
  }

  bool stops_run() const override {
    return std::any_of(relied_on_.begin(), relied_on_.end(),
                       [](const RtlInstance* rtl) { return rtl->has_failed(); });
  }

  void report(Result& result) const override {
    for (const Entry& entry : entries_) entry.attachment->finish(result);
    std::int64_t cycles = 0;
    std::int64_t mismatches = 0;
    for (const Entry& entry : entries_) {
      for (const Attachment::Unit& unit : entry.attachment->units()) {
        const auto& failure = unit.rtl.failure();
        cycles += unit.rtl.cycles();
        mismatches += failure && !failure->is_stall ? 1 : 0;
      }
    }
    result.metrics.set(kCycles, cycles);
    result.metrics.set(kMismatches, mismatches);
    for (const Entry& entry : entries_) {
      report_units(entry, result);
      entry.attachment->report(result);
    }
  }

 private:
  struct Entry {
    RtlTable table;
    std::unique_ptr<Attachment> attachment{};
  };

  /// Refuses two tables for the same block, or any other RTL in a switch that is itself RTL.
  void refuse_overlap(const Entry& entry) const {
    const std::string& block = entry.table.design().block;
    for (const Entry& other : entries_) {
      const std::string& other_block = other.table.design().block;
      if (&other == &entry || block == "link" || other_block == "link") continue;
      for (const Attachment::Unit& taken : other.attachment->units()) {
        for (const Attachment::Unit& unit : entry.attachment->units()) {
          const bool is_whole = block == "switch" || other_block == "switch";
          if (is_whole ? unit.device != taken.device
                       : block != other_block || unit.place != taken.place)
            continue;
          throw ValueError(fmt::format("{} already has the {} of {}", other.table.key(),
                                       other_block, taken.place),
                           "remove one of the two tables");
        }
      }
    }
  }

  /// Reports on a table's instances. If several have failed, only the earliest failure is
  /// described.
  static void report_units(const Entry& entry, Result& result) {
    const std::vector<Attachment::Unit> units = entry.attachment->units();
    std::int64_t cycles = 0;
    bool has_worked = false;
    for (const Attachment::Unit& unit : units) {
      cycles += unit.rtl.cycles();
      if (const std::string counts = unit.rtl.coverage(); !counts.empty())
        result.files[entry.table.key("coverage")] += counts;
      has_worked = has_worked || unit.has_worked;
    }
    const auto failure_ps = [](const Attachment::Unit& unit) {
      const auto& failure = unit.rtl.failure();
      return failure ? failure->time_ps : kNever;
    };
    const Attachment::Unit& first = *std::min_element(
        units.begin(), units.end(),
        [&](const auto& a, const auto& b) { return failure_ps(a) < failure_ps(b); });
    const std::string& design = entry.table.design().name;

    if (const auto& failure = first.rtl.failure()) {
      report_failure(entry.table, first.place, *failure, result);
    } else if (has_worked) {
      result.findings.push_back(
          {"rtl", first.device,
           fmt::format("{} {} for {}", design, entry.attachment->describe_work(),
                       counted(cycles, "cycle"))});
    } else {
      result.findings.push_back({"warning", entry.table.key(),
                                 fmt::format("no traffic reached {} in {}", design,
                                             units.size() == 1 ? first.place : first.device)});
    }
  }

  static void report_failure(const RtlTable& table, const std::string& place,
                             const RtlInstance::Failure& failure, Result& result) {
    std::string message =
        fmt::format("{} in {}, cycle {} (at {}): {}", table.design().name, place, failure.cycle,
                    format_duration(failure.time_ps), failure.message);
    if (!failure.waveform.empty()) {
      result.files[table.key("fst")] = failure.waveform;
      message += "; the waveform is " + table.key("fst") + " in the --out folder";
    }
    if (failure.is_stall) result.status = Status::kStalled;
    result.findings.insert(failure.is_stall ? result.findings.begin() : result.findings.end(),
                           {failure.is_stall ? "stall" : "violation", place, message});
  }

  std::deque<Entry> entries_;
  /// The instances in `replace` mode. The run stops if one of them fails.
  std::vector<const RtlInstance*> relied_on_;
};

const Extensions::Shipped kCosimulation("rtl", [](const Settings& settings,
                                                  const FabricPlan& plan) {
  return settings.names_in("rtl").empty() ? nullptr
                                          : std::make_unique<Cosimulation>(settings, plan);
});

const PlanAmendments::Shipped kRtlTiming("rtl", [](const Settings& settings, FabricPlan& plan) {
  for (const std::string& name : settings.names_in("rtl")) {
    const RtlTable table(settings, name);
    if (const auto& amend = Attachments::traits(attachment_for(table.design())).plan)
      table.with_errors_at("", [&] { amend(table, plan); });
  }
});

}  // namespace

std::vector<std::string> rtl_block_names() {
  std::set<std::string> names;
  for (const std::string& way : Attachments::names()) {
    for (const std::string& block : Attachments::traits(way).blocks()) names.insert(block);
  }
  return {names.begin(), names.end()};
}

bool has_packet_switch_pins(const Design& design) {
  return design.aliases.count("rx_first_i") != 0 ||
         design.instantiate()->find_pin("rx_first_i") != nullptr;
}

}  // namespace weft
