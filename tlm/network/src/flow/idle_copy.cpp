#include "idle_copy.hpp"

#include <stdexcept>

namespace weft {

void IdleCopy::run(HostProgram& program) {
  program_ = &program;
  calls_.at(rest_ps_, [this] { program_->begin(*this); });
  for (Picoseconds next_ps = 0; (next_ps = scheduler_.next_event_time()) != kNever;) {
    scheduler_.run_until(next_ps + 1);
    rest_ps_ = next_ps + 1;
  }
}

void IdleCopy::on_sent(const Message& message, Picoseconds /*now*/) {
  program_->on_sent(*this, servers().between_gpus(message));
}

void IdleCopy::on_received(const Message& message, Picoseconds /*now*/) {
  program_->on_received(*this, servers().between_gpus(message));
}

void IdleCopy::on_finished(const Flow& flow) {
  program_->on_finished(*this, servers().between_gpus(flow.message),
                        flow.state == Flow::State::kCompleted);
}

void IdleCopy::start(Message message) {
  if (servers().carries(message)) return nvlink_.post(message);
  if (!fabric_) fabric_ = std::make_unique<Fabric>(context_.plan, scheduler_, observer());
  const Message carried = servers().between_adapters(std::move(message));
  fabric_->messages.post(carried, context_.observers.front()->identity_of(carried) +
                                      (carried.uses_shared_queue_pair() ? 0 : ++unshared_posts_));
}

void IdleCopy::at(Picoseconds time, std::function<void()> call) {
  (time > now() ? calls_ : calls_for_now_).at(std::max(time, now()), std::move(call));
}

void IdleCopy::signal(HostId /*host*/, std::uint64_t /*word*/, Picoseconds /*latency_ps*/) {
  throw std::logic_error("a rehearsal cannot signal");
}

void IdleCopy::meet(Picoseconds /*latency_ps*/, std::function<void()> /*call*/) {
  throw std::logic_error("a rehearsal cannot meet");
}

}  // namespace weft
