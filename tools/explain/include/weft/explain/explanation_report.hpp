#pragma once

#include <weft/explain/explanation.hpp>

namespace weft {

/// An explanation in words: a headline, and blocks of labelled paragraphs.
struct ExplanationText {
  struct Paragraph {
    std::string label;
    std::string text;
  };

  std::string headline;
  std::vector<std::vector<Paragraph>> blocks;
};

ExplanationText describe(const Explanation& explanation, const Testbench& bench);
std::string explanation_json(const Explanation& explanation, const Testbench& bench);

}  // namespace weft
