#include <algorithm>
#include <vector>

#include <weft/base/settings.hpp>
#include <weft/transport/congestion_control.hpp>
#include <weft/wire/framing.hpp>

#include "rate_scaling.hpp"

namespace weft {
namespace {

const TableCondition kInfinibandIsChosen("hca.infiniband", {"hca.congestion", {"infiniband"}});
const TableCondition kInfinibandHasSwitches("hca.infiniband",
                                            {"fabric.topology", {"direct"}, true});
const TableCondition kInfinibandHasMarks("hca.infiniband", {"switch.ecn.enabled", {"true"}});

const IntegerListParameter kTable =
    declare("hca.infiniband.table", "auto",
            "The congestion control table. Each entry is the delay after a packet, in 64ths of the "
            "packet's own wire time. The last index is CCTI_Limit. `auto` has 128 entries, each "
            "the square of its index.")
        .between("0", "1048575")
        .or_word("auto");
const IntegerParameter kIndexIncrease =
    declare("hca.infiniband.ccti_increase", "auto",
            "How much each BECN adds to a connection's index into the table. `auto` is 1, but "
            "above 100 Gb/s only three BECNs count in each period of `ccti_timer`.")
        .between("1", "255")
        .or_word("auto");
const IntegerParameter kMin =
    declare("hca.infiniband.ccti_min", "0",
            "The index at which a connection starts, and to which it recovers.")
        .between("0", "16383");
const DurationParameter kTimer =
    declare("hca.infiniband.ccti_timer", "auto",
            "How often the index falls by one. `auto` is 10.24us, shortened in proportion to the "
            "link's rate above 100 Gb/s.")
        .between("1ns", "1s")
        .or_word("auto");

constexpr std::int64_t kDefaultEntries = 128;
constexpr Picoseconds kBaseTimerPs = 10'240 * kNanosecond;
constexpr double kDelayUnitsPerPacket = 64;

/// A faster link returns more BECNs in the time that a rate cut needs to take effect. If they all
/// counted, one short queue would move a connection far up the table.
constexpr std::int64_t kFastLinkBecnsPerPeriod = 3;

/// The keys of `hca.infiniband`. An unset value is `auto`, and depends on the link's rate.
struct TableConfig {
  std::vector<std::int64_t> delays;
  std::optional<std::int64_t> increase;
  std::int64_t min_index;
  std::optional<Picoseconds> timer_ps;
};

/// InfiniBand's congestion control at the source. Each backward explicit congestion notification
/// (BECN) moves a connection up a table of injection delays, and a free-running timer moves it back
/// down.
class TableControl final : public CongestionControl {
 public:
  TableControl(std::shared_ptr<const TableConfig> config, BitsPerSecond line_rate)
      : config_(std::move(config)),
        line_rate_(static_cast<double>(line_rate)),
        timer_ps_(config_->timer_ps.value_or(
            scale(kBaseTimerPs, kBaseLinkRate, std::max(line_rate, kBaseLinkRate)))),
        limits_becns_(!config_->increase && is_fast_link(line_rate)),
        index_(config_->min_index) {}

  void on_congestion_notice(Picoseconds now) override {
    catch_up(now);
    if (limits_becns_ && ++becns_in_period_ > kFastLinkBecnsPerPeriod) return;
    index_ = std::min(index_ + config_->increase.value_or(1),
                      static_cast<std::int64_t>(config_->delays.size()) - 1);
  }

  double rate(Picoseconds now) override {
    catch_up(now);
    const auto delay = static_cast<double>(config_->delays[static_cast<std::size_t>(index_)]);
    return line_rate_ / (1 + delay / kDelayUnitsPerPacket);
  }

  std::optional<Picoseconds> next_rate_rise_ps() const override {
    return index_ > config_->min_index ? (ticks_ + 1) * timer_ps_ : kNever;
  }

 private:
  void catch_up(Picoseconds now) {
    const std::int64_t ticks = now / timer_ps_;
    if (ticks == ticks_) return;
    becns_in_period_ = 0;
    index_ = std::max(config_->min_index, index_ - (ticks - ticks_));
    ticks_ = ticks;
  }

  std::shared_ptr<const TableConfig> config_;
  double line_rate_;
  Picoseconds timer_ps_;
  bool limits_becns_;
  std::int64_t becns_in_period_ = 0;
  std::int64_t index_;
  std::int64_t ticks_ = 0;
};

const CongestionSchemes::Shipped kInfinibandScheme("infiniband", [](const Settings& settings) {
  if (read_protocol(settings) != Protocol::kInfiniband) {
    throw settings.error("hca.congestion",
                         {"FECN and BECN are InfiniBand's",
                          R"(use "dcqcn", or set fabric.protocol = "infiniband")"});
  }
  std::vector<std::int64_t> squares;
  for (std::int64_t index = 0; index < kDefaultEntries; ++index) squares.push_back(index * index);
  const auto config = std::make_shared<const TableConfig>(
      TableConfig{settings.find(kTable).value_or(squares), settings.find(kIndexIncrease),
                  settings.get(kMin), settings.find(kTimer)});
  if (config->min_index >= static_cast<std::int64_t>(config->delays.size())) {
    throw settings.error(kTable,
                         {"it has no entry for ccti_min", "lengthen it, or lower ccti_min"});
  }
  return CongestionScheme{[config](BitsPerSecond line_rate) {
                            return std::make_unique<TableControl>(config, line_rate);
                          },
                          CongestionScheme::Notices{},
                          "hca.infiniband.ccti_timer and switch.fecn.marking_rate"};
});

}  // namespace
}  // namespace weft
