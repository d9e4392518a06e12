#include "buffer_classes.hpp"

#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/link_config.hpp>

#include "class_tables.hpp"

namespace weft {
namespace {

/// The threshold keys that both a pool and a class have.
class ThresholdKeys {
 public:
  explicit ThresholdKeys(const std::string& table)
      : alpha_(key(table, "alpha").between("0.0001", "10000")),
        ingress_limit_(key(table, "ingress_limit").between("0B", "1TiB")),
        egress_alpha_(key(table, "egress_alpha").between("0.0001", "10000")),
        egress_limit_(key(table, "egress_limit").between("1B", "1TiB")) {}

  void refine(BufferClass& of, const Settings& settings, const Names& names) const {
    for (BufferClass::Limits* limits : {&of.lossless, &of.lossy}) {
      settings.refine(limits->ingress.alpha, alpha_, names);
      settings.refine(limits->ingress.limit_bytes, ingress_limit_, names);
      settings.refine(limits->egress.alpha, egress_alpha_, names);
      settings.refine(limits->egress.limit_bytes, egress_limit_, names);
    }
  }

 private:
  static Declaration key(const std::string& table, const std::string& name) {
    return declare(table + ".*." + name, kInherit, "Overrides `switch.buffer." + name + "`.")
        .one_of({"none", kInherit})
        .when(policy_uses_thresholds());
  }

