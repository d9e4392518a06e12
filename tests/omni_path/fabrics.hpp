#pragma once

#include <string>

#include "support/testing.hpp"

namespace weft::omni {

constexpr double kByteNs = 0.08;
constexpr double kFlitNs = 8 * kByteNs;

/// A write's first packet has 40 B of headers and ICRC, and a tail byte. Padded to whole flits of 8
/// B, that is 48 B.
constexpr int kLargeBytes = 10'240 + 48;
constexpr int kSmallBytes = 8 + 48;

inline const std::string kStar = R"(
  fabric = { protocol = "omni_path", topology = "single_switch", hosts = 4 }
)";

/// Hosts 0 and 1 are three switches from hosts 2 and 3.
inline const std::string kTwoLeaves = R"(
  fabric = { protocol = "omni_path", topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 2 }
)";

struct Write {
  std::string name;
  int source = 0;
  int destination = 0;
  int bytes = 0;
  int priority = 0;
  double start_ns = 0;
  int count = 1;
  std::string transport = "rc";

  std::string toml() const {
    std::string flows;
    for (int flow = 0; flow < count; ++flow) {
      flows += fmt::format("{}{{ src = {}, dst = {}, size = {}, start = '{}ns' }}",
                           flow == 0 ? "" : ", ", source, destination, bytes, start_ns);
    }
    return fmt::format(
        "traffic.{} = {{ pattern = 'flows', transport = '{}', priority = {}, flows = [{}] }}\n",
        name, transport, priority, flows);
  }
};

inline double fct_ns(const test::Run& result, const std::string& name) {
  return result["traffic." + name + ".fct.max_ns"];
}

}  // namespace weft::omni
