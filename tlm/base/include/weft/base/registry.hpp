#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace weft {

/// The traits of a registry whose entries have none.
struct NoTraits {};

/// Detects whether this thread has looked up an entry that is not thread-safe, in any registry,
/// since the watch was constructed. A plan uses it to learn whether its devices can run on threads,
/// without needing a list of all seams.
class EntryWatch {
 public:
  bool all_were_thread_safe() const { return unsafe_lookups() == at_start_; }

 private:
  template <class Signature, class Traits>
  friend class Registry;

  static unsigned& unsafe_lookups() {
    thread_local unsigned count = 0;
    return count;
  }

  unsigned at_start_ = unsafe_lookups();
};

/// Factories of one signature, by name. An implementation registers itself with a constant in its
/// own file:
///
///     const RoutingPolicies::Entry kMine("mine", [](const RouterContext& context) { ... });
///
/// An entry's traits say what other layers need to know about it, so that no layer has to test its
/// name.
template <class Signature, class Traits = NoTraits>
class Registry {
 public:
  using Factory = std::function<Signature>;

  /// Registers a user's implementation. It replaces a shipped implementation of the same name. The
  /// devices that use it all run on the SystemC kernel's thread.
  struct Entry {
    Entry(const std::string& name, Factory factory, Traits traits = {}) {
      records()[name] = {std::move(factory), std::move(traits), false};
    }
  };

  /// Registers a user's implementation whose devices may run on any thread. Its factory and its
  /// instances must share no mutable state, and must not call SystemC while the simulation runs.
  struct ThreadSafeEntry {
    ThreadSafeEntry(const std::string& name, Factory factory, Traits traits = {}) {
      records()[name] = {std::move(factory), std::move(traits), true};
    }
  };

  /// Registers one of Weft's own implementations, unless a user's entry has the name.
  struct Shipped {
    Shipped(const std::string& name, Factory factory, Traits traits = {}) {
      records().emplace(name, Record{std::move(factory), std::move(traits), true});
    }
  };

  static bool has(const std::string& name) { return records().count(name) != 0; }
  static const Factory& find(const std::string& name) { return look_up(name).factory; }
  static const Traits& traits(const std::string& name) { return look_up(name).traits; }
  static bool is_thread_safe(const std::string& name) { return records().at(name).is_thread_safe; }

  static std::vector<std::string> names() {
    return names_if([](const Traits&) { return true; });
  }

  /// The names of the entries whose traits pass a test.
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
    bool is_thread_safe;
  };

  /// This is a struct, not an alias, because GCC and Clang mangle the name of a local static
  /// differently if its type mentions std::string. An entry compiled by one compiler would then be
  /// missing from a Weft compiled by the other.
  struct Records : std::map<std::string, Record> {};

  static const Record& look_up(const std::string& name) {
    const Record& record = records().at(name);
    if (!record.is_thread_safe) ++EntryWatch::unsafe_lookups();
    return record;
  }

  static Records& records() {
    static Records by_name;
    return by_name;
  }
};

}  // namespace weft
