#include "program_source.hpp"

namespace weft {

std::vector<HostProgram*> ProgramSource::host_programs() {
  are_programs_taken_ = true;
  return programs();
}

void ProgramSource::attach(Runtime& runtime) {
  if (are_programs_taken_) return;
  for (HostProgram* program : programs()) {
    OwnProcess& process =
        processes_.try_emplace(program->host(), *this, runtime, *program).first->second;
    program->attach(process);
    runtime.at(start_ps_, [&process] { process.program.begin(process); });
  }
}

void ProgramSource::on_sent(const Message& message, std::vector<Message>& /*answers*/) {
  if (OwnProcess* process = process_on(message.source)) process->program.on_sent(*process, message);
}

void ProgramSource::on_finished(const Message& message, bool completed, Picoseconds /*now*/,
                                std::vector<Message>& /*answers*/) {
  if (OwnProcess* process = process_on(message.source))
    process->program.on_finished(*process, message, completed);
}

void ProgramSource::on_received(const Message& message, Picoseconds /*now*/,
                                std::vector<Message>& /*answers*/) {
  if (OwnProcess* process = process_on(message.destination))
    process->program.on_received(*process, message);
}

ProgramSource::OwnProcess* ProgramSource::process_on(HostId host) {
  const auto entry = processes_.find(host);
  return entry != processes_.end() ? &entry->second : nullptr;
}

void ProgramSource::OwnProcess::signal(HostId host, std::uint64_t word, Picoseconds latency_ps) {
  at(now() + latency_ps, [&receiver = source.processes_.at(host), sender = program.host(), word] {
    receiver.program.on_signal(receiver, sender, word);
  });
}

}  // namespace weft
