#include <algorithm>
#include <array>
#include <deque>

#include <fmt/format.h>

#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/switch/mmu.hpp>
#include <weft/switch/switch.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

/// The drop cause for each value of drop_o.
constexpr std::array<std::optional<DropCause>, 5> kDrops{
    std::nullopt, DropCause::kIngressThreshold, DropCause::kEgressThreshold, DropCause::kPoolFull,
    DropCause::kHeadroomFull};

BufferPartition pool_ledger_of(const Placement& placement) {
  if (!placement.switch_config().buffer.has_shared_pool)
    throw ValueError("an InfiniBand switch has no shared pool: its ports keep the accounts",
                     "use the block credit_manager");
  placement.require_choice("switch.buffer.policy", "dynamic");
  BufferPartition ledger = buffer_partition_of(placement.plan, placement.node);
  const auto& lanes = ledger.pausable_lanes;
  if (std::any_of(lanes.begin(), lanes.end(),
                  [&](LaneMask each) { return each != placement.plan.link.lossless_lanes; })) {
    throw ValueError(
        "the RTL pauses the same priorities at every port",
        R"(give all of the switch's links link.flow_control = "pfc", and no class `pfc`)");
  }
  const BufferConfig& buffer = placement.switch_config().buffer;
  const bool has_lossy_reserve =
      std::any_of(ledger.profiles.begin(), ledger.profiles.end(),
                  [](const auto& each) { return !each.is_lossless && each.reserved > 0; });
  if (!buffer.pools.empty() || buffer.descriptors || has_lossy_reserve) {
    throw ValueError(
        "the RTL has one pool, counts no descriptors, and has no reserve for a lossy input",
        "remove switch.pool, switch.buffer.descriptors and a lossy class's `reserved`");
  }
  return ledger;
}

/// Runs RTL as a switch's MMU and buffer policy.
///
/// The model only counts cells. The RTL also writes and reads each cell, so the transactor checks
/// that a cell is free when it is allocated, and that cells leave a queue in order. The RTL stands
/// for the first slice. It has one set of thresholds, so each request first loads those of its
/// class.
class IngressBufferTransactor final : public Transactor {
 public:
  explicit IngressBufferTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        ledger_(pool_ledger_of(placement)),
        ports_(rtl_.capacity("Ports", placement.port_count(), "the switch's ports")),
        cells_(rtl_.capacity("Cells", slice().total, "switch.buffer.size and cell")),
        accounts_(ledger_),
        thresholds_(accounts_, placement.plan.link.default_priority),
        queues_(placement.port_count() * kEthernetPriorities),
        is_held_(cells_) {
    rtl_.capacity("Priorities", kEthernetPriorities, "Ethernet's priorities");
    rtl_.configure("lossless_i", placement.plan.link.pfc_priorities, "the mask of PFC priorities");
    configure_cells("shared_cells_i", slice().shared, "the shared pool");
    configure_cells("headroom_cells_i", slice().headroom, "the headroom pool");
    // Try every profile now, so that one that does not fit the RTL is refused before the run.
    for (PortId port = 0; port < ledger_.port_count(); ++port) {
      for (Lane priority = 0; priority < kEthernetPriorities; ++priority)
        configure_for({port, port, priority});
    }
    rtl_.allow_refusal();
  }

  void attach(NodeModule& device) override {
    switch_ = &dynamic_cast<Switch&>(device);
    switch_->traffic_manager().policy().replace(std::make_unique<Proxy>(*this));
  }

 private:
  struct Proxy final : BufferPolicy {
    explicit Proxy(IngressBufferTransactor& transactor) : owner(transactor) {}
    Admission admit(const AdmissionRequest& request, const Packet& packet,
                    Picoseconds now) override {
      return owner.admit(request, packet, now);
    }
    void on_release(const AdmissionRequest& released, Picoseconds now) override {
      resumes = owner.release(released, now);
    }
    bool may_resume(const AdmissionRequest& /*released*/) override { return resumes; }
    Cells ingress_limit() const override { return owner.thresholds_.ingress_limit(); }

