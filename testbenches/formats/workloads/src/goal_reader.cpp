#include <map>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/goal_schedule.hpp>

namespace weft {
namespace {

constexpr std::int64_t kMaxComputeNs = 1'000'000'000'000;
constexpr std::int64_t kLargestTag = 0xFFFFFFFF;

// Parses a schedule in the GOAL language.
class Parser {
 public:
  Parser(RowReader rows, Rank max_hosts)
      : rows_(std::move(rows)), max_hosts_(max_hosts), schedule_{rows_.origin().source} {
    rows_.split_with([this](std::string_view line) { return words_in(line); });
    rows_.next();
  }

  GoalSchedule parse() {
    expect("num_ranks");
    schedule_.ranks = number("the rank count", 1, 1 << 30);
    if (schedule_.ranks > max_hosts_) {
      rows_.refuse(fmt::format("the schedule has {} ranks, and there are {} hosts for it",
                               schedule_.ranks, max_hosts_),
                   "use a larger fabric");
    }
    std::vector<bool> is_given(schedule_.ranks);
    while (!peek().empty()) {
      expect("rank");
      const Rank rank = number("rank", 0, schedule_.ranks - 1);
      if (is_given[rank])
        rows_.refuse(fmt::format("rank {} is given twice", rank), "join its two blocks");
      is_given[rank] = true;
      parse_block(rank);
    }
    if (schedule_.operations.empty())
      rows_.refuse("the schedule has no operations", "add a block for each rank");
    return std::move(schedule_);
  }

 private:
  struct Dependency {
    std::string later;
    std::string earlier;
    bool is_on_start;
    Origin origin;
  };

  /// Splits a line into lower-case words, without comments. Each brace or colon is a word.
  std::vector<std::string> words_in(std::string_view line) {
    std::string plain;
    for (; !line.empty(); line.remove_prefix(1)) {
      const char letter = line.front();
      if (starts_with(line, comment_line_ == 0 ? "/*" : "*/")) {
        comment_line_ = comment_line_ == 0 ? rows_.line_number() : 0;
        plain += ' ';
        line.remove_prefix(1);
      } else if (comment_line_ != 0) {
        continue;
      } else if (letter == '#' || starts_with(line, "//")) {
        break;
      } else if (letter == '{' || letter == '}' || letter == ':') {
        plain += {' ', letter, ' '};
      } else {
        plain += letter;
      }
    }
    return split_words(lowercase(plain));
  }

  /// Returns the next word without taking it, or "" at the end of the file.
  std::string peek() {
    if (field_ >= rows_.fields().size()) {
      field_ = 0;
      rows_.next();
    }
    if (!rows_.fields().empty()) return rows_.fields()[field_];
    if (comment_line_ == 0) return "";
    throw InputError({schedule_.name, comment_line_}, "a comment never ends", "close it with */");
  }

  std::string take() {
    std::string word = peek();
    if (word.empty())
      rows_.refuse("the file ends too soon", "finish the statement, and close the rank with }");
    ++field_;
    return word;
  }

  bool accept(const std::string& word) { return peek() == word && !take().empty(); }

  void expect(const std::string& word) {
    if (const std::string found = take(); found != word)
      rows_.refuse(fmt::format("{} stands where \"{}\" should", excerpt(found), word),
                   "write statements such as \"l1: send 8b to 1 tag 0\"");
  }

  std::int64_t number(const std::string& meaning, std::int64_t min, std::int64_t max) {
    take();
    return rows_.integer(field_ - 1, meaning, min, max);
  }

  Bytes size() {
    const bool has_unit = take().back() == 'b';
    const Bytes bytes = rows_.parse(field_ - 1, "size", [&](const std::string& text) {
      return parse_integer(text.substr(0, text.size() - (has_unit ? 1 : 0)));
    });
    if (bytes < 0) rows_.refuse("a size is negative", "give it in bytes, as \"8b\"");
    if (!has_unit) expect("b");
    return bytes;
  }

  void parse_block(Rank rank) {
    expect("{");
    std::map<std::string, std::size_t> labelled;
    std::vector<Dependency> dependencies;
    for (std::string word = take(); word != "}"; word = take()) {
      const Origin origin = rows_.origin();
      if (peek() == "requires" || peek() == "irequires") {
        const bool is_on_start = take() == "irequires";
        dependencies.push_back({word, take(), is_on_start, origin});
        continue;
      }
      if (accept(":")) {
        if (!labelled.emplace(word, schedule_.operations.size()).second)
          rows_.refuse("the label " + excerpt(word) + " is used twice in this rank", "rename one");
        word = take();
      }
      schedule_.operations.push_back(parse_operation(word, rank, origin));
    }
    for (const auto& [later, earlier, is_on_start, origin] : dependencies) {
      for (const std::string& label : {later, earlier}) {
        if (labelled.count(label) == 0)
          throw InputError(origin, "this rank has no label " + excerpt(label),
                           "add it, or correct the name");
      }
      GoalSchedule::Operation& awaited = schedule_.operations[labelled[earlier]];
      (is_on_start ? awaited.after_start : awaited.after_end).push_back(labelled[later]);
      ++schedule_.operations[labelled[later]].prerequisites;
    }
  }

  GoalSchedule::Operation parse_operation(const std::string& verb, Rank rank,
                                          const Origin& origin) {
    if (verb != "send" && verb != "recv" && verb != "calc")
      throw InputError(origin, excerpt(verb) + " is no operation",
                       "use send, recv or calc, or \"l2 requires l1\"");
    const bool receives = verb == "recv";
    GoalSchedule::Operation operation{verb == "calc" ? GoalSchedule::Operation::Kind::kCompute
                                      : receives     ? GoalSchedule::Operation::Kind::kReceive
                                                     : GoalSchedule::Operation::Kind::kSend,
                                      rank};
    operation.line = origin.line;
    const std::int64_t min = receives ? GoalSchedule::kAny : 0;
    if (operation.kind == GoalSchedule::Operation::Kind::kCompute) {
      operation.amount = number("time", 0, kMaxComputeNs);
    } else {
      operation.amount = size();
      expect(receives ? "from" : "to");
      operation.peer = number("rank", min, schedule_.ranks - 1);
    }
    while (true) {
      if (accept("tag")) {
        operation.tag = number("tag", min, kLargestTag);
      } else if (accept("cpu")) {
        operation.cpu = number("cpu", 0, 65'535);
      } else if (accept("nic")) {
        operation.nic = nic();
      } else {
        return operation;
      }
    }
  }

  std::int64_t nic() {
    const std::int64_t adapter = number("nic", 0, 65'535);
    schedule_.nics = std::max(schedule_.nics, adapter + 1);
    if (schedule_.ranks * schedule_.nics <= max_hosts_) return adapter;
    rows_.refuse(
        fmt::format(
            "with nic {}, the schedule's {} ranks have {} adapters, and there are {} hosts for it",
            adapter, schedule_.ranks, schedule_.ranks * schedule_.nics, max_hosts_),
        "use a larger fabric, in which each adapter is a host");
  }

  RowReader rows_;
  Rank max_hosts_;
  std::size_t field_ = 0;
  int comment_line_ = 0;  ///< the line on which an open comment began, or 0
  GoalSchedule schedule_;
};

}  // namespace

GoalSchedule read_goal(RowReader rows, Rank max_hosts) {
  return Parser(std::move(rows), max_hosts).parse();
}

}  // namespace weft
