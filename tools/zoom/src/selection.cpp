#include "selection.hpp"

#include <algorithm>
#include <set>

namespace weft {
namespace {

/// For each sending, whether it or another operand of its tree may use a link for which `is_wanted`
/// is true.
template <class Predicate>
std::vector<bool> users_of(const Stretch& stretch, Predicate is_wanted) {
  std::vector<bool> hops;
  for (const std::vector<PortRef>& links : stretch.hops)
    hops.push_back(std::any_of(links.begin(), links.end(), is_wanted));
  std::vector<bool> users;
  std::set<TreeId> trees;
  for (const Stretch::Sending& sending : stretch.sendings) {
    users.push_back(std::any_of(sending.hops.begin(), sending.hops.end(),
                                [&](std::size_t hop) { return hops[hop]; }));
    if (users.back() && sending.message.tree != kNoTree) trees.insert(sending.message.tree);
  }
  for (std::size_t place = 0; place < users.size(); ++place)
    users[place] = users[place] || trees.count(stretch.sendings[place].message.tree) != 0;
  return users;
}

}  // namespace

void keep_around(NodeId device, Stretch& stretch) {
  const std::vector<bool> through =
      users_of(stretch, [&](PortRef end) { return end.node == device; });
  std::set<std::size_t> hops;
  for (std::size_t place = 0; place < through.size(); ++place) {
    const std::vector<std::size_t>& own = stretch.sendings[place].hops;
    if (through[place]) hops.insert(own.begin(), own.end());
  }
  std::set<PortRef> links;
  for (const std::size_t hop : hops)
    links.insert(stretch.hops[hop].begin(), stretch.hops[hop].end());

  const std::vector<bool> is_kept =
      users_of(stretch, [&](PortRef end) { return links.count(end) != 0; });
  std::vector<Stretch::Sending> kept;
  for (std::size_t place = 0; place < is_kept.size(); ++place) {
    if (is_kept[place]) kept.push_back(std::move(stretch.sendings[place]));
  }
  stretch.sendings = std::move(kept);
}

}  // namespace weft
