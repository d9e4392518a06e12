// The key that chooses a path selector.

#include <weft/base/settings.hpp>
#include <weft/transport/path_selector.hpp>
#include <weft/transport/transport.hpp>

namespace weft {
namespace {

const ChoiceParameter kPaths =
    declare("hca.paths", "single",
            "How a connection spreads its packets over the paths that switches choose by hashing. "
            "`single` uses one path. `oblivious` uses all paths equally. `bitmap` skips paths "
            "that were congested. `reps` reuses paths that were not congested.")
        .when(transport_has_rdma_keys())
        .one_from(PathSelectors::names)
        .default_when(fabric_is_ultra_ethernet(), "reps");

const PathSelectors::Shipped kSinglePath("single",
                                         [](const Settings&) { return PathSelectorScheme{}; },
                                         {/*keeps_order=*/true});

}  // namespace

Condition paths_reorder() {
  return {"hca.paths", {}, true, [] {
            return PathSelectors::names_if(&PathSelectorTraits::keeps_order);
          }};
}

const PathSelectorTraits& path_traits_in(const Settings& settings) {
  return PathSelectors::traits(settings.get(kPaths));
}

PathSelectorScheme path_selector_in(const Settings& settings) {
  return PathSelectors::find(settings.get(kPaths))(settings);
}

}  // namespace weft
