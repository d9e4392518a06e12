#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <weft/base/detail/nesting.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/workloads/detail/json_file.hpp>

namespace weft {
namespace {

/// Parsed JSON can take 40 times the memory of its text.
constexpr int kMaxJsonMebibytes = 4;

/// Refuses text that is not JSON, and a name that appears twice in an object. The parser itself
/// would silently keep the second.
class StrictJsonCheck : public nlohmann::json::json_sax_t {
 public:
  StrictJsonCheck(const std::string& path, const std::string& text, const std::string& advice)
      : path_(path), text_(text), advice_(advice), stream_(text) {}

  void run() { nlohmann::json::sax_parse(stream_, this, Format::json, true, true); }

  bool start_object(std::size_t /*size*/) override {
    open_objects_.emplace_back();
    return true;
  }

  bool key(std::string& name) override {
    const auto offset = static_cast<std::size_t>(stream_.tellg());
    const auto [earlier, is_new] = open_objects_.back().emplace(lowercase(name), offset);
    if (is_new) return true;
    throw InputError(
        {path_, line_at(offset)},
        fmt::format("{} is given twice, first on line {}", excerpt(name), line_at(earlier->second)),
        "keep one");
  }

  bool end_object() override {
    open_objects_.pop_back();
    return true;
  }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const Origin origin{path_, line_at(bytes_read - 1)};
    if (dynamic_cast<const nlohmann::json::out_of_range*>(&error) != nullptr)
      throw InputError(origin, "a number is too large", "correct it");
    throw InputError(origin, "this is not valid JSON",
                     "check its commas, brackets and straight quotes" + advice_);
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }

 private:
  using Format = nlohmann::json::input_format_t;

  int line_at(std::size_t offset) const {
    const std::string_view before = std::string_view(text_).substr(0, offset);
    return 1 + static_cast<int>(std::count(before.begin(), before.end(), '\n'));
  }

  const std::string& path_;
  const std::string& text_;
  const std::string& advice_;
  std::istringstream stream_;
  /// For each open object: its names so far, in lower case, and their offsets in the text.
  std::vector<std::map<std::string, std::size_t>> open_objects_;
};

}  // namespace

nlohmann::json read_json_file(const std::string& path, const std::string& advice) {
  const std::string text = read_text_file(path, kMaxJsonMebibytes);
  check_nesting(path, text, Notation::kJson);
  StrictJsonCheck(path, text, advice).run();
  return nlohmann::json::parse(text, nullptr, true, true);
}

}  // namespace weft
