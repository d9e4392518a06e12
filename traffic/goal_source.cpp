#include <algorithm>
#include <deque>
#include <map>

#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/traffic/goal_schedule.hpp>
#include <weft/traffic/job.hpp>

namespace weft {
namespace {

using Step = GoalSchedule::Operation;

/// Sends are eager: one ends when it has left its adapter, and its message waits at the receiver
/// for the first receive that matches. Only `calc` takes a CPU's time.
class GoalSource final : public Source {
 public:
  GoalSource(const SourceContext& context, GoalSchedule schedule, std::vector<HostId> hosts)
      : schedule_(std::move(schedule)),
        hosts_(std::move(hosts)),
        prototype_(context.prototype),
        mailboxes_(schedule_.ranks),
        has_ended_(schedule_.operations.size()),
        left_(has_ended_.size()) {
    if (prototype_.operation == Operation::kRead)
      throw ValueError("a schedule cannot read", "remove op");
    prototype_.tells_receiver = prototype_.shares_queue_pair = true;
    prototype_.may_use_nvlink = !prototype_.verifies;  // NVLink has nothing to check
    for (std::size_t index = 0; index < left_; ++index) {
      const Step& step = schedule_.operations[index];
      try {
        if (step.kind == Step::Kind::kSend && step.peer != step.rank)
          context.fabric.check(message_of(index));
      } catch (const ValueError& fault) {
        throw fault.at({schedule_.name, step.line});
      }
    }
  }

  void attach(Runtime& runtime) override {
    runtime_ = &runtime;
    for (std::size_t index = 0; index < left_; ++index) {
      if (schedule_.operations[index].prerequisites == 0)
        runtime.at(prototype_.start_ps, [this, index] { start(index); });
    }
  }

  std::optional<Message> next() override { return std::nullopt; }
  std::optional<std::int64_t> message_count() const override { return std::nullopt; }

  void on_sent(const Message& message, std::vector<Message>& /*answers*/) override {
    finish(message.tag);
  }

  void on_received(const Message& message, Picoseconds /*now*/,
                   std::vector<Message>& /*answers*/) override {
    deliver(message.tag);
  }

  void on_finished(const Message& /*message*/, bool completed, Picoseconds /*now*/,
                   std::vector<Message>& /*answers*/) override {
    has_failed_ = has_failed_ || !completed;
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& /*tables*/) const override {
    if (left_ == 0) metrics.set(job_time_metric(), in_ns(end_ps_ - prototype_.start_ps), prefix);
  }

  Findings findings(bool is_idle) const override {
    if (left_ == 0) return mismatches(is_idle);
    std::size_t stuck = std::find(has_ended_.begin(), has_ended_.end(), false) - has_ended_.begin();
    const auto waiting = std::find_if(mailboxes_.begin(), mailboxes_.end(),
                                      [](const Mailbox& box) { return !box.receives.empty(); });
    if (waiting != mailboxes_.end()) stuck = waiting->receives.front();
    const Step& step = schedule_.operations[stuck];
    return {{is_idle && !has_failed_ ? "stall" : "warning", "",
             fmt::format("{} never ended, such as rank {}'s at {}, which waits for {}",
                         counted(static_cast<std::int64_t>(left_), "operation"), step.rank,
                         Origin{schedule_.name, step.line}.text(),
                         waiting != mailboxes_.end() ? "a message" : "another")}};
  }

  std::string description() const override {
    return fmt::format("a schedule of {} on {}",
                       counted(static_cast<std::int64_t>(has_ended_.size()), "operation"),
                       counted(schedule_.ranks, "rank"));
  }

 private:
  /// The operations that have not been matched, oldest first.
  struct Mailbox {
    std::deque<std::size_t> receives;
    std::deque<std::size_t> sends;
  };

  Message message_of(std::size_t index) const {
    const Step& step = schedule_.operations[index];
    Message message = prototype_;
    message.source = hosts_[step.rank];
    message.destination = hosts_[step.peer];
    message.bytes = std::max<Bytes>(1, step.amount);
    message.tag = index;
    return message;
  }

