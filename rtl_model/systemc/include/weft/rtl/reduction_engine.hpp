#pragma once

#include <array>

#include <weft/rtl/reduction_alu.hpp>

namespace weft::rtl {

/// Reduces the packets of a tree's children to one, in the order of the children.
/// sv/reduction_engine.sv describes the ports and the timing.
template <unsigned Children, unsigned Alus, unsigned Words, unsigned Slots, unsigned Vectors>
class ReductionEngine : public sc_module {
 public:
  static constexpr unsigned kChildBits = index_bits(Children);
  static constexpr unsigned kSlotBits = index_bits(Slots);
  static constexpr unsigned kVectorBits = index_bits(Vectors);
  static constexpr unsigned kDataBits = 32 * Words;
  using Vector = Bits<kDataBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<Children>> operand_valid_i{"operand_valid_i"};
  sc_out<Bits<Children>> operand_ready_o{"operand_ready_o"};
  sc_in<Bits<Children * kSlotBits>> operand_slot_i{"operand_slot_i"};
  sc_in<Bits<Children * kVectorBits>> operand_last_vector_i{"operand_last_vector_i"};
  sc_in<Bits<Children * kChildBits>> operand_last_child_i{"operand_last_child_i"};
  sc_in<Bits<Children * 2>> operand_format_i{"operand_format_i"};
  sc_in<Bits<Children * 3>> operand_operation_i{"operand_operation_i"};
  sc_in<Bits<Children * kDataBits>> operand_data_i{"operand_data_i"};
  sc_out<bool> result_valid_o{"result_valid_o"};
  sc_in<bool> result_ready_i{"result_ready_i"};
  sc_out<Bits<kSlotBits>> result_slot_o{"result_slot_o"};
  sc_out<bool> result_last_o{"result_last_o"};
  sc_out<Vector> result_data_o{"result_data_o"};
  sc_out<bool> is_combining_o{"is_combining_o"};
  sc_out<bool> is_idle_o{"is_idle_o"};

