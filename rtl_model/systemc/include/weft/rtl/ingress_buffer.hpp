#pragma once

#include <array>

#include <weft/rtl/cell_queues.hpp>

namespace weft::rtl {

/// The control logic of a shared buffer. sv/ingress_buffer.sv describes the ports, and
/// sv/admission.sv the admission rules.
template <unsigned Ports, unsigned Priorities, unsigned Cells, unsigned AlphaBits>
class IngressBuffer : public sc_module {
  static constexpr unsigned kAccounts = Ports * Priorities;
  static constexpr unsigned kCountBits = index_bits(Cells + 1) + 1;

 public:
  using Count = Bits<kCountBits>;
  using Port = Bits<index_bits(Ports)>;
  using Priority = Bits<index_bits(Priorities)>;
  using Cell = Bits<index_bits(Cells)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<Priorities>> lossless_i{"lossless_i"};
  sc_in<Count> shared_cells_i{"shared_cells_i"};
  sc_in<Count> headroom_cells_i{"headroom_cells_i"};
  sc_in<Bits<Ports * kCountBits>> port_headroom_i{"port_headroom_i"};
  sc_in<Count> reserved_cells_i{"reserved_cells_i"};
  sc_in<Count> xon_offset_i{"xon_offset_i"};
  sc_in<Bits<3 * AlphaBits>> alphas_i{"alphas_i"};
  sc_in<Bits<3 * kCountBits>> limits_i{"limits_i"};
  sc_in<bool> admit_i{"admit_i"};
  sc_in<bool> release_i{"release_i"};
  sc_in<Port> ingress_i{"ingress_i"};
  sc_in<Priority> priority_i{"priority_i"};
  sc_in<Port> egress_i{"egress_i"};
  sc_in<Priority> egress_priority_i{"egress_priority_i"};
  sc_in<Count> cells_i{"cells_i"};
  sc_out<bool> valid_o{"valid_o"};
  sc_out<Bits<3>> drop_o{"drop_o"};
  sc_out<bool> pause_o{"pause_o"};
  sc_out<bool> resume_o{"resume_o"};
  sc_out<Count> headroom_o{"headroom_o"};
  sc_out<bool> is_writing_o{"is_writing_o"};
  sc_in<bool> write_i{"write_i"};
  sc_out<Cell> write_cell_o{"write_cell_o"};
  sc_out<bool> is_reading_o{"is_reading_o"};
  sc_out<bool> can_read_o{"can_read_o"};
  sc_in<bool> read_i{"read_i"};
  sc_out<Cell> read_cell_o{"read_cell_o"};
  sc_out<Count> free_shared_o{"free_shared_o"};
  sc_out<Bits<kCountBits - 1>> free_cells_o{"free_cells_o"};

