#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/goal_schedule.hpp>

#include "job.hpp"

namespace weft {
namespace {

using Step = GoalSchedule::Operation;

const SizeParameter kEagerLimit =
    declare("traffic.*.eager_limit", "unlimited",
            "A GOAL send that is larger than this is a rendezvous: it waits for its receive to be "
            "posted. LogGOPSim's limit is 65535B.")
        .between("0B", "16TiB")
        .or_word("unlimited")
        .when("traffic.*.pattern", {"file"});

/// Runs a GOAL schedule.
///
/// A send ends when its data has left the adapter. An eager send transmits its data at once, and
/// the data waits at the receiver for the first receive that matches. In a rendezvous, only a
/// request is sent at once and waits; the data follows when the receiver has answered. All of a
/// send's messages use the send's `nic` at both ends. Only `calc` takes a CPU's time.
class GoalSource final : public Source {
 public:
  GoalSource(const SourceContext& context, GoalSchedule schedule, std::vector<HostId> hosts)
      : schedule_(std::move(schedule)),
        hosts_(std::move(hosts)),
        prototype_(context.prototype),
        eager_limit_bytes_(context.settings.find(kEagerLimit, context.names)),
        mailboxes_(schedule_.ranks),
        has_ended_(schedule_.operations.size()),
        left_(has_ended_.size()) {
    if (prototype_.operation == Operation::kRead)
      throw ValueError("a schedule cannot read", "remove op");
    prototype_.tells_receiver = prototype_.shares_queue_pair = true;
    prototype_.may_use_nvlink = !prototype_.verifies;  // NVLink's copies cannot be verified
    for (std::size_t index = 0; index < left_; ++index) {
      const Step& step = schedule_.operations[index];
      try {
        if (step.kind == Step::Kind::kSend && step.peer != step.rank)
          context.fabric.check(message_of(index, kData));
      } catch (const ValueError& error) {
        throw error.at({schedule_.name, step.line});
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

  bool forecast(Picoseconds /*stop_ps*/, const DemandSink& note) const override {
    for (std::size_t index = 0; index < schedule_.operations.size(); ++index) {
      const Step& step = schedule_.operations[index];
      if (step.kind == Step::Kind::kSend && step.peer != step.rank)
        note(Demand::of(message_of(index, kData)).waiting());
    }
    return true;
  }

  void on_sent(const Message& message, std::vector<Message>& /*answers*/) override {
    if (message.tag % kLegs == kData) finish(message.tag / kLegs);
  }

  void on_received(const Message& message, Picoseconds /*now*/,
                   std::vector<Message>& /*answers*/) override {
    const std::size_t send = message.tag / kLegs;
    if (message.tag % kLegs == kAnswer) {
      runtime_->start(message_of(send, kData));
    } else if (const auto matched = receives_in_rendezvous_.extract(send)) {
      finish(matched.mapped());
    } else {
      deliver(send);
    }
  }

  void on_finished(const Message& /*message*/, bool completed, Picoseconds /*now*/,
                   std::vector<Message>& /*answers*/) override {
    has_failed_ = has_failed_ || !completed;
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& /*tables*/) const override {
    if (left_ == 0) metrics.set(job_time_metric(), in_ns(end_ps_ - prototype_.start_ps), prefix);
  }

  void log_ranks(const RankLogOpener& open) override {
    logs_.clear();
    for (Rank rank = 0; rank < schedule_.ranks; ++rank)
      logs_.push_back(open(rank, hosts_[rank * schedule_.nics]));
  }

  Findings findings(bool is_idle) const override {
    if (left_ == 0) return mismatches(is_idle);
    std::size_t stuck = std::find(has_ended_.begin(), has_ended_.end(), false) - has_ended_.begin();
    const auto waiting =
        std::find_if(mailboxes_.begin(), mailboxes_.end(),
                     [](const MessageMatcher& box) { return box.oldest_receive(); });
    if (waiting != mailboxes_.end()) stuck = *waiting->oldest_receive();
    const Step& step = schedule_.operations[stuck];
    return {{is_idle && !has_failed_ ? "stall" : "warning", "",
             fmt::format("{} never ended, such as rank {}'s at {}, which waits for {}",
                         counted(static_cast<std::int64_t>(left_), "operation"), step.rank,
                         Origin{schedule_.name, step.line}.text(),
                         waiting != mailboxes_.end()                      ? "a message"
                         : step.prerequisites == 0 && is_rendezvous(step) ? "its receive"
                                                                          : "another")}};
  }

  std::string description() const override {
    return fmt::format(
        "a schedule of {} on {}{}",
        counted(static_cast<std::int64_t>(has_ended_.size()), "operation"),
        counted(schedule_.ranks, "rank"),
        schedule_.nics > 1 ? fmt::format(" with {} adapters each", schedule_.nics) : "");
  }

 private:
  /// The kinds of message that a send has. A message's tag is the send's index times kLegs, plus
  /// its Leg.
  enum Leg : std::uint8_t { kData, kRequest, kAnswer, kLegs };

  bool is_rendezvous(const Step& step) const {
    return step.kind == Step::Kind::kSend && step.amount > eager_limit_bytes_.value_or(kUnlimited);
  }

  Message message_of(std::size_t send, Leg leg) const {
    const Step& step = schedule_.operations[send];
    Message message = prototype_;
    const auto host_of = [&](Rank rank) {
      return hosts_[rank * schedule_.nics + step.nic.value_or(0)];
    };
    message.source = host_of(leg == kAnswer ? step.peer : step.rank);
    message.destination = host_of(leg == kAnswer ? step.rank : step.peer);
    message.bytes = leg == kData ? std::max<Bytes>(1, step.amount) : 1;
    message.tag = send * kLegs + leg;
    return message;
  }

  void start(std::size_t index) {
    const Step& step = schedule_.operations[index];
    if (step.kind == Step::Kind::kCompute) {
      Picoseconds& free_ps = cpu_free_ps_[{step.rank, step.cpu}];
      const Picoseconds start_ps = std::max(free_ps, runtime_->now());
      free_ps = std::min(kLatestTime, start_ps + step.amount * kNanosecond);
      runtime_->at(start_ps, [this, index] { begin(index); });
      runtime_->at(free_ps, [this, index] { finish(index); });
      return;
    }
    begin(index);
    if (step.kind == Step::Kind::kReceive) {
      if (const auto send = mailboxes_[step.rank].post_receive(index, {step.peer, step.tag}))
        match(index, *send);
    } else if (step.peer == step.rank) {
      if (!is_rendezvous(step)) finish(index);
      deliver(index);
    } else {
      runtime_->start(message_of(index, is_rendezvous(step) ? kRequest : kData));
    }
  }

  RankLog* log_of(const Step& step) const { return logs_.empty() ? nullptr : logs_[step.rank]; }

  static TimelineSlice slice_of(const Step& step) {
    const TimelineSlice::Detail line{"line", std::int64_t{step.line}};
    if (step.kind == Step::Kind::kCompute) return {"compute", "calc", {line, {"cpu", step.cpu}}};
    return {"communication",
            step.kind == Step::Kind::kSend ? "send" : "recv",
            {line, {"bytes", step.amount}, {"peer", step.peer}, {"tag", step.tag}}};
  }

  void begin(std::size_t index) {
    const Step& step = schedule_.operations[index];
    if (RankLog* log = log_of(step)) log->begin(index, slice_of(step), runtime_->now());
    release(step.after_start);
  }

  void deliver(std::size_t send) {
    const Step& step = schedule_.operations[send];
    if (const auto receive = mailboxes_[step.peer].deliver(send, {step.rank, step.tag}))
      match(*receive, send);
  }

  void match(std::size_t receive, std::size_t send) {
    const Step& step = schedule_.operations[send];
    if (!first_too_long_ && step.amount > schedule_.operations[receive].amount)
      first_too_long_ = send;
    if (const auto nic = schedule_.operations[receive].nic;
        !first_misdirected_ && nic && *nic != step.nic.value_or(0))
      first_misdirected_ = send;
    if (is_rendezvous(step) && step.peer != step.rank) {
      receives_in_rendezvous_[send] = receive;
      return runtime_->start(message_of(send, kAnswer));
    }
    if (is_rendezvous(step)) finish(send);
    finish(receive);
  }

  /// Returns signs that the file is cut short or wrong, although every operation has ended.
  Findings mismatches(bool is_idle) const {
    Findings findings;
    const auto warn = [&](std::size_t send, const std::string& problem) {
      const Origin origin{schedule_.name, schedule_.operations[send].line};
      findings.push_back({"warning", "", "the send at " + origin.text() + " " + problem});
    };
    const auto unread =
        std::find_if(mailboxes_.begin(), mailboxes_.end(),
                     [](const MessageMatcher& box) { return box.oldest_message(); });
    if (is_idle && unread != mailboxes_.end())
      warn(*unread->oldest_message(), "was never received, so the schedule may be incomplete");
    if (first_too_long_) warn(*first_too_long_, "is longer than its receive, and was sent whole");
    if (first_misdirected_)
      warn(*first_misdirected_,
           "arrived at its own nic, and not at the one that its receive names");
    return findings;
  }

  void finish(std::size_t index) {
    has_ended_[index] = true;
    if (RankLog* log = log_of(schedule_.operations[index])) log->end(index, runtime_->now());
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
  std::optional<Bytes> eager_limit_bytes_;
  Runtime* runtime_ = nullptr;
  std::vector<MessageMatcher> mailboxes_;
  std::map<std::size_t, std::size_t> receives_in_rendezvous_;  ///< by send
  std::map<std::pair<Rank, std::int64_t>, Picoseconds> cpu_free_ps_;
  std::vector<bool> has_ended_;
  std::size_t left_;
  bool has_failed_ = false;
  std::optional<std::size_t> first_too_long_;
  std::optional<std::size_t> first_misdirected_;
  Picoseconds end_ps_ = 0;
  std::vector<RankLog*> logs_;  ///< by rank, or empty
};

}  // namespace

std::unique_ptr<Source> make_goal_source(const SourceContext& context, GoalSchedule schedule,
                                         std::vector<HostId> hosts) {
  return std::make_unique<GoalSource>(context, std::move(schedule), std::move(hosts));
}

}  // namespace weft
