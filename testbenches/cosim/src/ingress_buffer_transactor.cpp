#include <algorithm>
#include <array>
#include <deque>

#include <fmt/format.h>

#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/switch/mmu.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

/// By the value of drop_o.
constexpr std::array<std::optional<DropCause>, 5> kDrops{
    std::nullopt, DropCause::kIngressThreshold, DropCause::kEgressThreshold, DropCause::kPoolFull,
    DropCause::kHeadroomFull};

BufferPartition pool_ledger_of(const Placement& placement) {
  placement.switch_config();  // refuses a host
  if (!placement.plan.link.uses_credits())
    return buffer_partition_of(placement.plan, placement.node);
  throw ValueError("an InfiniBand switch has no shared pool: its ports keep the accounts",
                   "use the block credit_manager");
}

/// The model only counts cells. Here each is also written and read, and must be a free one when it
/// is given out and leave its queue in order.
class IngressBufferTransactor final : public Transactor, private Mmu::StandIn {
 public:
  explicit IngressBufferTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        ledger_(pool_ledger_of(placement)),
        config_(placement.switch_config().buffer),
        ports_(rtl_.capacity("Ports", placement.port_count(), "the switch's ports")),
        cells_(rtl_.capacity("Cells", ledger_.total, "switch.buffer.size and cell")),
        model_(config_, ledger_, placement.plan.link.pfc_priorities, placement.port_count()),
        queues_(placement.port_count() * kEthernetPriorities),
        is_held_(cells_) {
    rtl_.capacity("Priorities", kEthernetPriorities, "Ethernet's priorities");
    rtl_.configure("lossless_i", placement.plan.link.pfc_priorities, "the mask of PFC priorities");
    configure_cells("shared_cells_i", ledger_.shared, "the shared pool");
    configure_cells("headroom_cells_i", ledger_.headroom, "the headroom pool");
    configure_cells("reserved_cells_i", config_.cells_in(config_.reserved_bytes),
                    "switch.buffer.reserved");
    configure_cells("xon_offset_i", config_.cells_in(config_.xon_offset_bytes),
                    "switch.pfc.xon_offset");
    configure_vectors();
  }

  void attach(Device& device) override { block_of<Mmu>(device).hand_over_to(*this); }

 private:
  using AdmissionRequest = Mmu::AdmissionRequest;

  /// More than the whole memory is the same as any other amount that can never be had.
  Cells clamped(Cells cells) const { return std::min<Cells>(cells, cells_ + 1); }

  void configure_cells(const std::string& name, Cells cells, const std::string& what) {
    rtl_.configure(name, clamped(cells), what + " in cells");
  }

  void configure_vectors() {
    const Pin headroom = rtl_.input("port_headroom_i");
    const int count_bits = rtl_.field_bits(headroom, ports_, cells_ + 1, "a count of cells");
    for (std::size_t port = 0; port < ledger_.port_headroom.size(); ++port) {
      headroom.set_field(static_cast<int>(port), count_bits, clamped(ledger_.port_headroom[port]));
    }
    const Pin alphas = rtl_.input("alphas_i");
    const Pin limits = rtl_.input("limits_i");
    int index = 0;
    for (const ThresholdConfig& config :
         {config_.ingress, config_.lossless_egress, config_.lossy_egress}) {
      const Threshold threshold(config, config_.cell_bytes);
      const std::int64_t alpha = threshold.alpha();
      const Cells limit = std::min(threshold.limit(), Cells{2} * cells_ + 1);
      alphas.set_field(index, rtl_.field_bits(alphas, 3, alpha, "an alpha in 65,536ths"), alpha);
      limits.set_field(index++, rtl_.field_bits(limits, 3, limit, "a limit in cells"), limit);
    }
  }

  Mmu::Admission admit(const AdmissionRequest& claim) override {
    Mmu::Admission admission = model_.admit(claim);
    present(claim, admit_);
    const std::uint64_t drop = rtl_.decide(
        drop_, std::find(kDrops.begin(), kDrops.end(), admission.drop) - kDrops.begin());
    if (drop >= kDrops.size()) {
      rtl_.fail(fmt::format("{} is {}, which is no cause", drop_.name(), drop));
      return admission;
    }
    admission = {kDrops[drop], rtl_.decide(pause_, admission.starts_pause) != 0};
    peak_headroom_ = std::max(peak_headroom_, read_accounts(claim));
    if (!admission.drop) write_cells(claim);
    return admission;
  }

