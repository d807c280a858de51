#include "sim/config/keys/keys.hpp"

#include <fmt/format.h>

#include "sim/config/keys/key_reference.hpp"
#include "sim/config/keys/synonyms.hpp"

namespace stepsim {
namespace {

/// A key of another mapping has most likely been indented wrongly, or set without its path.
std::string advice_on_key(const std::string& key, const std::vector<std::string>& known_here) {
  if (key.find(':') != std::string::npos) return "put a space after the colon";
  if (const std::string_view ours = our_key_for(key); !ours.empty()) return fmt::format("use '{}'", ours);
  std::vector<std::string> homes = homes_of_key(key);
  if (homes.empty()) return suggest(key, known_here);
  constexpr std::size_t most_named = 3;
  homes.resize(std::min(homes.size(), most_named));
  for (std::string& home : homes) home = home.empty() ? "the top of the file" : home;
  return fmt::format("it is a key of {}. Here, {}", list_in_words(homes), suggest(key, known_here));
}

}  // namespace

Keys::Keys(Tree& tree, std::string_view title, std::string_view kinds, Inheritance& inheritance)
    : title_(title), tree_(&tree), inheritance_(&inheritance) {
  inheritance.expand(tree, kinds);
  if (!tree.is(Tree::Kind::mapping)) {
    throw InputError(tree.position, "this takes a mapping, such as {{KEY: VALUE}}, with the keys {}",
                     list_in_words(keys_of_section(title), "or"));
  }
}

Keys::Keys(std::string_view title, std::string_view kinds, std::deque<SectionReference>& reference)
    : title_(title),
      reference_(&reference),
      listed_(&reference.emplace_back(SectionReference{std::string(title), kinds})) {}

bool Keys::given_as(std::string_view name, Tree::Kind kind) const {
  return listing() || (tree_->find(name) != nullptr && tree_->find(name)->is(kind));
}

std::vector<std::string_view> Keys::stated() const {
  std::vector<std::string_view> names;
  for (const Tree::Entry& entry : tree_->entries) {
    if (states(entry.name)) names.emplace_back(entry.name);
  }
  return names;
}

void Keys::default_to(std::string_view name, std::string_view entry) {
  if (listing() || peek(name) != nullptr) return;
  tree_->set(name, Tree::scalar(std::string(entry), tree_->position));
  defaulted_.push_back(name);
}

Tree* Keys::raw(std::string_view name, std::string_view type, std::string_view help) {
  if (!listing()) return take(name);
  note(name, std::string(type), "", help, {});
  return nullptr;
}

Tree* Keys::take(std::string_view name, bool is_required) {
  declared_.push_back(name);
  Tree* found = tree_->find(name);
  if (found == nullptr && is_required && missing_.empty()) missing_ = name;
  return found;
}

std::vector<Tree::Entry*> Keys::take_named(std::string_view name) {
  Tree* tree = take(name);
  if (tree == nullptr) return {};
  if (tree->is(Tree::Kind::mapping)) inheritance_->expand(*tree, "");
  if (!tree->is(Tree::Kind::mapping)) {
    throw InputError(tree->position,
                     "'{}' takes a mapping from names of your choice to their keys, such as {{first: {{}}}}", name);
  }
  std::vector<Tree::Entry*> entries;
  for (Tree::Entry& entry : tree->entries) {
    if (entry.name.empty() || entry.name.find_first_of("./") != std::string::npos)
      throw InputError(entry.position, "'{}' cannot be a name; leave out dots and slashes", entry.name);
    if (!entry.value.is(Tree::Kind::null)) {
      entries.push_back(&entry);
    } else if (!entry.value.replaces_something) {
      warnings().add(entry.position,
                     fmt::format("'{0}' is empty, which removes it, but there is none to remove; check the "
                                 "spelling, or write '{0}: {{}}' to add one",
                                 entry.name));
    }
  }
  std::ranges::sort(entries, {},
                    [](const Tree::Entry* entry) { return std::pair(lower_case(entry->name), entry->name); });
  return entries;
}

std::span<Tree> Keys::take_items(std::string_view name) {
  Tree* tree = take(name);
  if (tree == nullptr) return {};
  if (!tree->is(Tree::Kind::list))
    throw InputError(tree->position, "'{}' takes a list; begin each item with '- '", name);
  return tree->items;
}

/// A misspelt key is reported before the key that it leaves missing.
Places Keys::finish() {
  std::vector<Places::Key> positions;
  for (const Tree::Entry& entry : tree_->entries) {
    if (!is_among(entry.name, declared_)) {
      throw InputError(entry.position, "unknown key '{}' in {}; {}", entry.name, title_,
                       advice_on_key(entry.name, {declared_.begin(), declared_.end()}));
    }
    if (!entry.value.is(Tree::Kind::null) && !is_among(entry.name, defaulted_))
      positions.emplace_back(entry.name, entry.position);
  }
  if (!missing_.empty()) throw InputError(tree_->position, "this {} needs the key '{}'", title_, missing_);
  Places places(tree_->position, std::move(positions));
  for (const std::vector<std::string_view>& alternatives : alternative_keys()) {
    std::string_view first;
    for (const std::string_view key : alternatives) {
      if (!states(key)) continue;
      if (!first.empty()) throw InputError(places(key), "'{}' and '{}' are alternatives; keep one of them", first, key);
      first = key;
    }
  }
  return places;
}

void Keys::note(std::string_view name, std::string type, std::string by_default, std::string_view help, Form form) {
  listed_->keys.push_back(
      {std::string(name), std::move(type), std::move(by_default), std::string(help), std::move(form)});
}

}  // namespace stepsim