    IngressBufferTransactor& owner;
    bool resumes = false;
  };

  /// Limits a count to one more than the memory has. All larger counts behave alike, and might not
  /// fit the pins.
  Cells clamped(Cells cells) const { return std::min<Cells>(cells, cells_ + 1); }

  void configure_cells(const std::string& name, Cells cells, const std::string& what) {
    rtl_.configure(name, clamped(cells), what + " in cells");
  }

  const BufferPartition::Slice& slice() const { return ledger_.slices.front(); }

  void configure_for(const AdmissionRequest& request) {
    const BufferProfile& input = ledger_.profile(request.ingress, request.priority);
    const BufferProfile& output = ledger_.profile(request.egress, request.egress_priority);
    if (input.is_lossless) {
      const int count_bits =
          rtl_.field_bits(port_headroom_, ports_, cells_ + 1, "a count of cells");
      port_headroom_.set_field(request.ingress, count_bits, clamped(input.headroom));
    }
    if (std::exchange(configured_, {&input, &output}) == std::pair(&input, &output)) return;
    if (input.is_lossless || ledger_.pausable_lanes.front() == 0) {
      configure_cells("reserved_cells_i", input.reserved, "switch.buffer.reserved");
      configure_cells("xon_offset_i", input.xon_offset, "switch.pfc.xon_offset");
    }
    int index = 0;
    for (const Threshold& threshold :
         {input.ingress, output.lossless_egress, output.lossy_egress}) {
      const std::int64_t alpha = threshold.alpha();
      const Cells limit = std::min(threshold.limit(), Cells{2} * cells_ + 1);
      alphas_.set_field(index, rtl_.field_bits(alphas_, 3, alpha, "an alpha in 65,536ths"), alpha);
      limits_.set_field(index++, rtl_.field_bits(limits_, 3, limit, "a limit in cells"), limit);
    }
  }

  /// The switch's own Mmu carries out the decision, so the RTL's answer is returned as an
  /// Admission.
  Admission admit(const AdmissionRequest& request, const Packet& packet, Picoseconds now) {
    const Cells headroom_before = accounts_.usage(request.ingress, request.priority).headroom;
    const Admission answer = thresholds_.admit(request, packet, now);
    const Mmu::Outcome expected = accounts_.admit(request, answer);
    present(request, admit_);
    if (rtl_.taken_ps() > now)
      switch_->stall_ingress(switch_->pipeline().pipeline_of(request.ingress), rtl_.taken_ps());
    const std::uint64_t code =
        rtl_.decide(drop_, std::find(kDrops.begin(), kDrops.end(), expected.drop) - kDrops.begin());
    if (code >= kDrops.size()) {
      rtl_.fail(fmt::format("{} is {}, which is no cause", drop_.name(), code));
      return answer;
    }
    const std::optional<DropCause> drop = kDrops[code];
    const bool pauses = rtl_.decide(pause_, expected.starts_pause) != 0;
    const bool takes_headroom = read_accounts(request) > headroom_before;
    if (!drop) write_cells(request);
    if (drop == expected.drop && pauses == expected.starts_pause) return answer;
    return drop                       ? Admission::drop(*drop)
           : pauses || takes_headroom ? Admission::pause()
                                      : Admission::accept();
  }

  bool release(const AdmissionRequest& request, Picoseconds now) {
    const bool resumes = accounts_.release(request, thresholds_, now);
    present(request, release_);
    const bool decided = rtl_.decide(resume_, resumes) != 0;
    read_accounts(request);
    read_cells(request);
    return decided;
  }

