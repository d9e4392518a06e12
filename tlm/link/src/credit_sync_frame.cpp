#include <weft/link/detail/credit_sync_frame.hpp>

namespace weft {

Octets credit_sync_frame(MacAddress source, const CreditTotal& consumed) {
  constexpr MacAddress kLinkPartner = 0x0180'C200'0001;
  constexpr std::uint16_t kExperimentalType = 0x88B5;
  constexpr std::size_t kBytesBeforeFcs = 60;
  Octets octets;
  const auto put = [&](int bytes, std::uint64_t value) {
    while (bytes-- > 0) octets.push_back(static_cast<std::uint8_t>(value >> 8 * bytes));
  };
  put(6, kLinkPartner);
  put(6, source);
  put(2, kExperimentalType);
  put(1, consumed.lane);
  put(3, consumed.credits);
  octets.resize(kBytesBeforeFcs);
  return octets;
}

}  // namespace weft
