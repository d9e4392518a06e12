#include <algorithm>
#include <deque>
#include <optional>

#include <weft/rtl/dma_engine.hpp>

#include "lockstep.hpp"

namespace weft::test::dma_engine_bench {
namespace {

/// A host that answers reads in pieces and in any order, and checks the engine's outputs.
class Host {
 public:
  explicit Host(Lockstep& bench)
      : bench_(bench),
        address_mask_(UINT64_MAX >> (64 - bench.parameter("AddressBits"))),
        offset_mask_(UINT64_MAX >> (64 - bench.parameter("LengthBits"))) {
    const std::uint64_t code = bench.below(8);
    bench["max_request_i"].set(code);
    max_bytes_ = std::min<std::uint64_t>(128U << code, kPageBytes);
    bench["tag_limit_i"].set(bench.chance(0.5) ? tags() : 1 + bench.below(tags()));
  }

  void run_cycle() {
    check_last_completion();
    check_done();
    send_completion();
    const Span descriptor{bench_.any("descriptor_address_i"),
                          1 + bench_.up_to(std::min(offset_mask_ - 1, 4 * max_bytes_)),
                          bench_.any("descriptor_offset_i")};
    bench_["descriptor_valid_i"].set(bench_.sometimes(0));
    bench_["descriptor_address_i"].set(descriptor.address);
    bench_["descriptor_bytes_i"].set(descriptor.bytes);
    bench_["descriptor_offset_i"].set(descriptor.offset);
    bench_["request_ready_i"].set(bench_.sometimes(1));
    bench_.settle();

    if (is_high("request_valid_o") && is_high("request_ready_i")) take_request();
    if (is_high("descriptor_valid_i") && is_high("descriptor_ready_o")) {
      bench_.require(unasked_.bytes == 0, "a descriptor is read to its end");
      unasked_ = descriptor;
      unplaced_bytes_.push_back(descriptor.bytes);
    }
    bench_.cover("a wait for a tag", unasked_.bytes != 0 && reads_.size() == tags());
  }

 private:
  static constexpr std::uint64_t kPageBytes = 4096;

  struct Span {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t offset = 0;
  };

  struct Read {
    std::uint64_t tag;
    Span unanswered;
    std::size_t descriptor;
  };

  bool is_high(const char* port) const { return bench_[port].get() != 0; }
  std::size_t tags() const { return static_cast<std::size_t>(bench_.parameter("Tags")); }

  std::deque<Read>::iterator read_with(std::uint64_t tag) {
    return std::find_if(reads_.begin(), reads_.end(),
                        [&](const Read& read) { return read.tag == tag; });
  }

  void skip(Span& span, std::uint64_t bytes) const {
    span = {(span.address + bytes) & address_mask_, span.bytes - bytes,
            (span.offset + bytes) & offset_mask_};
  }

  void take_request() {
    const std::uint64_t page_bytes = kPageBytes - unasked_.address % kPageBytes;
    const std::uint64_t bytes = std::min({unasked_.bytes, max_bytes_, page_bytes});
    const std::uint64_t tag = bench_["request_tag_o"].get();
    bench_.require(bench_["request_address_o"].get() == unasked_.address &&
                       bench_["request_bytes_o"].get() == bytes && bytes != 0,
                   "a request is for the next bytes, and as many as PCIe allows");
    bench_.require(tag < tags() && read_with(tag) == reads_.end(), "a request's tag is free");
    bench_.require(reads_.size() < bench_["tag_limit_i"].get(), "the tags keep to their limit");
    bench_.cover("a 4 KiB boundary", page_bytes < std::min(unasked_.bytes, max_bytes_));
    bench_.cover("a send buffer that wraps", unasked_.offset + bytes > offset_mask_);
    reads_.push_back({tag, {0, bytes, unasked_.offset}, finished_ + unplaced_bytes_.size() - 1});
    skip(unasked_, bytes);
  }

  /// A few completions are invalid: for a tag that is not in use, or longer than their request.
  void send_completion() {
    const bool is_stray = bench_.chance(0.02);
    const bool sends = is_stray || (!reads_.empty() && bench_.sometimes(2));
    std::uint64_t tag = bench_.any("completion_tag_i");
    std::uint64_t bytes = 1 + bench_.up_to(kPageBytes - 1);
    if (sends && !is_stray) {
      const Read& read = reads_[bench_.up_to(reads_.size() - 1)];
      tag = read.tag;
      bytes = bench_.chance(0.6) ? read.unanswered.bytes : 1 + bench_.below(read.unanswered.bytes);
    }
    bench_["completion_valid_i"].set(sends);
    bench_["completion_tag_i"].set(tag);
    bench_["completion_bytes_i"].set(bytes);

    const auto read = read_with(tag);
    due_offset_.reset();
    is_error_due_ = sends && (read == reads_.end() || bytes > read->unanswered.bytes);
    if (!sends || is_error_due_) return;
    bench_.cover("a completion that overtakes", read != reads_.begin() || tags() == 1);
    due_offset_ = read->unanswered.offset;
    unplaced_bytes_[read->descriptor - finished_] -= bytes;
    skip(read->unanswered, bytes);
    if (read->unanswered.bytes == 0) reads_.erase(read);
  }

  void check_last_completion() {
    bench_.require(is_high("unexpected_o") == is_error_due_, "only a stray completion is refused");
    bench_.require(is_high("write_valid_o") == due_offset_.has_value() &&
                       (!due_offset_ || bench_["write_offset_o"].get() == *due_offset_),
                   "a completion's data goes to its place");
    bench_.cover("a stray completion", is_error_due_);
  }

  void check_done() {
    const bool is_whole = !unplaced_bytes_.empty() && unplaced_bytes_.front() == 0;
    cycles_whole_ = is_whole ? cycles_whole_ + 1 : 0;
    bench_.require(cycles_whole_ <= tags() + 1, "a whole descriptor is reported");
    if (!is_high("done_o")) return;
    bench_.require(is_whole, "a descriptor that is done has all of its data");
    unplaced_bytes_.pop_front();
    ++finished_;
    cycles_whole_ = 0;
  }

  Lockstep& bench_;
  std::uint64_t address_mask_;
  std::uint64_t offset_mask_;
  std::uint64_t max_bytes_;
  Span unasked_;
  std::deque<Read> reads_;
  std::deque<std::uint64_t> unplaced_bytes_;  ///< by descriptor, from the oldest unfinished
  std::size_t finished_ = 0;
  std::size_t cycles_whole_ = 0;
  std::optional<std::uint64_t> due_offset_;
  bool is_error_due_ = false;
};

void stimulate(Lockstep& bench) {
  std::optional<Host> host;
  while (bench.next_cycle()) {
    if (bench.was_reset()) host.emplace(bench);
    host->run_cycle();
  }
}

const Bench<rtl::DmaEngine, WEFT_DMA_ENGINE_VARIANTS> kBench("dma_engine", stimulate, [](auto& b) {
  return std::tie(b.clk_i, b.rst_ni, b.max_request_i, b.tag_limit_i, b.descriptor_valid_i,
                  b.descriptor_ready_o, b.descriptor_address_i, b.descriptor_bytes_i,
                  b.descriptor_offset_i, b.request_valid_o, b.request_ready_i, b.request_address_o,
                  b.request_bytes_o, b.request_tag_o, b.completion_valid_i, b.completion_tag_i,
                  b.completion_bytes_i, b.write_valid_o, b.write_offset_o, b.unexpected_o,
                  b.done_o);
});

}  // namespace
}  // namespace weft::test::dma_engine_bench
