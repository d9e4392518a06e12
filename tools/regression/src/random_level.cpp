#include <weft/base/detail/text.hpp>
#include <weft/network/network.hpp>
#include <weft/runners/scenario_keys.hpp>

#include "random_draft.hpp"

namespace weft {

void choose_random_level(RandomDraft& draft) {
  for (const char* of_packets : {"\"pause_storm\"", "\"link_errors\"", "\"ugal\"", "\"multicast\"",
                                 "traffic.atomics", "fabric.subnets", "pkey."}) {
    if (draft.mentions(of_packets)) return;
  }
  if (!draft.chance(0.1)) return;
  const NetworkTraits& level = Networks::traits(draft.set("fidelity", "flow"));
  draft.has_packets = level.has_packets;
  for (const std::string& line : split(std::string(draft.text()), '\n')) {
    if (line.empty() || line.front() == ' ') continue;  // the rest of a list
    const std::string key = line.substr(0, line.find(" = "));
    const Declaration* declaration = declaration_of(key);
    if (!level.takes(declaration != nullptr ? declaration->key : key)) draft.forget({key});
  }
}

}  // namespace weft
