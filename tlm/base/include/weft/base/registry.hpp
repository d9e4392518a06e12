#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace weft {

struct NoTraits {};

/// Factories of one signature, by name. A policy adds itself with a constant in its own file:
///
///     const RoutingPolicies::Entry kMine("mine", [](const RouterContext& context) { ... });
///
/// Its traits say what other layers need to know of it, so that none has to test its name.
template <class Signature, class Traits = NoTraits>
class Registry {
 public:
  using Factory = std::function<Signature>;

  /// A user's entry. It takes the place of a shipped one of the same name.
  struct Entry {
    Entry(const std::string& name, Factory factory, Traits traits = {}) {
      records()[name] = {std::move(factory), std::move(traits)};
    }
  };

  /// One of Weft's own.
  struct Shipped {
    Shipped(const std::string& name, Factory factory, Traits traits = {}) {
      records().emplace(name, Record{std::move(factory), std::move(traits)});
    }
  };

  static bool has(const std::string& name) { return records().count(name) != 0; }
  static const Factory& find(const std::string& name) { return records().at(name).factory; }
  static const Traits& traits(const std::string& name) { return records().at(name).traits; }

  static std::vector<std::string> names() {
    return names_if([](const Traits&) { return true; });
  }

  /// Of the entries whose traits pass a test.
  template <class Test>
  static std::vector<std::string> names_if(Test test) {
    std::vector<std::string> names;
    for (const auto& [name, record] : records()) {
      if (std::invoke(test, record.traits)) names.push_back(name);
    }
    return names;
  }

 private:
  struct Record {
    Factory factory;
    Traits traits;
  };

  /// GCC and Clang give different symbols to a local static whose type names std::string. A policy
  /// compiled by one would then be missing from a Weft compiled by the other.
  struct Records : std::map<std::string, Record> {};

  static Records& records() {
    static Records by_name;
    return by_name;
  }
};

}  // namespace weft
