#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "reduction_rtl.hpp"

namespace weft {

/// Drives the pins of rtl_model/sv/reduction_engine.sv. It gives each packet a slot, offers each
/// child's operands in the order of their arrival, and collects the results.
class ReductionEngineDriver {
 public:
  /// One packet of a tree, from its first operand until its result is out.
  struct Job {
    struct Operand {
      bool has_come = false;
      std::vector<std::uint8_t> value{};  ///< empty if no data is moved
      std::int64_t vectors_given = 0;
    };

    TreeId tree;
    std::int64_t index;
    Reduction reduction;
    Bytes bytes;
    std::vector<Operand> operands;  ///< by child
    /// The model's result. The design must match it only in `shadow` mode.
    std::vector<std::uint8_t> expected{};  ///< empty if no data is moved
    Picoseconds filled_ps = 0;
    Picoseconds expected_ps = kNever;

    std::optional<int> slot{};
    std::size_t operands_missing = operands.size();
    std::int64_t vectors_taken = 0;
    std::vector<std::uint8_t> result{};
  };

  /// Called with a finished job, and the fabric's time at the end of the cycle in which the last
  /// vector of its result came out.
  using OnResult = std::function<void(Job&, Picoseconds)>;

  /// Throws ValueError if the switch does not fit the design.
  ReductionEngineDriver(const Placement& placement, OnResult on_result);

  /// Runs the design from its reset until it is idle.
  void await_start();

  /// Starts a job, which waits if no slot is free. The reference is valid until the job's result
  /// has been passed on.
  Job& open(Job job);
  void add(Job& job, std::size_t child, std::vector<std::uint8_t> value);

  /// False while the design has nothing to do but wait for another operand.
  bool has_work() const;
  /// Runs the edges before `time`, which is in the fabric's time. With kNever, runs until the
  /// design has no work.
  void run_until(Picoseconds time);

  /// Cycles in which `is_combining_o` was high.
  Cycles busy_cycles() const { return busy_cycles_; }

 private:
  /// A flat vector with a field for each child.
  struct ChildPin {
    Pin pin;
    int bits;

    void set(std::size_t child, std::uint64_t value) const {
      pin.set_field(static_cast<int>(child), bits, value);
    }
  };

  ChildPin child_pin(const std::string& name, std::uint64_t max, const std::string& what);
  std::int64_t vectors_of(const Job& job) const;
  bool has_offer() const;
  void grant_slots();
  void run_cycle();
  void offer(std::size_t child, const Job& job) const;
  void note_operands_taken();
  /// Returns the job if this was the last vector of its result, and otherwise null.
  std::unique_ptr<Job> take_result_vector();

  RtlHarness& rtl_;
  OnResult on_result_;
  int words_;
  std::vector<std::deque<Job*>> offers_;  ///< by child
  std::vector<std::unique_ptr<Job>> slots_;
  std::deque<int> free_slots_;
  std::deque<std::unique_ptr<Job>> slotless_;
  std::int64_t results_owed_ = 0;
  std::int64_t still_cycles_ = 0;  ///< cycles since a vector last went in or came out
  Cycles busy_cycles_ = 0;

  ChildPin valid_;
  ChildPin slot_;
  ChildPin last_vector_;
  ChildPin last_child_;
  ChildPin format_;
  ChildPin operation_;
  Pin data_ = rtl_.input("operand_data_i");
  Pin ready_ = rtl_.output("operand_ready_o");
  Pin result_valid_ = rtl_.output("result_valid_o");
  Pin result_ready_ = rtl_.input("result_ready_i");
  Pin result_slot_ = rtl_.output("result_slot_o");
  Pin result_last_ = rtl_.output("result_last_o");
  Pin result_data_ = rtl_.output("result_data_o");
  Pin is_combining_ = rtl_.output("is_combining_o");
  Pin is_idle_ = rtl_.output("is_idle_o");
};

}  // namespace weft
