#pragma once

#include <weft/base/message.hpp>

namespace weft {

/// True if the message stays inside a server, where host n is in server n / `gpus_per_server`.
inline bool goes_by_nvlink(const Message& message, HostId gpus_per_server) {
  return message.may_use_nvlink &&
         message.source / gpus_per_server == message.destination / gpus_per_server;
}

}  // namespace weft
