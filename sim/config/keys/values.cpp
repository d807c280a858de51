#include "sim/config/keys/values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "sim/config/keys/synonyms.hpp"

namespace stepsim {
namespace {

const std::string& text_of(const Tree& tree, std::string_view wanted) {
  if (tree.is(Tree::Kind::scalar)) return tree.text;
  const std::string_view found = tree.is(Tree::Kind::null) ? "nothing" : "a list or a mapping";
  throw InputError(tree.position, "this takes {}, and not {}", wanted, found);
}

Rule for_whole_numbers(Rule rule) {
  rule.least = rule.least.value_or(1);
  rule.most = std::min<double>(rule.most, limits::any_count);
  return rule;
}

double in_range(double value, const Tree& tree, const Rule& rule) {
  const double least = rule.least.value_or(0);
  constexpr double smallest = 1e-18;  // Less would vanish, or overflow what it divides.
  if (value > Rule().most || (value > 0 && value < smallest))
    throw InputError(tree.position, "'{}' is too {}; check its unit", tree.text, value < 1 ? "small" : "large");
  if (value > rule.most || value < least || (rule.above_least && value == least))
    throw InputError(tree.position, "'{}' is out of range; it must be {}", tree.text, range_in_words(rule));
  return value;
}

double number_of(const Tree& tree, const Rule& rule) {
  const std::optional<double> number = parse_number(text_of(tree, "a number"));
  if (!number)
    throw InputError(tree.position, "'{}' is not a number; write it plainly and with no unit, like 4096, 0.5 or 8e9",
                     tree.text);
  return in_range(*number, tree, rule);
}

void add_range(const Tree& piece, IndexList& list) {
  const std::vector<std::string_view> ends = split(piece.text, '-');
  if (ends.size() > 2 || trimmed(ends.front()).empty())
    throw InputError(piece.position, "'{}' is neither a number from 0 nor a range such as 0-7", piece.text);
  int first = 0;
  int last = 0;
  read_value(Tree::scalar(std::string(ends.front()), piece.position), first, between(0, limits::devices));
  read_value(Tree::scalar(std::string(ends.back()), piece.position), last, between(first, limits::devices));
  if (count_of(list.values) + last - first > limits::devices)
    throw InputError(piece.position, "this lists too many numbers");
  for (int index = first; index <= last; ++index) list.values.push_back(index);
}

}  // namespace

void read_value(const Tree& tree, std::string& value, const Rule& rule) {
  value = rule.choices.empty() ? text_of(tree, "text") : rule.choices[read_choice(tree, rule.choices)];
}

void read_value(const Tree& tree, Reference& value, const Rule& /*rule*/) {
  value = {text_of(tree, "a name"), tree.position};
}

void read_value(const Tree& tree, bool& value, const Rule& /*rule*/) {
  const std::string word = lower_case(text_of(tree, "true or false"));
  value = word == "true" || word == "yes" || word == "on";
  if (!value && word != "false" && word != "no" && word != "off")
    throw InputError(tree.position, "this takes true or false, and not '{}'", tree.text);
}

void read_value(const Tree& tree, int& value, const Rule& rule) {
  const double number = number_of(tree, for_whole_numbers(rule));
  if (number != std::floor(number))
    throw InputError(tree.position, "this takes a whole number, and not '{}'", tree.text);
  value = static_cast<int>(number);
}

void read_value(const Tree& tree, double& value, const Rule& rule) {
  value = number_of(tree, rule);
}

void read_value(const Tree& tree, IndexList& value, const Rule& rule) {
  std::vector<Reference> items;
  read_value(tree, items, rule);
  for (const Reference& item : items) {
    for (const std::string_view piece : split(item.name, ','))
      add_range(Tree::scalar(std::string(piece), item.position), value);
  }
  std::vector<int> sorted = value.values;
  std::ranges::sort(sorted);
  if (sorted.empty())
    throw InputError(tree.position, "this lists nothing; give at least one number, or remove the key");
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    throw InputError(tree.position, "{} is listed twice; keep one", *twice);
}

double read_quantity(const Tree& tree, Dimension dimension, const Rule& rule) {
  const std::string& text = text_of(tree, fmt::format("a {} such as '{}'", noun_for(dimension), example_of(dimension)));
  return in_range(blaming(tree.position, [&] { return parse_quantity(text, dimension); }), tree, rule);
}

int read_choice(const Tree& tree, const std::vector<std::string>& choices) {
  const std::string& word = text_of(tree, "one word");
  const auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  const std::string_view ours = our_choice_for(word);
  throw InputError(tree.position, "unknown choice '{}'; {}", word,
                   suggest(is_among(ours, choices) ? ours : word, choices));
}

std::string range_in_words(const Rule& rule) {
  const std::string least = fmt::format("{} {}", rule.above_least ? "above" : "at least", rule.least.value_or(0));
  return rule.most < Rule().most
             ? fmt::format("{} and at most {}", least,
                           rule.most >= 1000 ? with_commas(rule.most) : fmt::format("{:.6g}", rule.most))
             : least;
}

}  // namespace stepsim
