#pragma once

#include <unordered_map>

#include <weft/traffic/source.hpp>

namespace weft {

/// The base class of the sources that post all their messages from host programs.
///
/// A user's source may wrap such a source, and forward only the calls that a source which couples
/// hosts gets. The run then never asks for the programs. In that case this class runs the programs
/// itself, through its `Runtime`.
class ProgramSource : public Source {
 public:
  bool couples_hosts() const final { return false; }
  std::vector<HostProgram*> host_programs() final;
  void attach(Runtime& runtime) override;
  std::optional<Message> next() final { return std::nullopt; }
  std::optional<std::int64_t> message_count() const override { return std::nullopt; }

  void on_sent(const Message& message, std::vector<Message>& answers) final;
  void on_finished(const Message& message, bool completed, Picoseconds now,
                   std::vector<Message>& answers) final;
  void on_received(const Message& message, Picoseconds now, std::vector<Message>& answers) final;

 protected:
  explicit ProgramSource(Picoseconds start_ps) : start_ps_(start_ps) {}

  Picoseconds start_ps() const { return start_ps_; }
  virtual std::vector<HostProgram*> programs() = 0;

 private:
  /// The runtime of a program that this source runs itself.
  struct OwnProcess final : HostRuntime {
    OwnProcess(ProgramSource& its_source, Runtime& its_runtime, HostProgram& its_program)
        : source(its_source), runtime(its_runtime), program(its_program) {}

    Picoseconds now() const override { return runtime.now(); }
    void start(Message message) override { runtime.start(message); }
    void at(Picoseconds time, std::function<void()> call) override {
      runtime.at(time, std::move(call));
    }
    void signal(HostId host, std::uint64_t word, Picoseconds latency_ps) override;
    Picoseconds min_signal_latency_ps() const override { return 0; }
    void meet(Picoseconds latency_ps, std::function<void()> call) override {
      at(now() + latency_ps, std::move(call));
    }

    ProgramSource& source;
    Runtime& runtime;
    HostProgram& program;
  };

  /// Returns null unless this source runs that host's program itself.
  OwnProcess* process_on(HostId host);

  Picoseconds start_ps_;
  bool are_programs_taken_ = false;
  std::unordered_map<HostId, OwnProcess> processes_;
};

}  // namespace weft
