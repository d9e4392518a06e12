#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <weft/traces/detail/timeline_file.hpp>

namespace weft {
namespace {

/// Bytes that are not UTF-8 become the replacement character.
template <class Value>
std::string json_of(const Value& value) {
  return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string time_field(Picoseconds time) {
  return fmt::format(R"("ts":{}.{:06})", time / kMicrosecond, time % kMicrosecond);
}

std::string args_field(const std::vector<TimelineSlice::Detail>& details) {
  std::string members;
  for (const auto& [key, value] : details) {
    members += fmt::format("{}{}:{}", members.empty() ? "" : ",", json_of(key),
                           std::visit([](const auto& held) { return json_of(held); }, value));
  }
  return R"("args":{)" + members + "}";
}

std::string arrow_fields(TimelineFile::Arrow arrow) {
  return fmt::format(R"(,"cat":"link","name":"hop","id":{})", arrow);
}

}  // namespace

TimelineFile::TimelineFile(OutputFile& file, std::int64_t max_entries)
    : file_(file), room_(max_entries) {
  file_.write(R"({"traceEvents":[)");
}

TimelineFile::Process TimelineFile::add_process(const std::string& name) {
  const Process process = ++last_id_;
  write_event('M', process, process, R"("name":"process_name",)" + args_field({{"name", name}}));
  return process;
}

std::optional<TimelineFile::Row> TimelineFile::begin(Process process, const TimelineSlice& slice,
                                                     Picoseconds time) {
  if (!take_room(time)) return std::nullopt;
  const Row row = free_row(process, slice.track, time);
  write_begin(row, slice, time);
  return row;
}

void TimelineFile::end(Row row, Picoseconds time) {
  rows_[row].track->endings.emplace(time, row);
  write_on_row('E', row, time);
}

void TimelineFile::nest(Row row, const TimelineSlice& slice, Picoseconds begin_ps,
                        Picoseconds end_ps) {
  if (!take_room(begin_ps)) return;
  write_begin(row, slice, begin_ps);
  if (end_ps != kNever) write_on_row('E', row, end_ps);
}

TimelineFile::Arrow TimelineFile::begin_arrow(Row row, Picoseconds time) {
  write_on_row('s', row, time, arrow_fields(++last_arrow_));
  return last_arrow_;
}

void TimelineFile::end_arrow(Arrow arrow, Row row, Picoseconds time) {
  write_on_row('f', row, time, arrow_fields(arrow) + R"(,"bp":"e")");
}

void TimelineFile::count(Process process, const std::string& group, const char* name, double value,
                         Picoseconds time) {
  if (!take_room(time)) return;
  write_event('C', process, process,
              fmt::format(R"({},"name":{},{})", time_field(time), json_of(group),
                          args_field({{name, value}})));
}

void TimelineFile::close() { file_.write("\n]}\n"); }

bool TimelineFile::take_room(Picoseconds time) {
  if (room_-- > 0) return true;
  full_at_ps_ = std::min(full_at_ps_.value_or(kNever), time);
  return false;
}

TimelineFile::Row TimelineFile::free_row(Process process, const std::string& track_name,
                                         Picoseconds time) {
  Track& track = tracks_[{process, track_name}];
  for (; !track.endings.empty() && track.endings.top().first <= time; track.endings.pop())
    track.free_rows.insert(track.endings.top().second);
  if (!track.free_rows.empty()) return track.free_rows.extract(track.free_rows.begin()).value();
  rows_.push_back({process, ++last_id_, &track});
  write_event('M', process, last_id_,
              R"("name":"thread_name",)" + args_field({{"name", track_name}}));
  return rows_.size() - 1;
}

void TimelineFile::write_begin(Row row, const TimelineSlice& slice, Picoseconds time) {
  write_on_row('B', row, time,
               fmt::format(R"(,"name":{},{})", json_of(slice.name), args_field(slice.details)));
}

void TimelineFile::write_on_row(char phase, Row row, Picoseconds time,
                                const std::string& more_fields) {
  write_event(phase, rows_[row].process, rows_[row].id, time_field(time) + more_fields);
}

void TimelineFile::write_event(char phase, Process process, std::size_t id,
                               const std::string& fields) {
  file_.write(std::exchange(has_events_, true) ? ",\n" : "\n");
  file_.write(fmt::format(R"({{"ph":"{}","pid":{},"tid":{},{}}})", phase, process, id, fields));
}

}  // namespace weft
