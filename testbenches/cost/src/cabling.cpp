#include "cabling.hpp"

#include <algorithm>
#include <map>

namespace weft {
namespace {

/// Finds each cable's propagation time, which is its delay without the latency of its PHYs.
class FlightTimes {
 public:
  FlightTimes(const Settings& settings, const FabricPlan& plan)
      : settings_(settings), plan_(plan), layers_(plan.link.layers.size()) {}

  /// Returns the propagation time, and whether the scenario gave a delay instead of a length.
  std::pair<Picoseconds, bool> of(PortRef end) {
    const Topology::Link& link = plan_.topology.link(end);
    std::optional<Layer>& layer = layers_[link.cable.layer];
    if (!layer) {
      const Settings own = settings_between(end.node, link.peer);
      layer = {Cable::added_by(own).delay_ps, Cable::from(own).delay_ps,
               own.text("link.delay") != "auto", own.text("link.length") == "file"};
    }
    const Picoseconds flight_ps = link.cable.delay_ps - layer->phy_ps;
    return {flight_ps, flight_ps == layer->usual_ps ? layer->has_delay : layer->follows_file};
  }

 private:
  struct Layer {
    Picoseconds phy_ps;
    Picoseconds usual_ps;  ///< the time of a cable to which the topology gives no other
    bool has_delay;
    bool follows_file;
  };

  Settings settings_between(NodeId one, NodeId other) const {
    const auto is_matched = [&](NodeId node, const std::string& name) {
      const Names& own = plan_.overrides_of_kind[plan_.kind_of[node]];
      return std::find(own.begin(), own.end(), name) != own.end();
    };
    Names names;
    for (const std::string& name : overrides_) {
      if (is_matched(one, name) || is_matched(other, name)) names.push_back(name);
    }
    return settings_.with_overrides(names);
  }

  const Settings& settings_;
  const FabricPlan& plan_;
  Names overrides_ = settings_.names_in("override");
  /// Indexed by a cable's `layer`. Cables of one layer have the same `link` keys.
  std::vector<std::optional<Layer>> layers_;
};

/// Chooses copper or optics for a group of cables. It converts each reach to a propagation time,
/// because a cable's time is known exactly and its length is not.
class MediaChooser {
 public:
  explicit MediaChooser(Coefficients& coefficients) : coefficients_(coefficients) {}

  void choose(CableGroup& cables, int switch_ends) {
    const bool has_cpo = preferred_ == Part::kCpo && switch_ends > 0 && reaches(Part::kCpo, cables);
    if (!has_cpo) {
      for (const Part copper : {Part::kPassiveCopper, Part::kActiveCopper}) {
        if (!reaches(copper, cables)) continue;
        cables.medium = copper;
        return;
      }
    }
    for (int end = 0; end < 2; ++end)
      cables.optics.push_back(has_cpo && end < switch_ends ? Part::kCpo : module_for(cables));
    if (cables.optics.front() == preferred_) coefficients_.mark_used("cost.optics");
  }

 private:
  Part module_for(CableGroup& cables) {
    if (preferred_ == Part::kLpo && reaches(Part::kLpo, cables)) return Part::kLpo;
    if (reaches(Part::kPluggable, cables)) return Part::kPluggable;
    cables.is_reached = reaches(Part::kLongReach, cables);
    return Part::kLongReach;
  }

  bool reaches(Part part, const CableGroup& cables) {
    const auto [reach, is_new] = reaches_ps_.try_emplace({part, cables.rate});
    if (is_new) {
      if (const auto metres = reach_of(part, cables.rate, coefficients_))
        reach->second = Cable::delay_of(*metres);
    }
    return reach->second && cables.flight_ps <= *reach->second;
  }

  Coefficients& coefficients_;
  Part preferred_ = preferred_optic(coefficients_.settings());
  std::map<std::pair<Part, BitsPerSecond>, std::optional<Picoseconds>> reaches_ps_;
};

}  // namespace

double CableGroup::metres() const {
  constexpr double kLongMetres = 1e6;
  return kLongMetres * ratio(flight_ps, Cable::delay_of(kLongMetres));
}

std::vector<CableGroup> choose_cables(const FabricPlan& plan, const Equipment& equipment,
                                      Coefficients& coefficients) {
  const Topology& topology = plan.topology;
  FlightTimes flights(coefficients.settings(), plan);
  MediaChooser chooser(coefficients);
  std::vector<CableGroup> groups;
  std::map<std::tuple<BitsPerSecond, Picoseconds, bool, int>, std::size_t> places;
  for (PortRef end; end.node < topology.node_count(); ++end.node) {
    for (end.port = 0; end.port < topology.port_count(end.node); ++end.port) {
      if (topology.far_end(end) < end || !equipment.is_built(end)) continue;
      const Topology::Link& link = topology.link(end);
      const auto [flight_ps, is_inferred] = flights.of(end);
      const int switch_ends =
          (topology.is_host(end.node) ? 0 : 1) + (topology.is_host(link.peer) ? 0 : 1);
      const auto [place, is_new] =
          places.try_emplace({link.cable.rate, flight_ps, is_inferred, switch_ends}, groups.size());
      if (is_new) {
        groups.push_back({0, end, link.cable.rate, flight_ps, is_inferred});
        chooser.choose(groups.back(), switch_ends);
      }
      ++groups[place->second].count;
    }
  }
  return groups;
}

}  // namespace weft