  SC_HAS_PROCESS(IngressBuffer);
  explicit IngressBuffer(const sc_module_name& name) : sc_module(name) {
    queues_.clk_i(clk_i);
    queues_.rst_ni(rst_ni);
    queues_.push_i(writes_);
    queues_.push_queue_i(write_queue_);
    queues_.push_cell_o(write_cell_o);
    queues_.pop_i(reads_);
    queues_.pop_queue_i(read_queue_);
    queues_.pop_cell_o(read_cell_o);
    queues_.has_cells_o(has_cells_);
    queues_.free_cells_o(free_cells_);

    SC_METHOD(drive_outputs);
    sensitive << write_i << read_i << shared_cells_i << shared_used_ << to_write_ << to_read_
              << read_queue_ << has_cells_ << free_cells_;
    SC_CTHREAD(take_claims, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  using Account = Bits<index_bits(kAccounts)>;

  static constexpr unsigned kAdmitted = 0;
  static constexpr unsigned kOverIngress = 1;
  static constexpr unsigned kOverEgress = 2;
  static constexpr unsigned kPoolFull = 3;
  static constexpr unsigned kHeadroomFull = 4;

  static Count least(const Count& a, const Count& b) { return a < b ? a : b; }

  static Account account_of(const Port& port, const Priority& priority) {
    return Account(port * Priorities + priority);
  }

  /// `which` is 0 for an ingress, 1 for a lossless egress and 2 for a lossy one.
  Count threshold(unsigned which, const Count& free_pool) {
    using Product = Bits<kCountBits + AlphaBits>;
    const Bits<AlphaBits> alpha = field<AlphaBits>(alphas_i.read(), which);
    const Count limit = field<kCountBits>(limits_i.read(), which);
    const Product share = Product(Product(free_pool) * Product(alpha)) >> 16;
    return alpha != 0 && share < limit ? Count(share) : limit;
  }

  Count free_shared() { return Count(shared_cells_i.read() - shared_used_.read()); }

  void drive_outputs() {
    const bool can_read = to_read_.read() != 0 && has_cells_.read()[read_queue_.read().to_uint()];
    is_writing_o = to_write_.read() != 0;
    is_reading_o = to_read_.read() != 0;
    can_read_o = can_read;
    writes_ = write_i.read() && to_write_.read() != 0 && free_cells_.read() != 0;
    reads_ = read_i.read() && can_read;
    free_shared_o = free_shared();
    free_cells_o = free_cells_.read();
  }

  void take_claims() {
    for (unsigned account = 0; account < kAccounts; ++account) {
      reserved_[account] = 0;
      shared_[account] = 0;
      headroom_[account] = 0;
      queued_[account] = 0;
      is_paused_[account] = false;
    }
    headroom_used_ = 0;
    shared_used_ = 0;
    to_write_ = 0;
    to_read_ = 0;
    write_queue_ = 0;
    read_queue_ = 0;
    valid_o = false;
    drop_o = 0;
    pause_o = false;
    resume_o = false;
    headroom_o = 0;
    wait();
    while (true) {
      take_claim();
      wait();
    }
  }

  void take_claim() {
    const Account ingress = account_of(ingress_i.read(), priority_i.read());
    const Account egress = account_of(egress_i.read(), egress_priority_i.read());
    const bool admits = admit_i.read() && to_write_.read() == 0;
    const bool releases = release_i.read() && !admit_i.read() && to_read_.read() == 0;
    const bool was_paused = is_paused_[ingress];
    Bits<3> drop = kAdmitted;
    if (writes_.read()) to_write_ = Count(to_write_.read() - 1U);
    if (reads_.read()) to_read_ = Count(to_read_.read() - 1U);
    if (admits) drop = admit(ingress, egress);
    if (admits && drop == kAdmitted) {
      queued_[egress] += cells_i.read();
      to_write_ = cells_i.read();
      write_queue_ = egress;
    }
    if (releases) {
      give_back(ingress);
      queued_[egress] -= cells_i.read();
      to_read_ = cells_i.read();
      read_queue_ = egress;
    }
    valid_o = admits || releases;
    drop_o = drop;
    pause_o = is_paused_[ingress] && !was_paused;
    resume_o = was_paused && !is_paused_[ingress];
    headroom_o = headroom_[ingress];
  }

  Bits<3> admit(const Account& ingress, const Account& egress) {
    const bool is_lossless = lossless_i.read()[priority_i.read().to_uint()];
    const Count cells = cells_i.read();
    const Count free_pool = free_shared();
    const Count egress_limit = threshold(is_lossless ? 1U : 2U, free_pool);
    const Count ingress_limit = threshold(0, free_pool);
    const Count reservable = least(cells, Count(reserved_cells_i.read() - reserved_[ingress]));
    const Count reserved = is_lossless ? reservable : Count(0);
    const Count shared = cells - reserved;
    const bool is_over = shared != 0 && Count(shared_[ingress] + shared) > ingress_limit;
    Bits<3> drop = kAdmitted;
    if (Count(queued_[egress] + cells) > egress_limit) {
      drop = kOverEgress;
    } else if (!is_paused_[ingress] && !is_over && shared <= free_pool) {
      reserved_[ingress] += reserved;
      shared_[ingress] += shared;
      shared_used_ = Count(shared_used_.read() + shared);
    } else if (is_lossless) {
      drop = admit_to_headroom(ingress);
    } else {
      drop = is_over ? kOverIngress : kPoolFull;
    }
    return drop;
  }

  Bits<3> admit_to_headroom(const Account& ingress) {
    const Count cells = cells_i.read();
    const Count most = field<kCountBits>(port_headroom_i.read(), ingress_i.read().to_uint());
    const bool fits = Count(headroom_[ingress] + cells) <= most &&
                      Count(headroom_used_ + cells) <= headroom_cells_i.read();
    if (fits) {
      headroom_[ingress] += cells;
      headroom_used_ += cells;
    }
    is_paused_[ingress] =
        reserved_[ingress] != 0 || shared_[ingress] != 0 || headroom_[ingress] != 0;
    return Bits<3>(fits ? kAdmitted : kHeadroomFull);
  }

  void give_back(const Account& ingress) {
    const Count from_headroom = least(headroom_[ingress], cells_i.read());
    const Count rest = cells_i.read() - from_headroom;
    const Count from_shared = least(shared_[ingress], rest);
    headroom_[ingress] -= from_headroom;
    headroom_used_ -= from_headroom;
    shared_[ingress] -= from_shared;
    shared_used_ = Count(shared_used_.read() - from_shared);
    reserved_[ingress] -= Count(rest - from_shared);

    const Count free_pool = free_shared() + from_shared;
    const Count limit = threshold(0, free_pool);
    const Count offset = xon_offset_i.read();
    const bool lacks_room = Count(shared_[ingress] + offset) > limit || offset > free_pool;
    is_paused_[ingress] =
        is_paused_[ingress] && (headroom_[ingress] != 0 || (shared_[ingress] != 0 && lacks_room));
  }

  CellQueues<Cells, kAccounts> queues_{"queues"};
  sc_signal<bool> writes_{"writes"};
  sc_signal<bool> reads_{"reads"};
  sc_signal<Account> write_queue_{"write_queue"};
  sc_signal<Account> read_queue_{"read_queue"};
  sc_signal<Count> to_write_{"to_write"};
  sc_signal<Count> to_read_{"to_read"};
  sc_signal<Bits<kAccounts>> has_cells_{"has_cells"};
  sc_signal<Bits<kCountBits - 1>> free_cells_{"free_cells"};
  sc_signal<Count> shared_used_{"shared_used"};

  // Only the clocked thread uses these.
  std::array<Count, kAccounts> reserved_;
  std::array<Count, kAccounts> shared_;
  std::array<Count, kAccounts> headroom_;
  std::array<Count, kAccounts> queued_;
  std::array<bool, kAccounts> is_paused_;
  Count headroom_used_;
};

}  // namespace weft::rtl
