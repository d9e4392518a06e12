// The frames from which the fuzzer starts. Scapy made the RoCEv2 frames, and the others are
// examples from the InfiniBand specification.

#include <fstream>

#include "fuzz/targets.hpp"
#include "support/testing.hpp"

namespace weft {

TEST(FrameSeeds, AreEachAFrameOfTheirProtocol) {
  for (const auto& [file, account] :
       std::map<std::string, std::string>{{"roce_write", "RoCEv2: a packet"},
                                          {"roce_tagged_ack", "RoCEv2: a packet"},
                                          {"roce_cnp", "RoCEv2: a packet"},
                                          {"pfc", "RoCEv2: flow control"},
                                          {"infiniband_write", "InfiniBand: a packet"},
                                          {"infiniband_credits", "InfiniBand: flow control"}}) {
    std::ifstream stream(WEFT_SOURCE_DIR "/tests/fuzz/seeds/frames/" + file + ".bin",
                         std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    EXPECT_THAT(test::fuzz_targets().at("frames")(bytes), HasSubstr(account)) << file;
  }
}

}  // namespace weft
