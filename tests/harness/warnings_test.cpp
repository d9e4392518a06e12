// Warnings about input that is valid, but may not be what the user means.

#include "support/testing.hpp"

namespace weft {
namespace {

/// Returns the warnings of `weft check`, and checks that `weft run` gives the same ones. `file` is
/// written to a file "f", which the scenario may name.
std::string warnings_of(const std::string& toml, const std::string& file = "") {
  const Workspace space;
  space.write("s.toml", toml);
  space.write("f", file);
  const test::Outcome checked = space.shell("weft check s.toml");
  EXPECT_EQ(checked.exit_status, 0) << checked.err;
  EXPECT_EQ(space.shell("weft run s.toml").err, checked.err);
  return checked.err;
}

const std::string kSmallIncast = "traffic.t = { pattern = 'incast', size = 64 }\n";
const std::string kFromF = "[traffic.t]\npattern = 'file'\nfile = 'f'\n";

}  // namespace

TEST(Warnings, OfSevenRnrRetries) {
  EXPECT_THAT(warnings_of(kSmallIncast + "hca.rnr_retries = 7"), HasSubstr("7 means no limit"));
  EXPECT_EQ(warnings_of(kSmallIncast + "hca.rnr_retries = 6"), "");
}

TEST(Warnings, OfAnAdapterOnALinkThatIsTooFastForIt) {
  const std::string toml = kSmallIncast + "hca.preset = 'connectx5'\nlink.rate = '100G'\n";
  EXPECT_EQ(warnings_of(toml), "");
  EXPECT_THAT(warnings_of(toml + "override.a = { match = 'host3', link.rate = '800G' }"),
              HasSubstr("host3: the connectx5 adapter is made for links of up to 100 Gb/s"));
}

TEST(Warnings, OfCongestionKeysForDatagrams) {
  const std::string toml = "traffic.d = { transport = 'ud', size = 64 }\n";
  EXPECT_EQ(warnings_of(toml), "");
  EXPECT_THAT(warnings_of(toml + "hca.dcqcn.g = 0.5"), HasSubstr("hca.dcqcn.g has no effect"));
  EXPECT_EQ(warnings_of(toml + kSmallIncast + "hca.dcqcn.g = 0.5"), "");
}

TEST(Warnings, OfAnEngineThatNoSourceGivesTheProduct) {
  const std::string toml = "traffic.t = { pattern = 'barrier', algorithm = 'sharp' }\n";
  for (const std::string preset :
       {"switch.preset = 'tomahawk5'\n", "switch.preset = 'spectrum4'\n"}) {
    EXPECT_THAT(warnings_of(toml + preset), HasSubstr("hypothetical"));
    EXPECT_EQ(warnings_of(toml + preset + "switch.reduction.trees = 3"), "");
    EXPECT_EQ(warnings_of(kSmallIncast + preset), "");
  }
  EXPECT_EQ(warnings_of(toml + "fabric.protocol = 'infiniband'\nswitch.preset = 'quantum2'"), "");
}

TEST(Warnings, OfFlowFiles) {
  EXPECT_THAT(warnings_of(kFromF, "1\n3 2 3 64 0\n4 2 3 64 0\n"), HasSubstr("from line 3 on"));
  const std::string packets = kFromF + "format = 'ns3_rdma'";
  EXPECT_THAT(warnings_of(packets, "1\n3 2 3 2 0 1\n"), HasSubstr("ships with 1,000 B"));
  EXPECT_EQ(warnings_of("link.mtu = 4096\n" + packets, "1\n3 2 3 2 0 1\n"), "");
}

TEST(Warnings, OfARunComeOnceEachAfterThoseOfItsInputs) {
  const Workspace space;
  space.write("f", "num_ranks 2\nrank 0 {\nsend 8b to 1 tag 0\n}\nrank 1 {\n}\n");
  EXPECT_THAT(space.run("hca.rnr_retries = 7\n" + kFromF).err,
              testing::MatchesRegex("[^\n]*no limit[^\n]*\n[^\n]*never received[^\n]*\n"));
}

TEST(Warnings, OfWorkloads) {
  const std::string layers = "\n1\nl -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 64 1\n";
  EXPECT_EQ(warnings_of(kFromF, "DATA all_gpus: 8" + layers), "");
  EXPECT_THAT(warnings_of(kFromF, "DATA all_gpus: 4" + layers), HasSubstr("would take all 8"));
  EXPECT_THAT(warnings_of(kFromF, "DATA pp: 2" + layers), "");
}

TEST(Warnings, OfAHomaFilesMean) {
  const std::string toml =
      "traffic.t = { pattern = 'poisson', cdf = 'f', cdf_unit = 1, count = 3 }";
  EXPECT_EQ(warnings_of(toml, "400\n200 0.75\n1000 1\n"), "");
  EXPECT_THAT(warnings_of(toml, "300\n200 0.75\n1000 1\n"),
              HasSubstr("f:1: the mean is given as 300 B"));
}

}  // namespace weft
