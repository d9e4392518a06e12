// The texts of reasons that several places report. Equal texts are summed into one part of the
// losses.
#pragma once

#include <string_view>

namespace weft {

constexpr std::string_view kNotReady =
    "its adapter had no packet ready: see PCIe, memory, the send buffer, the message rate, the "
    "cache and jitter";
constexpr std::string_view kNoReceive = "no receive was posted";
constexpr std::string_view kReplayed = "the link's retry sent frames again";
constexpr std::string_view kSlowLink = "this link was slower than the best time counts on";
constexpr std::string_view kTreeWaited = "its tree waited for the other members and the engines";

}  // namespace weft
