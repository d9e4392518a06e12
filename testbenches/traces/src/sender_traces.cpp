#include "sender_traces.hpp"

#include <fmt/format.h>

#include <weft/traces/detail/sender_curves.hpp>

namespace weft {

void write_sender_counters(DeviceProcesses& devices, const std::map<FlowId, FollowedFlow>& flows) {
  for (const auto& [id, followed] : flows) {
    const std::string group = fmt::format("flow {}", id);
    const SenderCurves curves(followed.data());
    for (const auto& [name, curve] : {std::pair{"rate_gbps", &curves.rate_gbps},
                                      {"window_bytes", &curves.window_bytes},
                                      {"round_trip_ns", &curves.round_trip_ns}}) {
      std::optional<double> shown;
      for (const auto& [time_ps, value] : *curve) {
        if (std::exchange(shown, value) == value) continue;
        devices.file().count(devices.of(followed.data_sender()), group, name, value, time_ps);
      }
    }
  }
}

void write_sender_table(OutputFile& file, const std::map<FlowId, FollowedFlow>& flows) {
  file.write("flow,time_ns,packet,rate_gbps,window_bytes,round_trip_ns\n");
  for (const auto& entry : flows) {
    const Sending& sending = entry.second.data();
    auto trip = sending.round_trips.begin();
    const auto write_trips_until = [&](Picoseconds time_ps) {
      for (; trip != sending.round_trips.end() && trip->time_ps <= time_ps; ++trip) {
        file.write(fmt::format("{},{},,,,{}\n", entry.first, format_exact_ns(trip->time_ps),
                               format_exact_ns(trip->round_trip_ps)));
      }
    };
    for (const Sending::Sample& sample : sending.samples) {
      write_trips_until(sample.time_ps);
      const auto& [rate, window_bytes] = sample.limits;
      file.write(fmt::format("{},{},{},{},{},\n", entry.first, format_exact_ns(sample.time_ps),
                             sample.packet,
                             rate ? fmt::format("{}", SenderCurves::in_gbps(*rate)) : "",
                             window_bytes ? std::to_string(count_of(*window_bytes)) : ""));
    }
    write_trips_until(kNever);
  }
}

}  // namespace weft