  SC_HAS_PROCESS(ReductionEngine);
  explicit ReductionEngine(const sc_module_name& name) : sc_module(name) {
    for (unsigned place = 0; place < Alus; ++place) {
      ReductionAlu<Words>& alu = alus_[place];
      alu.clk_i(clk_i);
      alu.rst_ni(rst_ni);
      alu.operands_valid_i(alu_valid_[place]);
      alu.operands_ready_o(alu_ready_[place]);
      alu.format_i(alu_format_[place]);
      alu.operation_i(alu_operation_[place]);
      alu.a_i(place == 0 ? carried_ : sums_[place - 1]);
      alu.b_i(alu_operand_[place]);
      alu.result_valid_o(has_sum_[place]);
      alu.result_ready_i(takes_sums_);
      alu.result_o(sums_[place]);
    }
    SC_CTHREAD(advance, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kStages = 3 * Alus + 3;
  static constexpr unsigned kResultWords = kStages + 3;
  static constexpr unsigned kOr = 4;

  using Slot = Bits<kSlotBits>;
  using Place = Bits<kVectorBits>;
  using Child = Bits<kChildBits>;
  using ChildSet = Bits<Children>;

  /// The fields that come with an operand's first vector.
  struct Job {
    Slot slot = 0;
    Place last_vector = 0;
    Child last_child = 0;
    Bits<2> format = 0;
    Bits<3> operation = 0;
  };

  /// One vector of one pass.
  struct Step {
    bool is_valid = false;
    bool is_last_pass = false;
    bool is_last_vector = false;
    Slot slot = 0;
    Place vector = 0;
    Child pass = 0;
    Child last_child = 0;
    Bits<2> format = 0;
    Bits<3> operation = 0;
  };

  struct Result {
    Slot slot = 0;
    bool is_last = false;
    Vector data = 0;
  };

  /// Runs the stages from last to first, so that each reads the previous cycle's value of the stage
  /// before it.
  void advance() {
    reset_state();
    wait();
    for (unsigned slot = 0; slot < Slots; ++slot) {
      sets_[slot] = 0;
      if (slot == Slots - 1) offer_inputs();
      wait();
    }
    while (true) {
      is_idle_o =
          operand_valid_i.read() == 0 && has_notice_ == 0 && !is_noting_ && full_slots_ == 0;
      const bool issues = can_issue();
      offer_result();
      retire_step();
      feed_alus();
      read_operands();
      issue_step(issues);
      note_children();
      choose_notices();
      take_operands();
      offer_inputs();
      wait();
    }
  }

  void reset_state() {
    for (unsigned child = 0; child < Children; ++child) written_[child] = 0;
    for (unsigned stage = 0; stage < kStages; ++stage) steps_[stage].is_valid = false;
    for (unsigned alu = 0; alu < Alus; ++alu) {
      alu_valid_[alu] = false;
      alu_format_[alu] = 0;
      alu_operation_[alu] = 0;
      alu_operand_[alu] = 0;
    }
    carried_ = 0;
    takes_sums_ = true;
    is_ready_ = 0;
    has_notice_ = 0;
    served_ = 0;
    is_noting_ = false;
    jobs_in_ = 0;
    jobs_out_ = 0;
    has_job_ = false;
    full_slots_ = 0;
    next_vector_ = 0;
    next_pass_ = 0;
    unread_sums_ = 0;
    result_credits_ = kResultWords;
    results_in_ = 0;
    results_out_ = 0;
    has_result_ = false;
    is_offering_ = false;
    is_offering_last_ = false;
    operand_ready_o = 0;
    result_valid_o = false;
    result_slot_o = 0;
    result_last_o = false;
    result_data_o = 0;
    is_combining_o = false;
    is_idle_o = false;
  }

  // Operands.

  void offer_inputs() {
    for (unsigned child = 0; child < Children; ++child)
      is_ready_[child] = written_[child] != 0 || !has_notice_[child];
    operand_ready_o = is_ready_;
  }

  void take_operands() {
    const ChildSet writes = operand_valid_i.read() & is_ready_;
    for (unsigned child = 0; child < Children; ++child) {
      if (writes[child]) {
        if (written_[child] == 0) raise_notice(child);
        banks_[child][address_of(notices_[child].slot, written_[child])] =
            field<kDataBits>(operand_data_i.read(), child);
        const bool ends = written_[child] == notices_[child].last_vector;
        written_[child] = ends ? Place(0) : Place(written_[child] + 1);
      }
    }
  }

  void raise_notice(unsigned child) {
    has_notice_[child] = true;
    notices_[child].slot = field<kSlotBits>(operand_slot_i.read(), child);
    notices_[child].last_vector = field<kVectorBits>(operand_last_vector_i.read(), child);
    notices_[child].last_child = field<kChildBits>(operand_last_child_i.read(), child);
    notices_[child].format = field<2>(operand_format_i.read(), child);
    notices_[child].operation = field<3>(operand_operation_i.read(), child);
  }

  static Bits<kSlotBits + kVectorBits> address_of(const Slot& slot, const Place& vector) {
    return slot * Vectors + vector;
  }

  // Tracking.

  /// Chooses one child's notice in round robin, and accepts all notices for the same slot.
  void choose_notices() {
    is_noting_ = has_notice_ != 0;
    Child chosen = 0;
    bool has_later = false;
    for (unsigned child = Children; child > 0; --child) {
      if (has_notice_[child - 1] && (child - 1 > served_ || !has_later)) {
        chosen = child - 1;
        has_later = child - 1 > served_;
      }
    }
    if (is_noting_) {
      served_ = chosen;
      noted_ = notices_[chosen];
      for (unsigned child = 0; child < Children; ++child)
        arrived_[child] = has_notice_[child] && notices_[child].slot == noted_.slot;
      has_notice_ ^= arrived_;
      present_ = sets_[noted_.slot];
    }
  }

  void note_children() {
    if (is_noting_) {
      const ChildSet present = present_ | arrived_;
      bool is_full = true;
      for (unsigned child = 0; child < Children; ++child) {
        if (child <= noted_.last_child && !present[child]) is_full = false;
      }
      sets_[noted_.slot] = is_full ? ChildSet(0) : present;
      if (is_full) {
        jobs_[Slot(jobs_in_)] = noted_;
        ++jobs_in_;
        ++full_slots_;
      }
    }
  }

  // Passes.

  bool is_last_pass() { return job_.last_child < (next_pass_ + 1) * Alus; }

  /// True if everything that the next step reads has been written, and its result has room.
  bool can_issue() {
    bool is_behind = false;
    for (unsigned child = 0; child < Children; ++child) {
      if (written_[child] != 0 && notices_[child].slot == job_.slot &&
          written_[child] <= next_vector_)
        is_behind = true;
    }
    return has_job_ && !is_behind && (next_pass_ == 0 || unread_sums_ != 0) &&
           (!is_last_pass() || result_credits_ != 0);
  }

  void issue_step(bool issues) {
    Step step;
    step.is_valid = issues;
    step.is_last_pass = is_last_pass();
    step.is_last_vector = next_vector_ == job_.last_vector;
    step.slot = job_.slot;
    step.vector = next_vector_;
    step.pass = next_pass_;
    step.last_child = job_.last_child;
    step.format = job_.format;
    step.operation = job_.operation;
    for (unsigned stage = kStages - 1; stage > 0; --stage) steps_[stage] = steps_[stage - 1];
    steps_[0] = step;

    if (issues) {
      if (next_pass_ != 0) --unread_sums_;
      if (step.is_last_pass) --result_credits_;
      next_vector_ = step.is_last_vector ? Place(0) : Place(next_vector_ + 1);
      if (step.is_last_vector) next_pass_ = step.is_last_pass ? Child(0) : Child(next_pass_ + 1);
      if (step.is_last_vector && step.is_last_pass) has_job_ = false;
    }
    if (!has_job_ && jobs_out_ != jobs_in_) {
      has_job_ = true;
      job_ = jobs_[Slot(jobs_out_)];
      ++jobs_out_;
    }
    is_combining_o = has_job_;
  }

  void read_operands() {
    if (steps_[0].is_valid && steps_[0].pass != 0) accumulated_ = accumulators_[steps_[0].vector];
    for (unsigned child = 0; child < Children; ++child) {
      const Step step = steps_[3 * (child % Alus)];
      if (step.is_valid && step.pass == child / Alus)
        operands_[child] = banks_[child][address_of(step.slot, step.vector)];
    }
  }

  /// An OR with zero passes a vector on unchanged.
  void feed_alus() {
    carried_ = steps_[1].pass == 0 ? Vector(0) : accumulated_;
    for (unsigned alu = 0; alu < Alus; ++alu) {
      const Step step = steps_[3 * alu + 1];
      Vector operand = 0;
      Bits<3> operation = kOr;
      for (unsigned child = alu; child < Children; child += Alus) {
        if (step.pass == child / Alus && child <= step.last_child) {
          operand = operands_[child];
          if (child != 0) operation = step.operation;
        }
      }
      alu_valid_[alu] = step.is_valid;
      alu_format_[alu] = step.format;
      alu_operation_[alu] = operation;
      alu_operand_[alu] = operand;
    }
  }

  // Results.

  void retire_step() {
    const Step step = steps_[kStages - 1];
    if (step.is_valid && step.is_last_pass) {
      Result result;
      result.slot = step.slot;
      result.is_last = step.is_last_vector;
      result.data = sums_[Alus - 1].read();
      results_[ResultPlace(results_in_)] = result;
      ++results_in_;
    } else if (step.is_valid) {
      accumulators_[step.vector] = sums_[Alus - 1].read();
      ++unread_sums_;
    }
  }

  void offer_result() {
    if (is_offering_ && result_ready_i.read()) {
      is_offering_ = false;
      if (is_offering_last_) --full_slots_;
    }
    if (!is_offering_ && has_result_) {
      is_offering_ = true;
      is_offering_last_ = result_.is_last;
      has_result_ = false;
      ++result_credits_;
      result_slot_o = result_.slot;
      result_last_o = result_.is_last;
      result_data_o = result_.data;
    }
    result_valid_o = is_offering_;
    if (!has_result_ && results_out_ != results_in_) {
      has_result_ = true;
      result_ = results_[ResultPlace(results_out_)];
      ++results_out_;
    }
  }

  static constexpr unsigned kResultBits = index_bits(kResultWords);
  using ResultPlace = Bits<kResultBits>;

  // Memories, each followed by its read data register.
  std::array<std::array<Vector, Slots * Vectors>, Children> banks_;
  std::array<Vector, Children> operands_;
  std::array<ChildSet, Slots> sets_;
  ChildSet present_;
  std::array<Job, 1U << kSlotBits> jobs_;
  Job job_;
  std::array<Vector, Vectors> accumulators_;
  Vector accumulated_;
  std::array<Result, 1U << kResultBits> results_;
  Result result_;

  ChildSet is_ready_;
  std::array<Place, Children> written_;  ///< vectors written so far of the arriving operand
  ChildSet has_notice_;
  std::array<Job, Children> notices_;
  Child served_;
  bool is_noting_ = false;
  Job noted_;
  ChildSet arrived_;

  Bits<kSlotBits + 1> jobs_in_;
  Bits<kSlotBits + 1> jobs_out_;
  bool has_job_ = false;
  Bits<kSlotBits + 1> full_slots_;  ///< complete slots whose results have not yet left
  Place next_vector_;
  Child next_pass_;
  Bits<kVectorBits + 1> unread_sums_;
  std::array<Step, kStages> steps_;

  Bits<kResultBits + 1> result_credits_;
  Bits<kResultBits + 1> results_in_;
  Bits<kResultBits + 1> results_out_;
  bool has_result_ = false;
  bool is_offering_ = false;
  bool is_offering_last_ = false;

  sc_vector<ReductionAlu<Words>> alus_{"alus", Alus};
  sc_vector<sc_signal<bool>> alu_valid_{"alu_valid", Alus};
  sc_vector<sc_signal<bool>> alu_ready_{"alu_ready", Alus};
  sc_vector<sc_signal<Bits<2>>> alu_format_{"alu_format", Alus};
  sc_vector<sc_signal<Bits<3>>> alu_operation_{"alu_operation", Alus};
  sc_vector<sc_signal<Vector>> alu_operand_{"alu_operand", Alus};
  sc_vector<sc_signal<bool>> has_sum_{"has_sum", Alus};
  sc_vector<sc_signal<Vector>> sums_{"sums", Alus};
  sc_signal<Vector> carried_{"carried"};
  sc_signal<bool> takes_sums_{"takes_sums"};
};

}  // namespace weft::rtl
