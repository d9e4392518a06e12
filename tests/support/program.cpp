#include "support/program.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <regex>
#include <sstream>
#include <sys/wait.h>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace weft::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_csv(const std::string& line) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(is_quoted && line[i + 1] == '"')) {
      is_quoted = !is_quoted;
    } else if (line[i] == ',' && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[line[i] == '"' ? i++ : i];
    }
  }
  return cells;
}

std::vector<CsvRow> parse_csv(const std::string& text) {
  std::istringstream lines(text);
  std::string line;
  std::getline(lines, line);
  const std::vector<std::string> header = split_csv(line);
  std::vector<CsvRow> rows;
  while (std::getline(lines, line)) {
    const std::vector<std::string> cells = split_csv(line);
    EXPECT_EQ(cells.size(), header.size());
    CsvRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < header.size(); ++i) row[header[i]] = cells.at(i);
  }
  return rows;
}

/// GTEST_SKIP only returns from the function that it is in. This exception ends the whole test.
[[noreturn]] void skip_rest_of_test(const char* reason) {
  [&] { GTEST_SKIP() << reason; }();
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, reason});
}

}  // namespace

std::string Run::findings_of(const std::string& kind) const {
  std::string text;
  for (const Finding& finding : findings) {
    if (finding.kind == kind) text += finding.where + ": " + finding.message + "\n";
  }
  return text;
}

double Run::port(const std::string& device, int number, const std::string& column) const {
  for (const CsvRow& row : ports) {
    if (row.at("device") == device && std::stoi(row.at("port")) == number)
      return std::stod(row.at(column));
  }
  throw std::out_of_range("no such port of " + device);
}

Workspace::Workspace() : path_(fs::temp_directory_path() / "weft-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void Workspace::write(const std::string& name, const std::string& text) const {
  fs::create_directories((fs::path(path_) / name).parent_path());
  std::ofstream(fs::path(path_) / name, std::ios::binary) << text;
}

std::string Workspace::read(const std::string& name) const {
  std::ifstream file(fs::path(path_) / name, std::ios::binary);
  if (!file) throw std::runtime_error("there is no " + name);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::vector<CsvRow> Workspace::read_csv(const std::string& name) const {
  return parse_csv(read(name));
}

std::vector<std::string> Workspace::list(const std::string& folder) const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(fs::path(path_) / folder)) {
    if (entry.path().filename().string().front() != '.') names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Outcome Workspace::shell(const std::string& command) const {
  const std::string programs = fs::path(WEFT_PROGRAM).parent_path();
  const int status = std::system(("cd '" + path_ + "' && export PATH='" + programs +
                                  "':\"$PATH\" && (" + command + ") >.out 2>.err")
                                     .c_str());
  return {WEXITSTATUS(status), read(".out"), read(".err")};
}

std::vector<std::string> Workspace::tshark(const std::string& filter,
                                           const std::string& fields) const {
  if (shell("command -v tshark").exit_status != 0) skip_rest_of_test("tshark is not installed");
  const Outcome outcome = shell(
      "tshark -n -r out/capture.pcap -o ip.check_checksum:TRUE -o eth.fcs:Always "
      "-o eth.check_fcs:TRUE -Y '" +
      filter + "' -T fields " + fields);
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  std::istringstream words(outcome.out);
  return {std::istream_iterator<std::string>(words), {}};
}

Run Workspace::run(const std::string& toml, const std::vector<std::string>& assignments,
                   Ending expected) const {
  write("scenario.toml", toml);
  std::string command = "weft run scenario.toml --out results --set link.check=true";
  for (const std::string& assignment : assignments)
    command += " --set '" + std::regex_replace(assignment, std::regex("'"), R"('\'')") + "'";
  const Outcome outcome = shell(command);
  if (outcome.exit_status == 2 || outcome.exit_status > 3) throw std::runtime_error(outcome.err);
  EXPECT_EQ(outcome.exit_status, static_cast<int>(expected)) << outcome.out << outcome.err;
  Run result = results_in("results");
  static_cast<Outcome&>(result) = outcome;
  EXPECT_EQ(result.findings_of("violation"), "");
  return result;
}

Run Workspace::results_in(const std::string& folder) const {
  const auto summary = nlohmann::json::parse(read(folder + "/summary.json"));
  Run result;
  summary.at("status").get_to(result.status);
  summary.at("metrics").get_to(result.metrics);
  for (const auto& [name, rows] : summary.at("tables").items()) {
    auto& table = result.tables[name];
    const std::string prefix = name + ".";
    for (const auto& row : rows) {
      auto& numbers = table.emplace_back();
      for (const auto& [key, cell] : row.items()) {
        if (cell.is_number()) numbers[key] = cell;
        if (cell.is_string()) result.words[prefix + key].push_back(cell);
      }
    }
  }
  for (const auto& finding : summary.at("findings")) {
    result.findings.push_back({finding.at("kind"), finding.at("where"), finding.at("message")});
  }
  result.flows = read_csv(folder + "/flows.csv");
  result.ports = read_csv(folder + "/ports.csv");
  return result;
}

std::map<std::string, std::string> flatten_json(const std::string& text) {
  const auto flat = nlohmann::json::parse(text, nullptr, false).flatten();
  std::map<std::string, std::string> fields;
  for (const auto& field : flat.items())
    fields[field.key()] =
        field.value().is_string() ? field.value().get<std::string>() : field.value().dump();
  return fields;
}

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace weft::test
