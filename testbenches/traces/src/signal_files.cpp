#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/harness/detail/text_table.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/traces/detail/signal_files.hpp>

namespace weft {
namespace {

/// Returns a signal's identifier in a VCD file: its index in base 94, in printable characters.
std::string code_of(std::size_t index) {
  constexpr std::size_t kPrintable = 94;
  const std::string digit(1, static_cast<char>('!' + index % kPrintable));
  return index < kPrintable ? digit : code_of(index / kPrintable) + digit;
}

}  // namespace

SeriesFile::SeriesFile(OutputFile& file, Testbench& bench, Picoseconds interval_ps,
                       std::vector<Signal> signals)
    : file_(file),
      bench_(bench),
      sampler_(bench),
      interval_ps_(interval_ps),
      signals_(std::move(signals)) {
  file_.write(
      "time_ns,delivered_bytes,fullest_switch,buffer_bytes,longest_queue_bytes,ingress_bytes,"
      "ingress_limit_bytes,headroom_bytes,headroom_limit_bytes");
  for (const Signal& signal : signals_)
    file_.write("," + csv_text(fmt::format("{}.{}", fmt::join(signal.scopes, "."), signal.name)));
  file_.write("\n");
}

Picoseconds SeriesFile::look(Picoseconds now) {
  const Sample sample = sampler_.take(now);
  const Topology& topology = bench_.plan().fabric.topology;
  file_.write(fmt::format(
      "{},{},{},{},{},{},{},{},{}", format_exact_ns(now), sample.delivered_bytes,
      topology.is_host(sample.fullest) ? "" : csv_text(topology.node(sample.fullest).name),
      sample.buffer_bytes, sample.queue_bytes, sample.ingress_bytes, sample.ingress_limit_bytes,
      sample.headroom_bytes, sample.headroom_limit_bytes));
  for (const Signal& signal : signals_) file_.write(fmt::format(",{}", signal.read()));
  file_.write("\n");
  const Picoseconds event_ps = bench_.wheel().next_event_time();
  return event_ps == kNever || bench_.is_done() ? kNever
                                                : (event_ps / interval_ps_ + 1) * interval_ps_;
}

WaveformFile::WaveformFile(OutputFile& file, const EventWheel& wheel, std::vector<Signal> signals)
    : file_(file), wheel_(wheel), signals_(std::move(signals)), values_(signals_.size(), -1) {
  file_.write(fmt::format("$version Weft {} $end\n$timescale 1ps $end\n", version()));
  std::vector<std::string> open;
  const auto enter = [&](const std::vector<std::string>& scopes) {
    while (open.size() > scopes.size() || !std::equal(open.begin(), open.end(), scopes.begin())) {
      file_.write("$upscope $end\n");
      open.pop_back();
    }
    while (open.size() < scopes.size())
      file_.write(fmt::format("$scope module {} $end\n", open.emplace_back(scopes[open.size()])));
  };
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    enter(signals_[i].scopes);
    file_.write(
        fmt::format("$var wire {} {} {} $end\n", signals_[i].bits, code_of(i), signals_[i].name));
  }
  enter({});
  file_.write("$enddefinitions $end\n");
}

/// Each call comes one picosecond after an instant that had events.
Picoseconds WaveformFile::look(Picoseconds now) {
  const Picoseconds instant_ps = std::max<Picoseconds>(now - 1, 0);
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    const std::int64_t value = signals_[i].read();
    if (std::exchange(values_[i], value) == value) continue;
    if (std::exchange(stamped_ps_, instant_ps) != instant_ps)
      file_.write(fmt::format("#{}\n", instant_ps));
    file_.write(signals_[i].bits == 1 ? fmt::format("{}{}\n", value, code_of(i))
                                      : fmt::format("b{:b} {}\n", value, code_of(i)));
  }
  const Picoseconds event_ps = wheel_.next_event_time();
  return event_ps == kNever ? kNever : event_ps + 1;
}

}  // namespace weft
