#pragma once

#include <stdexcept>
#include <string>

namespace weft {

/// Where a piece of input came from: a file and line, a file alone, or a command-line flag. It is
/// empty if that is not known.
struct Origin {
  std::string source;
  int line = 0;

  /// "file:12", "file" or "".
  std::string text() const { return line > 0 ? source + ":" + std::to_string(line) : source; }
};

/// Thrown for input that Weft refuses, or output that it cannot write. Its message has the form
/// "origin: cause; remedy".
class InputError : public std::runtime_error {
 public:
  InputError(const Origin& origin, const std::string& cause, const std::string& remedy)
      : std::runtime_error((origin.source.empty() ? "" : origin.text() + ": ") + cause + "; " +
                           remedy) {}
};

/// An error in a value, thrown by code that does not know where the value came from. The caller
/// that knows the origin converts it to an InputError with `at`.
class ValueError : public std::runtime_error {
 public:
  ValueError(const std::string& cause, const std::string& remedy)
      : std::runtime_error(cause + "; " + remedy), cause_(cause), remedy_(remedy) {}

  /// This error as an InputError. The subject, such as a key's name, is put before the cause.
  InputError at(const Origin& origin, const std::string& subject = "") const {
    return {origin, subject.empty() ? cause_ : subject + ": " + cause_, remedy_};
  }

 private:
  std::string cause_;
  std::string remedy_;
};

}  // namespace weft
