#include "watched_source.hpp"

namespace weft {
namespace {

/// Wraps a deferred call, so that it runs with the cause that was current when it was scheduled.
std::function<void()> with_cause(CriticalPath& path, std::function<void()> call) {
  return [&path, cause = path.cause(), call = std::move(call)] {
    path.resume(cause);
    call();
  };
}

/// The causes of the signals in flight, by sender, receiver and word.
using Signals = std::multimap<std::tuple<HostId, HostId, std::uint64_t>, CriticalPath::Cause>;

class WatchedProgram final : public HostProgram, private HostRuntime {
 public:
  WatchedProgram(HostProgram& inner, CriticalPath& path, Signals& signals)
      : HostProgram(inner.host()), inner_(inner), path_(path), signals_(signals) {}

  void attach(HostRuntime& runtime) override {
    runtime_ = &runtime;
    inner_.attach(*this);
  }
  void begin(HostRuntime& /*runtime*/) override { inner_.begin(*this); }
  void on_sent(HostRuntime& /*runtime*/, const Message& message) override {
    path_.on_milestone(message, Milestone::kSent, now());
    inner_.on_sent(*this, message);
  }
  void on_finished(HostRuntime& /*runtime*/, const Message& message, bool completed) override {
    path_.on_milestone(message, Milestone::kFinished, now());
    inner_.on_finished(*this, message, completed);
  }
  void on_received(HostRuntime& /*runtime*/, const Message& message) override {
    path_.on_milestone(message, Milestone::kReceived, now());
    inner_.on_received(*this, message);
  }
  void on_signal(HostRuntime& /*runtime*/, HostId sender, std::uint64_t word) override {
    path_.resume(signals_.extract(signals_.lower_bound({sender, host(), word})).mapped());
    inner_.on_signal(*this, sender, word);
  }

 private:
  Picoseconds now() const override { return runtime_->now(); }
  void start(Message message) override {
    path_.on_post(message, now());
    runtime_->start(std::move(message));
  }
  void at(Picoseconds time, std::function<void()> call) override {
    runtime_->at(time, with_cause(path_, std::move(call)));
  }
  void signal(HostId receiver, std::uint64_t word, Picoseconds latency_ps) override {
    signals_.emplace(std::tuple(host(), receiver, word), path_.cause());
    runtime_->signal(receiver, word, latency_ps);
  }
  Picoseconds min_signal_latency_ps() const override { return runtime_->min_signal_latency_ps(); }
  void meet(Picoseconds latency_ps, std::function<void()> call) override {
    runtime_->meet(latency_ps, with_cause(path_, std::move(call)));
  }

  HostProgram& inner_;
  CriticalPath& path_;
  Signals& signals_;
  HostRuntime* runtime_ = nullptr;
};

class WatchedSource final : public Source, private Runtime {
 public:
  WatchedSource(std::unique_ptr<Source> inner, CriticalPath& path)
      : inner_(std::move(inner)), path_(path) {
    for (HostProgram* program : inner_->host_programs())
      programs_.push_back(std::make_unique<WatchedProgram>(*program, path, signals_));
  }

  bool couples_hosts() const override { return inner_->couples_hosts(); }
  std::vector<HostProgram*> host_programs() override {
    std::vector<HostProgram*> programs;
    for (const auto& program : programs_) programs.push_back(program.get());
    return programs;
  }
  bool needs_unison(Picoseconds until_ps) const override { return inner_->needs_unison(until_ps); }
  void attach(Runtime& runtime) override {
    runtime_ = &runtime;
    inner_->attach(*this);
  }
  std::optional<Message> next() override { return inner_->next(); }
  std::optional<FlowIdentity> identity_of(const Message& message) const override {
    return inner_->identity_of(message);
  }
  std::optional<std::int64_t> message_count() const override { return inner_->message_count(); }

  void on_sent(const Message& message, std::vector<Message>& answers) override {
    pass_on(message, Milestone::kSent, answers, [&] { inner_->on_sent(message, answers); });
  }
  void on_finished(const Message& message, bool completed, Picoseconds time,
                   std::vector<Message>& answers) override {
    pass_on(message, Milestone::kFinished, answers,
            [&] { inner_->on_finished(message, completed, time, answers); });
  }
  void on_received(const Message& message, Picoseconds time,
                   std::vector<Message>& answers) override {
    pass_on(message, Milestone::kReceived, answers,
            [&] { inner_->on_received(message, time, answers); });
  }

 private:
  /// Passes an event on to the inner source. If the source has host programs, they record the event
  /// instead.
  template <class Call>
  void pass_on(const Message& message, Milestone milestone, const std::vector<Message>& answers,
               Call call) {
    if (programs_.empty()) path_.on_milestone(message, milestone, now());
    call();
    for (const Message& answer : answers) path_.on_post(answer, now());
  }

  Picoseconds now() const override { return runtime_->now(); }
  void start(const Message& message) override {
    path_.on_post(message, now());
    runtime_->start(message);
  }
  void at(Picoseconds time, std::function<void()> call) override {
    runtime_->at(time, with_cause(path_, std::move(call)));
  }
  void reserve_trees(TreeRequest request) override { runtime_->reserve_trees(std::move(request)); }
  void release_trees(TreeId tree) override { runtime_->release_trees(tree); }
  void count_checked(Bytes checked_bytes, Bytes wrong_bytes) override {
    runtime_->count_checked(checked_bytes, wrong_bytes);
  }
  void note_end(SourceId group) override {
    path_.on_end(now());
    runtime_->note_end(group);
  }

  std::unique_ptr<Source> inner_;
  CriticalPath& path_;
  Signals signals_;
  std::vector<std::unique_ptr<WatchedProgram>> programs_;
  Runtime* runtime_ = nullptr;
};

}  // namespace

std::unique_ptr<Source> watch_source(std::unique_ptr<Source> source, CriticalPath& path) {
  return std::make_unique<WatchedSource>(std::move(source), path);
}

}  // namespace weft
