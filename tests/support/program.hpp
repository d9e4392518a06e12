#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <weft/base/finding.hpp>

namespace weft::test {

using CsvRow = std::map<std::string, std::string>;

/// The exit statuses of `weft run` that leave results.
enum class Ending { kPasses = 0, kFails = 1, kStalls = 3 };

struct Outcome {
  int exit_status = 0;
  std::string out;
  std::string err;
};

/// What a run left in its folder.
struct Run : Outcome {
  std::string status;
  std::map<std::string, double> metrics;
  Findings findings;
  std::map<std::string, std::vector<std::map<std::string, double>>> tables;
  std::map<std::string, std::vector<std::string>> words;  ///< columns of them, as "TABLE.key"
  std::vector<CsvRow> flows;
  std::vector<CsvRow> ports;

  double operator[](const std::string& metric) const { return metrics.at(metric); }

  /// "where: message" of each finding of a kind, a line each.
  std::string findings_of(const std::string& kind) const;

  double port(const std::string& device, int number, const std::string& column) const;
};

/// A scratch folder in which the program runs as it would for a user.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const std::string& path() const { return path_; }
  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;
  std::vector<CsvRow> read_csv(const std::string& name) const;
  std::vector<std::string> list(const std::string& folder) const;

  /// Runs a shell command, in which `weft` is the program.
  Outcome shell(const std::string& command) const;

  /// The words that tshark prints for the frames of out/capture.pcap that pass a display filter.
  /// `fields` are its options, such as "-e frame.len". It checks each FCS and IP checksum.
  /// Where tshark is not installed, as in a conda environment, the rest of the test is skipped.
  std::vector<std::string> tshark(const std::string& filter,
                                  const std::string& fields = "-e frame.number") const;

  /// Runs a scenario with a protocol checker in every link. The test fails on a violation, and
  /// unless the program ends with the expected status.
  Run run(const std::string& toml, const std::vector<std::string>& assignments = {},
          Ending expected = Ending::kPasses) const;

  Run results_in(const std::string& folder) const;

 private:
  std::string path_;
};

inline Run run(const std::string& toml, const std::vector<std::string>& assignments = {}) {
  return Workspace().run(toml, assignments);
}

inline Run run_failing(const std::string& toml, const std::vector<std::string>& assignments = {}) {
  return Workspace().run(toml, assignments, Ending::kFails);
}

inline Run run_stalling(const std::string& toml, const std::vector<std::string>& assignments = {}) {
  return Workspace().run(toml, assignments, Ending::kStalls);
}

/// The values in a JSON text, by paths such as "/cases/0/least".
std::map<std::string, std::string> flatten_json(const std::string& text);

/// The message of what a call throws, or "" if it returns.
std::string error_of(const std::function<void()>& call);

}  // namespace weft::test
