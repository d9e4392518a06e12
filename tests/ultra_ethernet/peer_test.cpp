// Compares Weft with runs of uet-htsim, the Ultra Ethernet Consortium's simulator.

#include <weft/base/detail/text_file.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(UetHtsim, IsMatchedAndThePageIsUpToDate) {
  const auto outcome = Workspace().shell("'" WEFT_SOURCE_DIR
                                         "/scripts/compare-ultra-ethernet' \"$(command -v weft)\"");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("an ACK a packet"));
  EXPECT_THAT(read_text_file(WEFT_SOURCE_DIR "/docs/reference/validation.md"),
              HasSubstr(outcome.out));
}

}  // namespace weft
