#include <weft/base/settings.hpp>
#include <weft/network/network.hpp>

namespace weft {
namespace {

const ChoiceParameter kFidelity =
    declare("fidelity", "packet",
            "The level of detail. `packet` follows every frame through every device. `flow` takes "
            "messages as rates, and has no buffers.")
        .one_from(Networks::names);

}  // namespace

const Counter kNvlinkBytesCounter("nvlink.bytes", "Bytes copied between the GPUs of a server.");
const Counter kReroutesCounter("routing.reroutes",
                               "Times that the routes followed a link's going down or its return.");

bool is_network_thread_safe(const Settings& settings) {
  return Networks::is_thread_safe(settings.get(kFidelity));
}

std::unique_ptr<Network> make_network(const Settings& settings, const NetworkContext& context) {
  return Networks::find(settings.get(kFidelity))(context);
}

}  // namespace weft
