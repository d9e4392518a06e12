#include "server_order.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

struct NamedServer {
  std::string name;
  std::vector<std::size_t> adapters{};

  std::int64_t size() const { return static_cast<std::int64_t>(adapters.size()); }
};

/// Groups adapters by the first word of their descriptions. A description of several words that is
/// used more than once is the maker's default, and names no server.
std::vector<NamedServer> servers_named_in(const std::vector<std::string>& descriptions) {
  std::map<std::string, int> uses;
  for (const std::string& description : descriptions) ++uses[description];
  std::vector<NamedServer> servers;
  std::map<std::string, std::size_t> numbers;
  for (std::size_t place = 0; place < descriptions.size(); ++place) {
    const std::string& description = descriptions[place];
    const std::string name = description.substr(0, description.find(' '));
    const std::size_t number = uses[description] > 1 && name != description
                                   ? servers.size()
                                   : numbers.try_emplace(name, servers.size()).first->second;
    if (number == servers.size()) servers.push_back({name});
    servers[number].adapters.push_back(place);
  }
  return servers;
}

}  // namespace

ServerOrder::ServerOrder(const std::vector<std::string>& descriptions, std::int64_t gpus) {
  std::vector<NamedServer> servers = servers_named_in(descriptions);
  if (servers.size() == descriptions.size() || servers.size() == 1) {
    places.resize(descriptions.size());
    std::iota(places.begin(), places.end(), 0);
    warning = fmt::format(
        "the adapters' descriptions do not tell their servers apart, so NVLink joins each {} that "
        "follow each other on a switch",
        gpus);
    return;
  }
  // A domain may span several servers, as in a rack, if they all have the most common size.
  std::map<std::int64_t, std::int64_t> adapters_by_size;
  for (const NamedServer& server : servers) adapters_by_size[server.size()] += server.size();
  const std::int64_t usual =
      std::max_element(adapters_by_size.rbegin(), adapters_by_size.rend(), [](auto& a, auto& b) {
        return a.second < b.second;
      })->first;
  const auto odd = std::stable_partition(servers.begin(), servers.end(), [&](const auto& server) {
    return server.size() % gpus == 0 || (server.size() == usual && usual > 1 && gpus % usual == 0);
  });
  if (odd != servers.end()) {
    warning = fmt::format(
        "{} has {}, but server.gpus is {}, so NVLink joins adapters of different servers; the {} "
        "numbered last",
        excerpt(odd->name), counted(odd->size(), "adapter"), gpus,
        counted(servers.end() - odd, "such server is", "such servers are"));
  }
  for (NamedServer& server : servers) {
    std::stable_sort(server.adapters.begin(), server.adapters.end(), [&](auto a, auto b) {
      return strverscmp(descriptions[a].c_str(), descriptions[b].c_str()) < 0;
    });
    places.insert(places.end(), server.adapters.begin(), server.adapters.end());
  }
}

}  // namespace weft
