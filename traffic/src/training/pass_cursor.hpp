#pragma once

#include <weft/traffic/detail/training.hpp>

namespace weft {

/// A rank's place among the tasks of one pass.
class PassCursor {
 public:
  using Task = TrainingStep::Task;

  PassCursor() = default;
  /// The pass must outlive the cursor.
  PassCursor(const TrainingStep::Pass& pass, std::int64_t microbatch, std::int64_t microbatches)
      : pass_(&pass), is_first_(microbatch == 0), is_last_(microbatch == microbatches - 1) {}

  /// Returns the next task that applies to this microbatch, or null after the last.
  const Task* next() {
    while (block_ < pass_->size()) {
      const TrainingStep::Block& block = (*pass_)[block_];
      if (repeat_ == block.repeats) {
        ++block_;
        repeat_ = 0;
      } else if (task_ == block.tasks.size()) {
        ++repeat_;
        task_ = 0;
      } else if (const Task& task = block.tasks[task_++]; is_due(task.when)) {
        return &task;
      }
    }
    return nullptr;
  }

 private:
  bool is_due(Task::When when) const {
    return when == Task::When::kAlways ||
           (when == Task::When::kFirstMicrobatch ? is_first_ : is_last_);
  }

  const TrainingStep::Pass* pass_ = nullptr;
  bool is_first_ = false;
  bool is_last_ = false;
  std::size_t block_ = 0;
  std::int64_t repeat_ = 0;
  std::size_t task_ = 0;
};

}  // namespace weft