  RealParameter alpha_;
  SizeParameter ingress_limit_;
  RealParameter egress_alpha_;
  SizeParameter egress_limit_;
};

const TableCondition kPoolsAreEthernet("switch.pool", fabric_is_ethernet());

const SizeParameter kPoolSize =
    declare("switch.pool.*.size", "auto",
            "The memory that the pool's priorities share, summed over all slices. Reserves and "
            "headroom are in addition to it. Ingress pools with `auto` divide the remaining memory "
            "equally. An egress pool with `auto` is as large as the whole memory.")
        .between("1B", "1TiB")
        .or_word("auto");

const IntegerListParameter kPoolPriorities =
    declare("switch.pool.*.priorities", "",
            "The priorities that use the pool. A lossy priority that no pool lists uses the memory "
            "that is left over.")
        .between("0", "7");

const ChoiceParameter kPoolSide =
    declare("switch.pool.*.side", "ingress",
            "An ingress pool is a part of the memory, and both the ingress and the egress "
            "thresholds depend on its free cells. An egress pool counts the same cells a second "
            "time, by output queue, for the thresholds of those queues.")
        .one_of({"ingress", "egress"});

const ThresholdKeys kPoolThresholds("switch.pool");
const ThresholdKeys kClassThresholds("switch.class");

Declaration class_size(const std::string& name, const std::string& description) {
  return class_key(name, description).between("0B", "1TiB");
}

const SizeParameter kClassReserved = class_size(
    "reserved",
    "Overrides `switch.buffer.reserved`. In a class, a lossy priority may have a reserve too.");
const SizeParameter kClassQueueReserved =
    class_size("queue_reserved", "Overrides `switch.buffer.queue_reserved`.");
const SizeParameter kClassHeadroom = class_size("headroom", "Overrides `switch.pfc.headroom`.")
                                         .one_of({"auto", kInherit})
                                         .when("switch.pfc.enabled", {"true"});
const SizeParameter kClassXonOffset = class_size("xon_offset", "Overrides `switch.pfc.xon_offset`.")
                                          .when("switch.pfc.enabled", {"true"})
                                          .when(policy_uses_thresholds());
const ChoiceParameter kClassPfc =
    class_flag("pfc",
               "If false, the class's ports treat its priorities as lossy and never pause them, "
               "even if they are in `switch.pfc.priorities`.")
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kWredMin =
    class_size("wred_kmin",
               "The output queue length above which WRED (weighted random early detection) starts "
               "to drop arriving packets.")
        .one_of({"none", kInherit});
const SizeParameter kWredMax = class_size(
    "wred_kmax", "The output queue length above which WRED drops every arriving packet.");
const RealParameter kWredPmax =
    class_key("wred_pmax", "The probability of a drop at `wred_kmax`. It is 1 unless it is set.")
        .between("0", "1");

const IntegerParameter kGroup = class_key("group",
                                          "Makes a lossy priority use the ingress account and "
                                          "thresholds of this other lossy priority.")
                                    .between("0", "7");
const IntegerParameter kQueue =
    class_key("queue", "Makes a lossy priority use the output queue of this other lossy priority.")
        .between("0", "7");

/// Escapes braces, because the text of a Resource is used as a format string.
std::string with_braces_doubled(const std::string& text) {
  std::string doubled;
  for (const char letter : text) doubled.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return doubled;
}

PoolConfig read_pool_table(const Settings& settings, const std::string& name,
                           const std::vector<PoolConfig>& earlier) {
  PoolConfig pool{name, settings.find(kPoolSize, {name}),
                  lane_mask(settings.get(kPoolPriorities, {name})),
                  settings.get(kPoolSide, {name}) == "egress",
                  std::shared_ptr<const PoolConfig::Shortage>(new PoolConfig::Shortage{fmt::format(
                      "the pool {0}, which dropped or paused packets {{}} (see switch.pool.{0})",
                      with_braces_doubled(name))})};
  if (pool.priorities == 0)
    throw settings.error(kPoolPriorities, {"the list is empty", "name a priority"}, {name});
  for (const PoolConfig& other : earlier) {
    const auto both = static_cast<LaneMask>(other.priorities & pool.priorities);
    if (both == 0 || other.is_egress != pool.is_egress) continue;
    throw settings.error(
        kPoolPriorities,
        {fmt::format("priority {} is in the pool {} too", lowest_lane(both), excerpt(other.name)),
         "give it one ingress pool, and at most one egress pool"},
        {name});
  }
  return pool;
}

void refine_class(BufferClass& of, const Settings& settings, const Names& names) {
  settings.refine(of.lossless.reserved_bytes, kClassReserved, names);
  settings.refine(of.lossy.reserved_bytes, kClassReserved, names);
  settings.refine(of.queue_reserved_bytes, kClassQueueReserved, names);
  settings.refine(of.headroom_bytes, kClassHeadroom, names);
  settings.refine(of.xon_offset_bytes, kClassXonOffset, names);
  if (const std::string pfc = settings.get(kClassPfc, names); pfc != kInherit)
    of.may_pause = pfc == "true";
  if (settings.text(kWredMin, names) == "none") {
    of.wred = BufferClass().wred;
  } else {
    settings.refine(of.wred.kmin_bytes, kWredMin, names);
  }
  settings.refine(of.wred.kmax_bytes, kWredMax, names);
  if (const auto pmax = settings.find(kWredPmax, names))
    of.wred.pmax = RedCurve::fixed_point(*pmax);
  settings.refine(of.group, kGroup, names);
  settings.refine(of.queue, kQueue, names);
}

void check_class(const BufferClass& of, Lane priority, const LinkConfig& link,
                 const Settings& settings, const Names& names) {
  const RedCurve none = BufferClass().wred;
  const bool has_kmin = of.wred.kmin_bytes != none.kmin_bytes;
  if (has_kmin != (of.wred.kmax_bytes != none.kmax_bytes) ||
      (!has_kmin && of.wred.pmax != none.pmax))
    throw settings.error(kWredMin, {"WRED needs both wred_kmin and wred_kmax", "give both"}, names);
  if (of.wred.kmin_bytes > of.wred.kmax_bytes)
    throw settings.error(kWredMin, {"it is above wred_kmax", "lower it"}, names);
  for (const auto& [key, other] : {std::pair(&kGroup, of.group), {&kQueue, of.queue}}) {
    if (other == priority || !(link.is_lossless(priority) || link.is_lossless(other))) continue;
    throw settings.error(*key,
                         {fmt::format("priority {} is lossless, and so shares with no other",
                                      link.is_lossless(priority) ? priority : other),
                          "remove the key"},
                         names);
  }
}

/// Refuses a PFC key in a class that has no lossless priority.
void check_pause_keys(const Settings& settings, const ClassTables& tables, const LinkConfig& link) {
  std::map<std::string, bool> has_lossless;
  tables.resolve(
      0,
      [&](int, Lane priority, const Names& names) {
        has_lossless[names[0]] |= link.is_lossless(priority);
      },
      [](int, Lane, const Names&) {});
  for (const auto& [name, is_reached] : has_lossless) {
    for (const Declaration* declaration :
         {&kClassHeadroom.declaration(), &kClassXonOffset.declaration(),
          &kClassPfc.declaration()}) {
      const std::string key = Settings::fill_names(declaration->key, {name});
      if (is_reached || link.pfc_priorities == 0 || !settings.is_changed(key)) continue;
      throw settings.error(key, {"the class has no lossless priority, so this has no effect",
                                 "remove it, or add the priority to switch.pfc.priorities"});
    }
  }
}

}  // namespace

Condition policy_uses_thresholds() {
  return {"switch.buffer.policy", {}, false, [] {
            return BufferPolicies::names_if(&BufferPolicyTraits::uses_thresholds);
          }};
}

void read_pools_and_classes(const Settings& settings, const LinkConfig& link,
                            BufferConfig& config) {
  const bool uses_thresholds = config.policy_traits.uses_thresholds;
  BufferClasses general = config.general_classes();
  for (const std::string& name : settings.names_in("switch.pool")) {
    const PoolConfig& pool =
        config.pools.emplace_back(read_pool_table(settings, name, config.pools));
    for (Lane priority = 0; uses_thresholds && priority < kEthernetPriorities; ++priority) {
      if (has_lane(pool.priorities, priority))
        kPoolThresholds.refine(general[priority], settings, {name});
    }
  }
  const ClassTables tables(settings);
  check_pause_keys(settings, tables, link);
  config.classes = tables.resolve(
      general,
      [&](BufferClasses& classes, Lane priority, const Names& names) {
        if (uses_thresholds) kClassThresholds.refine(classes[priority], settings, names);
        refine_class(classes[priority], settings, names);
      },
      [&](const BufferClasses& classes, Lane priority, const Names& names) {
        check_class(classes[priority], priority, link, settings, names);
      });
  if (config.classes.empty() && !config.pools.empty()) config.classes.kinds = {general};
}

}  // namespace weft
