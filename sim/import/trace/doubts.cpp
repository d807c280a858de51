#include "sim/import/trace/doubts.hpp"

#include <fmt/format.h>

#include "sim/core/units.hpp"

namespace stepsim {

std::vector<std::string> in_words(const Doubts& doubts) {
  std::vector<std::string> sentences;
  for (const auto& [phrase, count] : doubts)
    sentences.push_back(fmt::format("{}: {}", phrase, with_commas(static_cast<double>(count))));
  return sentences;
}

}  // namespace stepsim
