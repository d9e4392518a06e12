#include <weft/link/detail/credit_sync_frame.hpp>
#include <weft/wire/detail/big_endian.hpp>

namespace weft {

Octets credit_sync_frame(MacAddress source, const CreditTotal& consumed) {
  constexpr MacAddress kLinkPartner = 0x0180'C200'0001;
  constexpr std::uint16_t kExperimentalType = 0x88B5;
  constexpr std::size_t kBytesBeforeFcs = 60;
  Octets octets;
  append_big_endian(octets, 6, kLinkPartner);
  append_big_endian(octets, 6, source);
  append_big_endian(octets, 2, kExperimentalType);
  append_big_endian(octets, 1, consumed.lane);
  append_big_endian(octets, 3, consumed.credits);
  octets.resize(kBytesBeforeFcs);
  return octets;
}

}  // namespace weft
