#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "reduction_rtl.hpp"

namespace weft {

/// Works the pins of rtl_model/sv/reduction_engine.sv. It gives each packet a slot, offers each
/// child's operands in the order of their arrival, and gathers the results.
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
    /// What the model makes of them, which only a shadowed design must agree with.
    std::vector<std::uint8_t> expected{};  ///< empty if no data is moved
    Picoseconds filled_ps = 0;
    Picoseconds expected_ps = kNever;

    std::optional<int> slot{};
    std::size_t operands_missing = operands.size();
    std::int64_t vectors_taken = 0;
    std::vector<std::uint8_t> result{};
  };

  /// Called with the fabric's time at the end of the cycle that took a result's last vector.
  using OnResult = std::function<void(Job&, Picoseconds)>;

  /// Throws ValueError if the switch does not fit the design.
  ReductionEngineDriver(const Placement& placement, OnResult on_result);

  /// Runs the design from its reset until it is idle.
  void await_start();

  /// The job lasts until its result has been passed on. If no slot is free, it waits for one.
  Job& open(Job job);
  void add(Job& job, std::size_t child, std::vector<std::uint8_t> value);

  /// False while the design can only wait for another operand.
  bool has_work() const;
  /// Runs the edges before a time of the fabric's; or with kNever, as many as there is work for.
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
  /// Returns its job, if it is the last.
  std::unique_ptr<Job> take_result_vector();

  RtlHarness& rtl_;
  OnResult on_result_;
  int words_;
  std::vector<std::deque<Job*>> offers_;  ///< by child
  std::vector<std::unique_ptr<Job>> slots_;
  std::deque<int> free_slots_;
  std::deque<std::unique_ptr<Job>> slotless_;
  std::int64_t results_owed_ = 0;
  std::int64_t still_cycles_ = 0;  ///< since a vector went in or out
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
