// Parses the output of perftest's ib_write_bw, ib_send_lat and so on. That has a title, lines of
// "Name : value", and a table whose heading begins with #bytes.

#include <algorithm>

#include <weft/base/detail/text.hpp>

#include "log_parser.hpp"

namespace weft::benchmark_log {
namespace {

bool mentions(const std::string& line, const char* text) {
  return line.find(text) != std::string::npos;
}

/// Returns the word after "NAME :", without any unit in brackets, or "".
std::string setting_in(const std::string& line, const std::string& name) {
  const std::size_t at = line.find(name);
  if (at == std::string::npos) return "";
  const std::string_view rest = trim(std::string_view(line).substr(at + name.size()));
  if (!starts_with(rest, ":")) return "";
  const std::string_view value = trim(rest.substr(1));
  return lowercase(value.substr(0, value.find_first_of(" \t[")));
}

/// Returns one word per column. "BW average[Gb/sec]" and "99% percentile[usec]" are each one
/// column.
Parser::Words columns_in(const Parser::Words& heading) {
  Parser::Words columns;
  for (const std::string& word : heading) {
    if (word == "#bytes") columns.clear();
    if (word != "BW" && word != "MsgRate" && word.back() != '%') columns.push_back(word);
  }
  return columns;
}

class PerftestParser final : public Parser {
 public:
  void read(const std::string& line, const Words& words, const Origin& origin) override {
    if (words.back() == "Test" && (mentions(line, "BW Test") || mentions(line, "Latency Test"))) {
      read_title(line, origin);
    } else if (mentions(line, "#bytes") && mentions(line, "#iterations")) {
      read_heading(words, origin);
    } else if (starts_with(trim(line), "allocated GPU buffer")) {
      gpu_buffer_ = origin;
    } else if (!columns_.empty() && count_in(words.front())) {
      read_row(words, origin);
    } else if (columns_.empty() && has_title_) {
      read_settings(line, origin);
    }
  }

  std::vector<MeasuredSweep> finish() override {
    end_table();
    return sweeps_;
  }

 private:
  void add_fact(const std::string& key, const std::string& value, const Origin& origin) {
    if (!value.empty()) sweep_.facts.push_back({key, value, origin});
  }

  void read_title(const std::string& line, const Origin& origin) {
    end_table();
    if (mentions(line, "Atomic")) {
      throw ValueError(
          "an Atomic test cannot be fitted, since its log does not say how many addresses it used",
          "measure plain writes, reads or sends");
    }
    for (const char* kind : {"Post List", "Multicast", "forwarding"}) {
      if (mentions(line, kind)) {
        throw ValueError(std::string("Weft's patterns have no ") + kind + " test",
                         "measure plain writes, reads or sends");
      }
    }
    has_title_ = true;
    add_fact("traffic.*.op",
             mentions(line, "Read") ? "read" : (mentions(line, "Send") ? "send" : "write"), origin);
    is_bandwidth_ = mentions(line, "BW Test");
    if (is_bandwidth_)
      add_fact("traffic.*.bidirectional", mentions(line, "Bidirectional") ? "true" : "false",
               origin);
  }

  void read_settings(const std::string& line, const Origin& origin) {
    if (setting_in(line, "Dual-port") == "on")
      throw ValueError("the test used two ports", "measure one, without --dualport");
    const std::string connection = setting_in(line, "Connection type");
    const bool is_reliable = connection == "xrc" || connection == "dc";
    add_fact("traffic.*.transport", is_reliable ? "rc" : connection, origin);
    const std::string link = setting_in(line, "Link type");
    add_fact("fabric.protocol", link == "ib" ? "infiniband" : (link == "ethernet" ? "roce" : ""),
             origin);
    add_fact("link.mtu", setting_in(line, "Mtu"), origin);
    add_fact("traffic.*.inline", setting_in(line, "Max inline data"), origin);
    if (!is_bandwidth_) return;
    add_fact("traffic.*.queue_pairs", setting_in(line, "Number of qps"), origin);
    add_fact("traffic.*.outstanding", setting_in(line, "TX depth"), origin);
    add_fact("hca.outstanding_reads", setting_in(line, "Outstand reads"), origin);
  }

  void read_heading(const Words& words, const Origin& origin) {
    if (!columns_.empty() && columns_ != columns_in(words)) end_table();  // a table of another test
    if (columns_.empty()) sweep_.origin = origin;
    columns_ = columns_in(words);
    const bool has_rate = column_of("average[").has_value();
    if (!has_rate && !column_of("t_typical") && !column_of("t_avg")) {
      throw ValueError("the heading has no BW average, t_typical or t_avg",
                       "give the table as perftest prints it");
    }
    sweep_.patterns = {has_rate ? "bandwidth" : "latency"};
    if (gpu_buffer_) add_fact("hca.memory", "gpu_direct", *gpu_buffer_);
    gpu_buffer_.reset();
  }

  std::optional<std::size_t> column_of(const char* prefix) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (starts_with(columns_[column], prefix)) return column;
    }
    return std::nullopt;
  }

  void read_row(const Words& words, const Origin& origin) {
    const auto figure = [&](const char* prefix) {
      const auto column = column_of(prefix);
      return column && *column < words.size() ? number_in(words[*column]) : std::nullopt;
    };
    const std::int64_t bytes = count_in(words.front()).value_or(0);
    const auto latency = figure(column_of("t_typical") ? "t_typical" : "t_avg");
    const auto average = figure("average[");
    if (latency) {
      add_row(sweep_, bytes, latency->value);
    } else if (average) {
      add_row(sweep_, bytes, message_time_us(bytes, *average, figure("MsgRate")));
    } else {
      sweep_.broken_lines.push_back(origin.line);
    }
  }

  /// Computes the time from the more precise figure: the message rate for small sizes, and
  /// otherwise the bandwidth. perftest's MB has always been 2^20 bytes.
  double message_time_us(std::int64_t bytes, Printed average, std::optional<Printed> mpps) const {
    if (mpps && mpps->rounding * average.value < average.rounding * mpps->value)
      return 1 / mpps->value;
    if (average.value <= 0) throw ValueError("the bandwidth is 0", "remove the row");
    const double unit_bytes_per_us = column_of("average[Gb") ? 125 : 1.048576;
    return static_cast<double>(bytes) / (average.value * unit_bytes_per_us);
  }

  void end_table() {
    if (!sweep_.rows.empty()) sweeps_.push_back(sweep_);
    sweep_ = {"perftest", {}};
    columns_.clear();
  }

  MeasuredSweep sweep_{"perftest", {}};
  Words columns_;  ///< empty until the heading
  bool has_title_ = false;
  bool is_bandwidth_ = false;
  std::optional<Origin> gpu_buffer_;
  std::vector<MeasuredSweep> sweeps_;
};

}  // namespace

std::unique_ptr<Parser> make_perftest_parser() { return std::make_unique<PerftestParser>(); }

}  // namespace weft::benchmark_log