  bool release(const AdmissionRequest& claim) override {
    const bool resumes = model_.release(claim);
    present(claim, release_);
    const bool decided = rtl_.decide(resume_, resumes) != 0;
    read_accounts(claim);
    read_cells(claim);
    return decided;
  }

  Cells peak_headroom() const override { return peak_headroom_; }
  bool is_empty() const override { return held_ == 0 && free_shared_ == ledger_.shared; }
  const Mmu& accounts() const override { return model_; }

  void present(const AdmissionRequest& claim, const Pin& strobe) {
    ingress_.set(claim.ingress);
    priority_.set(claim.priority);
    egress_.set(claim.egress);
    egress_priority_.set(claim.egress_priority);
    claimed_cells_.set(clamped(claim.cells));
    rtl_.request(strobe);
    rtl_.expect(valid_, 1);
  }

  /// Returns the ingress's headroom.
  Cells read_accounts(const AdmissionRequest& claim) {
    free_shared_ = rtl_.decide(free_shared_pin_, model_.free_shared());
    return rtl_.decide(headroom_, model_.usage(claim.ingress, claim.priority).headroom);
  }

  std::deque<std::uint64_t>& queue_of(const AdmissionRequest& claim) {
    return queues_[claim.egress * kEthernetPriorities + claim.egress_priority];
  }

  void write_cells(const AdmissionRequest& claim) {
    held_ += claim.cells;
    for (Cells left = claim.cells; left > 0 && !rtl_.has_failed(); --left) {
      rtl_.expect(is_writing_, 1);
      const std::uint64_t cell = write_cell_.get();
      if (cell >= is_held_.size() || is_held_[cell]) {
        return rtl_.fail(
            fmt::format("{} is {}, which is not a free cell", write_cell_.name(), cell));
      }
      is_held_[cell] = true;
      queue_of(claim).push_back(cell);
      rtl_.request(write_);
    }
    rtl_.expect(is_writing_, 0);
    rtl_.expect(free_cells_, cells_ - held_);
  }

  void read_cells(const AdmissionRequest& claim) {
    held_ -= claim.cells;
    std::deque<std::uint64_t>& queue = queue_of(claim);
    for (Cells left = claim.cells; left > 0 && !rtl_.has_failed(); --left) {
      rtl_.expect(can_read_, 1);
      rtl_.expect(read_cell_, queue.front());
      is_held_[queue.front()] = false;
      queue.pop_front();
      rtl_.request(read_);
    }
    rtl_.expect(is_reading_, 0);
    rtl_.expect(free_cells_, cells_ - held_);
  }

  RtlHarness& rtl_;
  BufferPartition ledger_;
  const BufferConfig& config_;
  int ports_;
  int cells_;
  Mmu model_;
  std::vector<std::deque<std::uint64_t>> queues_;
  std::vector<bool> is_held_;  ///< by cell
  Cells held_ = 0;
  Cells free_shared_ = ledger_.shared;
  Cells peak_headroom_ = 0;
  Pin admit_ = rtl_.input("admit_i");
  Pin release_ = rtl_.input("release_i");
  Pin ingress_ = rtl_.input("ingress_i", ports_ - 1, "the last port");
  Pin egress_ = rtl_.input("egress_i", ports_ - 1, "the last port");
  Pin priority_ = rtl_.input("priority_i", kEthernetPriorities - 1, "the last priority");
  Pin egress_priority_ =
      rtl_.input("egress_priority_i", kEthernetPriorities - 1, "the last priority");
  Pin claimed_cells_ = rtl_.input("cells_i", cells_ + 1, "a count of cells");
  Pin write_ = rtl_.input("write_i");
  Pin read_ = rtl_.input("read_i");
  Pin valid_ = rtl_.output("valid_o");
  Pin drop_ = rtl_.output("drop_o");
  Pin pause_ = rtl_.output("pause_o");
  Pin resume_ = rtl_.output("resume_o");
  Pin headroom_ = rtl_.output("headroom_o");
  Pin is_writing_ = rtl_.output("is_writing_o");
  Pin write_cell_ = rtl_.output("write_cell_o");
  Pin is_reading_ = rtl_.output("is_reading_o");
  Pin can_read_ = rtl_.output("can_read_o");
  Pin read_cell_ = rtl_.output("read_cell_o");
  Pin free_shared_pin_ = rtl_.output("free_shared_o");
  Pin free_cells_ = rtl_.output("free_cells_o");
};

const Transactors::Entry kIngressBufferTransactor("ingress_buffer",
                                                  make_transactor<IngressBufferTransactor>);

}  // namespace
}  // namespace weft
