#include "server_rehearsal.hpp"

#include <stdexcept>

#include <weft/network/nvlink.hpp>

#include "agenda.hpp"

namespace weft {
namespace {

class ServerRehearsal final : private TimeKeeper, private NetworkObserver, private HostRuntime {
 public:
  ServerRehearsal(const NetworkContext& context, HostProgram& program)
      : program_(program), nvlink_(context, 0, scheduler_, *this) {}

  void run() {
    calls_.at(0, [this] { program_.begin(*this); });
    scheduler_.run_until(kNever);
  }

 private:
  Picoseconds current_time() const override { return 0; }
  void wake_for(Picoseconds /*time*/) override {}

  void on_sent(const Message& message, Picoseconds /*now*/) override {
    program_.on_sent(*this, message);
  }
  void on_received(const Message& message, Picoseconds /*now*/) override {
    program_.on_received(*this, message);
  }
  // NVLink has no flows.
  void on_finished(const Flow& /*flow*/) override {}
  void on_abandoned(const Flow& /*flow*/) override {}
  void on_delivered(const Delivery& /*delivery*/, Picoseconds /*now*/) override {}

  Picoseconds now() const override { return scheduler_.now(); }
  void start(Message message) override { nvlink_.post(message); }
  void at(Picoseconds time, std::function<void()> call) override {
    (time > now() ? calls_ : calls_for_now_).at(std::max(time, now()), std::move(call));
  }
  void signal(HostId /*host*/, std::uint64_t /*word*/, Picoseconds /*latency_ps*/) override {
    throw std::logic_error("a rehearsal cannot signal");
  }
  void meet(Picoseconds /*latency_ps*/, std::function<void()> /*call*/) override {
    throw std::logic_error("a rehearsal cannot meet");
  }
  Picoseconds min_signal_latency_ps() const override { return kNever; }

  HostProgram& program_;
  Scheduler scheduler_{*this};
  Agenda calls_{scheduler_, EventPhase::kHostPrograms};
  Agenda calls_for_now_{scheduler_, EventPhase::kAfterNvlink};
  Nvlink nvlink_;
};

}  // namespace

void rehearse_in_server(const NetworkContext& context, HostProgram& program) {
  ServerRehearsal(context, program).run();
}

}  // namespace weft
