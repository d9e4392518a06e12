#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include <weft/hca/dma_engine.hpp>
#include <weft/hca/hca.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

constexpr Bytes kPageBytes = 4096;
constexpr Bytes kMinRequestBytes = 128;
/// More than a packet's payload, or a batch of descriptors.
constexpr Bytes kLongestReadBytes = (1 << 20) - 1;

const PcieConfig& tagged_pcie_of(const Placement& placement) {
  if (!placement.plan.topology.is_host(placement.node)) {
    throw ValueError(placement.device_name() + " is a switch, which has no DMA engine",
                     "name a host");
  }
  const DmaConfig& config = placement.plan.hca_config(placement.node).dma;
  if (!config.pcie.tags) throw ValueError("RTL cannot have unlimited tags", "set hca.pcie.tags");
  if (!config.is_instant()) return config.pcie;
  throw ValueError(placement.device_name() + " reads in no time, and so has no DMA engine",
                   "set hca.pcie.read_latency, or choose an hca.preset");
}

/// Runs RTL in the place of an adapter's DMA read engine, and plays the host.
///
/// The model's reads have no addresses, so each read starts at a new page. The model times the
/// completions in order. Completions that are due together reach the RTL in a random interleaving.
class DmaEngineTransactor final : public Transactor {
 public:
  explicit DmaEngineTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        config_(tagged_pcie_of(placement)),
        random_(placement.plan.seed, placement.device_name() + ".completions") {
    if (rtl_.design().latency_cycles != 0)
      throw ValueError("a DMA engine's handshakes show its latency, and cannot lag",
                       "remove its LATENCY in CMake");
    const std::int64_t tags = config_.tags.value_or(0);
    rtl_.capacity("Tags", tags, "the reads that hca.pcie.tags allows");
    rtl_.configure("tag_limit_i", tags, "hca.pcie.tags");
    rtl_.configure("max_request_i",
                   __builtin_ctzll(config_.max_read_request_bytes / kMinRequestBytes),
                   "the code of hca.pcie.max_read_request");
    rtl_.pace_by(request_valid_);
  }

  void attach(NodeModule& device) override {
    dynamic_cast<Hca&>(device).dma()->pcie().replace_read_engine(std::make_unique<Proxy>(*this));
  }

 private:
  struct Proxy final : ReadEngine {
    explicit Proxy(DmaEngineTransactor& transactor) : owner(transactor) {}
    void start_read(Bytes bytes, Picoseconds earliest_ps) override {
      owner.start_read(bytes, earliest_ps);
    }
    Picoseconds request_time(std::size_t outstanding, Picoseconds earliest_ps,
                             Picoseconds oldest_done_ps) override {
      return owner.request_time(outstanding, earliest_ps, oldest_done_ps);
    }
    Bytes next_request_bytes(std::size_t outstanding, Bytes bytes_left) override {
      return owner.next_request_bytes(outstanding,
                                      owner.model_.next_request_bytes(outstanding, bytes_left));
    }

    DmaEngineTransactor& owner;
  };

  struct Request {
    std::uint64_t tag;
    std::uint64_t offset;
    Bytes bytes;
    bool ends_read;
  };

  void start_read(Bytes bytes, Picoseconds earliest_ps) {
    rtl_.catch_up(earliest_ps);
    address_ = (address_ + kPageBytes) / kPageBytes * kPageBytes;
    bytes_left_ = bytes;
    descriptor_address_.set(address_);
    descriptor_bytes_.set(bytes);
    descriptor_offset_.set(offset_);
    address_ = descriptor_address_.get();
    descriptor_valid_.set(1);
    rtl_.await(descriptor_ready_);
    rtl_.pulse(descriptor_valid_);
  }

  /// The model computes a whole read when the read starts, so these times are ahead of the
  /// fabric's.
  Picoseconds request_time(std::size_t outstanding, Picoseconds earliest_ps,
                           Picoseconds oldest_done_ps) {
    rtl_.catch_up(earliest_ps);
    complete_all_but(outstanding);
    const bool has_tag = model_.has_tag(outstanding);
    if (outstanding == 0) {
      rtl_.await(request_valid_);
    } else if (has_tag) {
      // The RTL may be slow, or may need the oldest request's tag.
      const Picoseconds wait_ps = oldest_done_ps - std::max(earliest_ps, rtl_.taken_ps());
      rtl_.await(request_valid_, rtl_.replaces() ? count_of(wait_ps / rtl_.duration_of(1))
                                                 : RtlHarness::kPatienceCycles);
    }
    const Picoseconds turn_ps = rtl_.turn();
    if (rtl_.decide(request_valid_, has_tag ? 1 : 0) == 0) return kNever;
    return rtl_.replaces() && !rtl_.has_failed() ? turn_ps : earliest_ps;
  }