  void present(const AdmissionRequest& request, const Pin& strobe) {
    rtl_.catch_up();
    configure_for(request);
    ingress_.set(request.ingress);
    priority_.set(request.priority);
    egress_.set(request.egress);
    egress_priority_.set(request.egress_priority);
    requested_cells_.set(clamped(request.cells));
    rtl_.request(strobe);
    rtl_.expect_answer(valid_);
  }

  /// Checks the RTL's counts of cells. Returns the headroom that the request's input is using.
  Cells read_accounts(const AdmissionRequest& request) {
    rtl_.decide(free_shared_, accounts_.free_shared());
    return rtl_.decide(headroom_, accounts_.usage(request.ingress, request.priority).headroom);
  }

  std::deque<std::uint64_t>& queue_of(const AdmissionRequest& request) {
    return queues_[request.egress * kEthernetPriorities + request.egress_priority];
  }

  void write_cells(const AdmissionRequest& request) {
    held_ += request.cells;
    for (Cells left = request.cells; left > 0 && !rtl_.has_failed(); --left) {
      rtl_.expect(is_writing_, 1);
      const std::uint64_t cell = write_cell_.get();
      if (cell >= is_held_.size() || is_held_[cell]) {
        return rtl_.fail(
            fmt::format("{} is {}, which is not a free cell", write_cell_.name(), cell));
      }
      is_held_[cell] = true;
      queue_of(request).push_back(cell);
      rtl_.pulse(write_);
    }
    rtl_.expect(is_writing_, 0);
    rtl_.expect(free_cells_, cells_ - held_);
  }

  void read_cells(const AdmissionRequest& request) {
    held_ -= request.cells;
    std::deque<std::uint64_t>& queue = queue_of(request);
    for (Cells left = request.cells; left > 0 && !rtl_.has_failed(); --left) {
      rtl_.expect(can_read_, 1);
      rtl_.expect(read_cell_, queue.front());
      is_held_[queue.front()] = false;
      queue.pop_front();
      rtl_.pulse(read_);
    }
    if (held_ == 0) rtl_.expect(free_shared_, clamped(slice().shared));
    rtl_.expect(is_reading_, 0);
    rtl_.expect(free_cells_, cells_ - held_);
  }

  RtlHarness& rtl_;
  Switch* switch_ = nullptr;
  BufferPartition ledger_;
  int ports_;
  int cells_;
  Mmu accounts_;
  DynamicThresholds thresholds_;
  std::vector<std::deque<std::uint64_t>> queues_;
  std::vector<bool> is_held_;  ///< by cell
  Cells held_ = 0;
  std::pair<const BufferProfile*, const BufferProfile*> configured_{};
  Pin port_headroom_ = rtl_.input("port_headroom_i");
  Pin alphas_ = rtl_.input("alphas_i");
  Pin limits_ = rtl_.input("limits_i");
  Pin admit_ = rtl_.input("admit_i");
  Pin release_ = rtl_.input("release_i");
  Pin ingress_ = rtl_.input("ingress_i", ports_ - 1, "the last port");
  Pin egress_ = rtl_.input("egress_i", ports_ - 1, "the last port");
  Pin priority_ = rtl_.input("priority_i", kEthernetPriorities - 1, "the last priority");
  Pin egress_priority_ =
      rtl_.input("egress_priority_i", kEthernetPriorities - 1, "the last priority");
  Pin requested_cells_ = rtl_.input("cells_i", cells_ + 1, "a count of cells");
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
  Pin free_shared_ = rtl_.output("free_shared_o");
  Pin free_cells_ = rtl_.output("free_cells_o");
};

void slow_admission(SwitchConfig& config, Cycles cycles) { config.pipeline.admit_cycles += cycles; }

const Transactors::Shipped kIngressBufferTransactor("ingress_buffer",
                                                    make_transactor<IngressBufferTransactor>,
                                                    {/*shipped_cycles=*/1, /*is_of_port=*/false,
                                                     slow_admission});

}  // namespace
}  // namespace weft
