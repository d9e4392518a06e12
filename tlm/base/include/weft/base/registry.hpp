#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace weft {

/// Factories of one signature, by name. A policy adds itself with a constant in its own file:
///
///     const RoutingPolicies::Entry kMine("mine", [](const RouterContext& context) { ... });
template <class Signature>
class Registry {
 public:
  using Factory = std::function<Signature>;

  struct Entry {
    Entry(const std::string& name, Factory factory) { factories()[name] = std::move(factory); }
  };

  static bool has(const std::string& name) { return factories().count(name) != 0; }
  static const Factory& find(const std::string& name) { return factories().at(name); }

  static std::vector<std::string> names() {
    std::vector<std::string> names;
    for (const auto& entry : factories()) names.push_back(entry.first);
    return names;
  }

 private:
  /// GCC and Clang give different symbols to a local static whose type names std::string. A policy
  /// compiled by one would then be missing from a Weft compiled by the other.
  struct Factories : std::map<std::string, Factory> {};

  static Factories& factories() {
    static Factories by_name;
    return by_name;
  }
};

}  // namespace weft