  Bytes next_request_bytes(std::size_t outstanding, Bytes model) {
    complete_all_but(outstanding);
    rtl_.expect(request_valid_, 1);
    rtl_.expect(request_address_, address_);
    const auto bytes = static_cast<Bytes>(rtl_.decide(request_bytes_, model));
    if (bytes < 1 || bytes > model) rtl_.expect(request_bytes_, model);
    const std::uint64_t tag = request_tag_.get();
    if (std::any_of(requests_.begin(), requests_.end(),
                    [&](const Request& request) { return request.tag == tag; })) {
      rtl_.fail(fmt::format("{} is {}, which is in use", request_tag_.name(), tag));
    }
    if (rtl_.has_failed()) return model;

    requests_.push_back({tag, offset_, bytes, bytes == bytes_left_});
    address_ += count_of(bytes);
    offset_ += count_of(bytes);
    bytes_left_ -= bytes;
    rtl_.request(request_ready_);
    if (bytes_left_ == 0 || !model_.has_tag(requests_.size())) rtl_.excuse_interval();
    return bytes;
  }

  /// Completes the oldest requests, until only `outstanding` remain. The RTL then gets one cycle
  /// per tag, in which to free the tag and report any finished read.
  void complete_all_but(std::size_t outstanding) {
    if (rtl_.has_failed() || requests_.size() == outstanding) return;
    const auto end = requests_.end() - static_cast<std::ptrdiff_t>(outstanding);
    std::vector<Request> due(requests_.begin(), end);
    requests_.erase(requests_.begin(), end);
    const std::size_t tags = due.size();
    const auto reads_due =
        std::count_if(due.begin(), due.end(), [](const Request& one) { return one.ends_read; });

    std::uint64_t reads_done = 0;
    while (!due.empty()) {
      std::swap(due[random_.below(due.size())], due.back());
      send_completion(due.back());
      if (due.back().bytes == 0) due.pop_back();
      reads_done += done_.get();
    }
    for (std::size_t cycle = 0; cycle < tags; ++cycle) {
      rtl_.step();
      reads_done += done_.get();
    }
    if (reads_done == static_cast<std::uint64_t>(reads_due)) return;
    rtl_.fail(fmt::format("{} counts {} finished reads in the RTL and {} in the model",
                          done_.name(), reads_done, reads_due));
  }

  void send_completion(Request& request) {
    const Bytes bytes = std::min(request.bytes, config_.max_payload_bytes);
    completion_tag_.set(request.tag);
    completion_bytes_.set(bytes);
    rtl_.pulse(completion_valid_);
    rtl_.expect(unexpected_, 0);
    rtl_.expect(write_valid_, 1);
    rtl_.expect(write_offset_, request.offset & UINT64_MAX >> (64 - write_offset_.width()));
    request.offset += count_of(bytes);
    request.bytes -= bytes;
  }

  RtlHarness& rtl_;
  const PcieConfig& config_;
  TaggedReads model_{config_};
  Random random_;
  std::uint64_t address_ = 0;
  std::uint64_t offset_ = 0;  ///< in the send buffer; it is cut to the pin's width when used
  Bytes bytes_left_ = 0;
  std::deque<Request> requests_;

  Pin descriptor_valid_ = rtl_.input("descriptor_valid_i");
  Pin descriptor_ready_ = rtl_.output("descriptor_ready_o");
  Pin descriptor_address_ = rtl_.input("descriptor_address_i", UINT32_MAX, "an address");
  Pin descriptor_bytes_ = rtl_.input("descriptor_bytes_i", kLongestReadBytes, "the longest read");
  Pin descriptor_offset_ = rtl_.input("descriptor_offset_i");
  Pin request_valid_ = rtl_.output("request_valid_o");
  Pin request_ready_ = rtl_.input("request_ready_i");
  Pin request_address_ = rtl_.output("request_address_o");
  Pin request_bytes_ = rtl_.output("request_bytes_o");
  Pin request_tag_ = rtl_.output("request_tag_o");
  Pin completion_valid_ = rtl_.input("completion_valid_i");
  Pin completion_tag_ = rtl_.input("completion_tag_i");
  Pin completion_bytes_ = rtl_.input("completion_bytes_i", kPageBytes, "a completion");
  Pin write_valid_ = rtl_.output("write_valid_o");
  Pin write_offset_ = rtl_.output("write_offset_o");
  Pin unexpected_ = rtl_.output("unexpected_o");
  Pin done_ = rtl_.output("done_o");
};

const Transactors::Shipped kDmaEngineTransactor("dma_engine", make_transactor<DmaEngineTransactor>);

}  // namespace
}  // namespace weft
