#include <map>

#include <weft/rtl/axi_lite_port.hpp>

#include "stimulus.hpp"

namespace weft::test::axi_lite_port_bench {
namespace {

/// Plays an AXI manager, which may have a write and a read in progress at once, and also the
/// registers behind the block.
class Bus {
 public:
  explicit Bus(Lockstep& bench) : bench_(bench) {}

  void run_cycle() {
    for (const char* valid : taken_) bench_[valid].set(0);
    taken_.clear();
    play_registers();
    ask();
    bench_["bready_i"].set(bench_.sometimes(2));
    bench_["rready_i"].set(bench_.sometimes(3));
    if (passes(bench_, "awvalid_i", "awready_o")) taken_ = {"awvalid_i", "wvalid_i"};
    if (passes(bench_, "arvalid_i", "arready_o")) taken_ = {"arvalid_i"};
    if (passes(bench_, "bvalid_o", "bready_i")) check_write();
    if (passes(bench_, "rvalid_o", "rready_i")) check_read();
  }

 private:
  static bool exists(std::uint64_t word) { return word % 5 != 0; }

  void play_registers() {
    const std::uint64_t word = bench_["word_o"].get();
    bench_["read_data_i"].set(was_read_ ? words_[word] : bench_.any("read_data_i"));
    bench_["is_refused_i"].set(!exists(word));
    was_read_ = bench_["read_o"].get() != 0;
    if (bench_["write_o"].get() != 0 && exists(word)) words_[word] = bench_["write_data_o"].get();
  }

  /// Starts new requests. A write's address and its data are offered independently.
  void ask() {
    if (!has_address_ && bench_.sometimes(0)) {
      has_address_ = true;
      bench_["awvalid_i"].set(1);
      bench_["awaddr_i"].set(bench_.any("awaddr_i"));
    }
    if (!has_data_ && bench_.sometimes(4)) {
      has_data_ = true;
      bench_["wvalid_i"].set(1);
      bench_["wdata_i"].set(bench_.any("wdata_i"));
      bench_["wstrb_i"].set(bench_.chance(0.9) ? 15 : bench_.below(15));
    }
    if (!is_reading_ && bench_.sometimes(1)) {
      is_reading_ = true;
      bench_["arvalid_i"].set(1);
      bench_["araddr_i"].set(bench_.any("araddr_i"));
    }
  }

  void check_write() {
    const std::uint64_t word = bench_["awaddr_i"].get() / 4;
    const bool is_done = exists(word) && bench_["wstrb_i"].get() == 15;
    bench_.require(has_address_ && has_data_ && bench_["bresp_o"].get() == (is_done ? 0 : 2),
                   "a write has its response");
    bench_.require(!is_done || words_[word] == bench_["wdata_i"].get(), "a write is carried out");
    bench_.cover("a write of less than a word", bench_["wstrb_i"].get() != 15);
    has_address_ = has_data_ = false;
  }

  void check_read() {
    const std::uint64_t word = bench_["araddr_i"].get() / 4;
    bench_.require(is_reading_ && bench_["rresp_o"].get() == (exists(word) ? 0 : 2) &&
                       bench_["rdata_o"].get() == words_[word],
                   "a read has its word");
    bench_.cover("a read that is refused", !exists(word));
    is_reading_ = false;
  }

  Lockstep& bench_;
  std::map<std::uint64_t, std::uint64_t> words_;
  std::vector<const char*> taken_;  ///< at the last edge
  bool has_address_ = false;
  bool has_data_ = false;
  bool is_reading_ = false;
  bool was_read_ = false;
};

void stimulate(Lockstep& bench) { run_afresh<Bus>(bench); }

const Bench<rtl::AxiLitePort, WEFT_AXI_LITE_PORT_VARIANTS> kBench(
    "axi_lite_port", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.awvalid_i, b.awready_o, b.awaddr_i, b.wvalid_i,
                      b.wready_o, b.wdata_i, b.wstrb_i, b.bvalid_o, b.bready_i, b.bresp_o,
                      b.arvalid_i, b.arready_o, b.araddr_i, b.rvalid_o, b.rready_i, b.rdata_o,
                      b.rresp_o, b.write_o, b.read_o, b.word_o, b.write_data_o, b.is_refused_i,
                      b.read_data_i);
    });

}  // namespace
}  // namespace weft::test::axi_lite_port_bench
