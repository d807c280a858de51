#include "sim/lab/edit.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "sim/config/yaml/inherit.hpp"
#include "sim/core/names.hpp"

namespace stepsim {
namespace {

using Path = std::span<const std::string_view>;

const Tree* child_of(const Tree& tree, std::string_view key) {
  if (!tree.is(Tree::Kind::list)) return tree.find(key);
  const std::optional<int> index = index_of_item(tree, key);
  return index ? &tree.items[*index] : nullptr;
}

bool say_the_same(const Tree& a, const Tree& b) {
  const auto is_in_b = [&](const Tree::Entry& entry) {
    const auto other = std::ranges::find(b.entries, entry.name, &Tree::Entry::name);
    return other != b.entries.end() && say_the_same(entry.value, other->value);
  };
  return a.kind == b.kind && a.text == b.text && std::ranges::equal(a.items, b.items, say_the_same) &&
         a.entries.size() == b.entries.size() && std::ranges::all_of(a.entries, is_in_b);
}

std::size_t offset_of(const Position& position, const std::string& text) {
  std::size_t offset = 0;
  for (int line = 1; line < position.line; ++line) offset = text.find('\n', offset) + 1;
  return std::min(text.size(), offset + std::max(0, position.column - 1));
}

/// `a: {b: value}`.
std::string entry_for(Path path, std::string_view value) {
  if (path.size() == 1) return fmt::format("{}: {}", path.front(), value);
  return fmt::format("{}: {{{}}}", path.front(), entry_for(path.subspan(1), value));
}

/// Of a plain scalar, or of a list or a mapping in brackets.
std::size_t length_in(const std::string& text, std::size_t start, const Tree& tree) {
  if (tree.is(Tree::Kind::scalar)) return tree.text.size();
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    if (text[at] == '{' || text[at] == '[') ++depth;
    if (text[at] == '}' || text[at] == ']') --depth;
    if (depth == 0) return at + 1 - start;
  }
  return 0;
}

/// A guess, which takes no heed of quotes, anchors or comments.
std::string spliced(std::string text, const Tree& root, Path path, std::string_view value) {
  const Tree* deepest = &root;
  for (; !path.empty() && child_of(*deepest, path.front()) != nullptr; path = path.subspan(1))
    deepest = child_of(*deepest, path.front());
  const std::size_t start = offset_of(deepest->position, text);
  const std::size_t length = length_in(text, start, *deepest);
  if (path.empty()) return text.replace(start, length, value);
  const std::string entry = entry_for(path, value);
  if (deepest->is(Tree::Kind::scalar))
    return text.replace(start, length, fmt::format("{{use: {}, {}}}", deepest->text, entry));
  if (text[start] == '{' && length > 0)
    return text.insert(start + length - 1, (deepest->entries.empty() ? "" : ", ") + entry);
  if (deepest->entries.empty()) return text;
  const Position& last = deepest->entries.back().position;
  return text.insert(offset_of(last, text), entry + "\n" + std::string(std::max(0, last.column - 1), ' '));
}

std::string opening_comment(const std::string& text) {
  std::size_t end = 0;
  while (end < text.size() && text[end] == '#') end = std::min(text.find('\n', end), text.size() - 1) + 1;
  return text.substr(0, end);
}

}  // namespace

Tree parse_typed(const std::string& text) {
  return parse_yaml(text, {std::string(typed_file)});
}

const Tree* value_at(const Tree& root, std::string_view path) {
  const Tree* tree = &root;
  for (const std::string_view key : split(path, '.')) tree = tree != nullptr ? child_of(*tree, key) : nullptr;
  return tree;
}

std::string with_setting(const std::string& text, std::string_view setting) {
  const Tree before = parse_typed(text);
  Tree wanted = before;
  Warnings ignored;
  Inheritance(ignored).apply_setting(wanted, setting);
  const std::vector<std::string_view> path = split(key_of_setting(setting), '.');
  std::string guess = spliced(text, before, path, trimmed(setting.substr(setting.find('=') + 1)));
  try {
    if (say_the_same(parse_typed(guess), wanted)) return guess;
  } catch (const InputError&) {
    guess.clear();  // It was wrong.
  }
  return opening_comment(text) + to_yaml(wanted);
}

}  // namespace stepsim
