#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/switch/reduction_engine.hpp>
#include <weft/switch/switch.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

constexpr int kStages = 3;
constexpr Bytes kWordBytes = 4;

/// The code of `format_i`. A bitwise operator takes no notice of it.
std::optional<std::size_t> code_of(const std::string& format, bool is_bitwise) {
  const std::array<std::string, 4> formats{"int32", "float32", "bfloat16", "float16"};
  const auto* found = std::find(formats.begin(), formats.end(), format);
  if (found != formats.end()) return found - formats.begin();
  return is_bitwise ? std::optional<std::size_t>(0) : std::nullopt;
}

void check_traffic(const Settings& settings) {
  std::map<std::string, std::string> values;
  for (const auto& resolved : settings.resolved()) values[resolved.key] = resolved.text;
  for (const std::string& name : settings.names_in("traffic")) {
    const auto value = [&](const char* key) { return values["traffic." + name + "." + key]; };
    if (value("algorithm") != "sharp" || value("verify") != "true" || value("operator").empty())
      continue;
    const auto* op = std::find(kOperatorNames.begin(), kOperatorNames.end(), value("operator"));
    if (code_of(value("type"), is_bitwise(static_cast<Operator>(op - kOperatorNames.begin()))))
      continue;
    throw ValueError(fmt::format("the RTL has no {} of {}, which traffic.{} asks for",
                                 value("operator"), value("type"), name),
                     "use int32, float32, bfloat16 or float16");
  }
}

/// The model's ALU is a row of such slices, and the one instance does the work of each in turn.
class ReductionAluTransactor final : public Transactor {
 public:
  explicit ReductionAluTransactor(const Placement& placement)
      : rtl_(placement.rtl), words_(rtl_.parameter("Words")) {
    const ReductionConfig& config = placement.switch_config().reduction;
    const std::string& module = rtl_.design().module;
    if (config.trees == 0) {
      throw ValueError(placement.device_name() + " has no reduction engine",
                       "raise switch.reduction.trees");
    }
    if (config.width_bytes.value_or(0) % vector_bytes() != 0) {
      throw ValueError(fmt::format("{} was compiled for {} B at a time", module, vector_bytes()),
                       "make switch.reduction.width a multiple of that");
    }
    if (config.depth_cycles < latency_cycles()) {
      throw ValueError(fmt::format("{} takes {}", module, counted(latency_cycles(), "cycle")),
                       "raise switch.reduction.depth to that");
    }
    check_traffic(placement.settings);
    for (const Pin* pin : {&a_, &b_, &result_}) rtl_.field_bits(*pin, words_, UINT32_MAX, "a word");
    rtl_.input("result_ready_i").set(1);
  }

  void attach(NodeModule& device) override {
    dynamic_cast<ReductionEngine&>(dynamic_cast<Switch&>(device).agent())
        .alu()
        .substitute([this](const auto&... arguments) { fold(arguments...); });
  }

 private:
  Bytes vector_bytes() const { return words_ * kWordBytes; }
  int latency_cycles() const { return kStages + rtl_.design().latency_cycles; }

  /// A vector goes in on every cycle, and each must come out after exactly the RTL's latency.
  void fold(const Reduction& reduction, std::uint8_t* accumulator, const std::uint8_t* operand,
            Bytes bytes) {
    const Bytes vectors = divide_up(bytes, vector_bytes());
    const auto words_of = [&](const std::uint8_t* data) {
      std::vector<std::uint32_t> words(static_cast<std::size_t>(vectors * words_));
      std::memcpy(words.data(), data, static_cast<std::size_t>(bytes));
      return words;
    };
    const std::vector<std::uint32_t> a = words_of(accumulator);
    const std::vector<std::uint32_t> b = words_of(operand);
    reduction.fold(accumulator, operand, bytes);
    std::vector<std::uint32_t> results = words_of(accumulator);

    const auto code = code_of(reduction.format.name, is_bitwise(reduction.op));
    if (!code) return rtl_.fail(fmt::format("the RTL has no format {}", reduction.format.name));
    format_.set(*code);
    operation_.set(static_cast<std::uint64_t>(reduction.op));
    for (Bytes in = 0, out = 1 - latency_cycles(); out < vectors; ++in, ++out) {
      operands_valid_.set(in < vectors ? 1 : 0);
      for (int word = 0; word < words_ && in < vectors; ++word) {
        a_.set_field(word, 32, a[in * words_ + word]);
        b_.set_field(word, 32, b[in * words_ + word]);
      }
      rtl_.tick();
      rtl_.expect(operands_ready_, 1);
      rtl_.expect(result_valid_, out >= 0 ? 1 : 0);
      for (int word = 0; word < words_ && out >= 0; ++word) {
        std::uint32_t& result = results[out * words_ + word];
        result = static_cast<std::uint32_t>(rtl_.decide(result_, word, 32, result));
      }
    }
    std::memcpy(accumulator, results.data(), static_cast<std::size_t>(bytes));
  }

  RtlHarness& rtl_;
  int words_;
  Pin operands_valid_ = rtl_.input("operands_valid_i");
  Pin operands_ready_ = rtl_.output("operands_ready_o");
  Pin format_ = rtl_.input("format_i", 3, "a format");
  Pin operation_ = rtl_.input("operation_i", kOperatorNames.size() - 1, "an operator");
  Pin a_ = rtl_.input("a_i");
  Pin b_ = rtl_.input("b_i");
  Pin result_valid_ = rtl_.output("result_valid_o");
  Pin result_ = rtl_.output("result_o");
};

const Transactors::Shipped kReductionAluTransactor("reduction_alu",
                                                   make_transactor<ReductionAluTransactor>);

}  // namespace
}  // namespace weft
