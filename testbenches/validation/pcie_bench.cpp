// Repeats the measurements of pcie-bench on Weft's model of a PCIe link, with no adapter. The link
// is Gen3 x8, with payloads of 256 B and read requests of 512 B.
//
// Usage: weft_pcie_bench write|read|latency BYTES. It prints Gb/s, or ns for the latency.

#include <cstdio>
#include <string>

#include <systemc>

#include <weft/hca/pcie.hpp>

int sc_main(int argc, char** argv) {
  const std::string test = argc == 3 ? argv[1] : "";
  if (test != "write" && test != "read" && test != "latency") {
    std::fputs("Usage: weft_pcie_bench write|read|latency BYTES\n", stderr);
    return 2;
  }
  const weft::Bytes bytes = weft::parse_size(argv[2]);
  // This memory latency makes the smallest read take the time that pcie-bench measured.
  const weft::MemoryPath host{585 * weft::kNanosecond};
  weft::PcieLink link({3, 8, 256, 512});
  const int transfers = test == "latency" ? 1 : 100'000;
  weft::Picoseconds end_ps = 0;
  for (int i = 0; i < transfers; ++i)
    end_ps = test == "write" ? link.write(bytes, host, 0) : link.read(bytes, host, 0);
  std::printf("%f\n", test == "latency" ? weft::in_ns(end_ps)
                                        : weft::ratio(8 * bytes * transfers * 1000, end_ps));
  return 0;
}
