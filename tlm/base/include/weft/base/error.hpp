#pragma once

#include <stdexcept>
#include <string>

namespace weft {

/// Where a piece of input came from: a file and line, a file alone, a flag, or nowhere.
struct Origin {
  std::string source;
  int line = 0;

  /// "file:12", "file" or "".
  std::string text() const { return line > 0 ? source + ":" + std::to_string(line) : source; }
};

/// Input that Weft refuses, or output that it cannot write. Reads "origin: cause; remedy".
class InputError : public std::runtime_error {
 public:
  InputError(const Origin& origin, const std::string& cause, const std::string& remedy)
      : std::runtime_error((origin.source.empty() ? "" : origin.text() + ": ") + cause + "; " +
                           remedy) {}
};

/// A fault in a value, raised by code that does not know where the value came from. Whoever knows
/// turns it into an InputError.
class ValueError : public std::runtime_error {
 public:
  ValueError(const std::string& cause, const std::string& remedy)
      : std::runtime_error(cause + "; " + remedy), cause_(cause), remedy_(remedy) {}

  InputError at(const Origin& origin, const std::string& subject = "") const {
    return {origin, subject.empty() ? cause_ : subject + ": " + cause_, remedy_};
  }

 private:
  std::string cause_;
  std::string remedy_;
};

}  // namespace weft