  void start(std::size_t index) {
    const Step& step = schedule_.operations[index];
    if (step.kind == Step::Kind::kCompute) {
      Picoseconds& free_ps = cpu_free_ps_[{step.rank, step.cpu}];
      const Picoseconds start_ps = std::max(free_ps, runtime_->now());
      free_ps = std::min(kLatestTime, start_ps + step.amount * kNanosecond);
      runtime_->at(start_ps, [this, &step] { release(step.after_start); });
      runtime_->at(free_ps, [this, index] { finish(index); });
      return;
    }
    release(step.after_start);
    if (step.kind == Step::Kind::kReceive) {
      Mailbox& box = mailboxes_[step.rank];
      if (const auto sent =
              take_first(box.sends, [&](std::size_t send) { return matches(index, send); }))
        return receive(index, *sent);
      box.receives.push_back(index);
    } else if (step.peer == step.rank) {
      finish(index);
      deliver(index);
    } else {
      runtime_->start(message_of(index));
    }
  }

  void deliver(std::size_t send) {
    Mailbox& box = mailboxes_[schedule_.operations[send].peer];
    if (const auto waiting =
            take_first(box.receives, [&](std::size_t posted) { return matches(posted, send); }))
      return receive(*waiting, send);
    box.sends.push_back(send);
  }

  void receive(std::size_t index, std::size_t send) {
    if (!first_too_long_ && schedule_.operations[send].amount > schedule_.operations[index].amount)
      first_too_long_ = send;
    finish(index);
  }

  /// Signs of a file that is cut short or wrong, though every operation has ended.
  Findings mismatches(bool is_idle) const {
    Findings findings;
    const auto warn = [&](std::size_t send, const std::string& fault) {
      const Origin origin{schedule_.name, schedule_.operations[send].line};
      findings.push_back({"warning", "", "the send at " + origin.text() + " " + fault});
    };
    const auto unread = std::find_if(mailboxes_.begin(), mailboxes_.end(),
                                     [](const Mailbox& box) { return !box.sends.empty(); });
    if (is_idle && unread != mailboxes_.end())
      warn(unread->sends.front(), "was never received, so the schedule may be incomplete");
    if (first_too_long_) warn(*first_too_long_, "is longer than its receive, and was sent whole");
    return findings;
  }

  bool matches(std::size_t posted, std::size_t send) const {
    const Step& wanted = schedule_.operations[posted];
    const Step& sent = schedule_.operations[send];
    return (wanted.peer == GoalSchedule::kAny || wanted.peer == sent.rank) &&
           (wanted.tag == GoalSchedule::kAny || wanted.tag == sent.tag);
  }

  template <class Matches>
  static std::optional<std::size_t> take_first(std::deque<std::size_t>& indices, Matches is_match) {
    const auto found = std::find_if(indices.begin(), indices.end(), is_match);
    if (found == indices.end()) return std::nullopt;
    const std::size_t index = *found;
    indices.erase(found);
    return index;
  }

  void finish(std::size_t index) {
    has_ended_[index] = true;
    release(schedule_.operations[index].after_end);
    if (--left_ > 0) return;
    end_ps_ = runtime_->now();
    runtime_->note_end(prototype_.group);
  }

  void release(const std::vector<std::size_t>& dependents) {
    for (const std::size_t index : dependents) {
      if (--schedule_.operations[index].prerequisites == 0)
        runtime_->at(runtime_->now(), [this, index] { start(index); });
    }
  }

  GoalSchedule schedule_;
  std::vector<HostId> hosts_;
  Message prototype_;
  Runtime* runtime_ = nullptr;
  std::vector<Mailbox> mailboxes_;
  std::map<std::pair<Rank, std::int64_t>, Picoseconds> cpu_free_ps_;
  std::vector<bool> has_ended_;
  std::size_t left_;
  bool has_failed_ = false;
  std::optional<std::size_t> first_too_long_;
  Picoseconds end_ps_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_goal_source(const SourceContext& context, GoalSchedule schedule,
                                         std::vector<HostId> hosts) {
  return std::make_unique<GoalSource>(context, std::move(schedule), std::move(hosts));
}

}  // namespace weft
