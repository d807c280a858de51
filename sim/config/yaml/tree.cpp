#include "sim/config/yaml/tree.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include "sim/core/names.hpp"
#include "sim/files/files.hpp"

namespace stepsim {
namespace {

using Kind = Tree::Kind;

constexpr std::size_t largest_file = 1 << 26;
constexpr int most_lines_and_commas = 4'000'000;
constexpr int deepest_nesting = 64;
constexpr std::size_t most_values_from_aliases = 500'000;

/// Long text counts as many values, since copies of it take as much memory.
std::size_t weight_of(const Tree& tree) {
  std::size_t weight = 1 + tree.text.size() / 128;
  for (const Tree& item : tree.items) weight += weight_of(item);
  for (const Tree::Entry& entry : tree.entries) weight += entry.name.size() / 128 + weight_of(entry.value);
  return weight;
}

/// Keys written out win over merged ones, and earlier merged ones over later.
void apply_merge_key(Tree& mapping) {
  const Tree* merged = mapping.find("<<");
  if (merged == nullptr) return;
  const std::vector<Tree> sources = merged->is(Kind::list) ? merged->items : std::vector{*merged};
  mapping.erase("<<");
  for (const Tree& source : sources) {
    if (!source.is(Kind::mapping)) throw InputError(source.position, "'<<' merges mappings, and this is not one");
    for (const Tree::Entry& entry : source.entries) {
      if (find_named(mapping.entries, entry.name) == nullptr) mapping.entries.push_back(entry);
    }
  }
}

void check_duplicates(const Tree& mapping) {
  std::map<std::string_view, int> lines;
  for (const Tree::Entry& entry : mapping.entries) {
    const auto [first, is_new] = lines.emplace(entry.name, entry.position.line);
    if (!is_new)
      throw InputError(entry.position, "the key '{}' is already given on line {}; keep one of them", entry.name,
                       first->second);
  }
}

/// yaml-cpp's own nodes accept duplicate keys and never finish walking a cycle, so this builds from its events.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& text, const Source& source, bool has_lines)
      : text_(text), source_(std::make_shared<const Source>(source)), has_lines_(has_lines) {}

  [[nodiscard]] Position position(const YAML::Mark& mark) const {
    return has_lines_ ? Position{source_, std::max(0, mark.line) + 1, std::max(0, mark.column) + 1} : Position{source_};
  }
  Tree take() { return std::exchange(document_, {}); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({Kind::null, position(mark)}, anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    const auto at = static_cast<std::size_t>(mark.pos);
    const bool quoted = at < text_.size() && (text_[at] == '"' || text_[at] == '\'');
    if (quoted && text_.find(text_[at], at + 1) == std::string::npos)
      throw InputError(position(mark), "this quote is never closed");
    add(Tree::scalar(value, position(mark)), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw InputError(position(mark), "this alias lies inside its own anchor; move it out");
    copy_out(found->second, position(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::mapping, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Tree tree;
    YAML::anchor_t anchor;
    bool has_key = false;
  };

  void copy_out(const Tree& tree, const Position& at) {
    copied_ += weight_of(tree);
    if (copied_ > most_values_from_aliases) {
      throw InputError(at, "anchors and aliases expand to over {} values; use 'repeat' or 'count' instead",
                       most_values_from_aliases);
    }
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (count_of(open_) >= deepest_nesting)
      throw InputError(position(mark), "this is nested over {} deep", deepest_nesting);
    open_.push_back({{kind, position(mark)}, anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    check_duplicates(closed.tree);
    apply_merge_key(closed.tree);
    add(std::move(closed.tree), closed.anchor);
  }

  void add(Tree tree, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      copy_out(tree, tree.position);
      anchors_[anchor] = tree;
    }
    if (open_.empty()) {
      document_ = std::move(tree);
    } else if (Open& parent = open_.back(); parent.tree.is(Kind::list)) {
      parent.tree.items.push_back(std::move(tree));
    } else if (std::exchange(parent.has_key, !parent.has_key)) {
      parent.tree.entries.back().value = std::move(tree);
    } else {
      if (!tree.is(Kind::scalar))
        throw InputError(tree.position, "a key must be a plain name; check the brackets and commas here");
      parent.tree.entries.push_back({std::move(tree.text), tree.position});
    }
  }

  const std::string& text_;
  std::shared_ptr<const Source> source_;
  bool has_lines_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Tree> anchors_;
  std::size_t copied_ = 0;
  Tree document_;
};

std::string_view advice_on_syntax(const std::string& text) {
  if (trimmed(text).starts_with("```")) return "remove the Markdown fences";
  if (trimmed(text).starts_with("//")) return "a comment begins with '#'";
  if (text.find("\u00a0") != std::string::npos) return "the file has no-break spaces, so replace those with plain ones";
  return text.find('\t') != std::string::npos ? "indent with spaces, since YAML does not allow tabs"
                                              : "check the indentation, brackets and quotes here and on the line above";
}

/// What is short goes on one line, unless it is the root, to which text may be added.
void emit(const Tree& tree, bool on_one_line, YAML::Emitter& out) {
  const auto emit_child = [&](const Tree& child) {
    constexpr std::size_t short_enough = 7;
    emit(child, on_one_line || weight_of(child) <= short_enough, out);
  };
  if (tree.is(Kind::null)) {
    out << YAML::Null;
    return;
  }
  if (tree.is(Kind::scalar)) {
    out << tree.text;
    return;
  }
  out << (on_one_line ? YAML::Flow : YAML::Block) << (tree.is(Kind::list) ? YAML::BeginSeq : YAML::BeginMap);
  for (const Tree& item : tree.items) emit_child(item);
  for (const Tree::Entry& entry : tree.entries) {
    if (entry.value.is(Kind::null)) continue;
    out << YAML::Key << entry.name << YAML::Value;
    emit_child(entry.value);
  }
  out << (tree.is(Kind::list) ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

Tree Tree::scalar(std::string text, Position position) {
  return {Kind::scalar, std::move(position), std::move(text)};
}

Tree Tree::mapping(Position position) {
  return {Kind::mapping, std::move(position)};
}

const Tree* Tree::find(std::string_view key) const {
  const Entry* entry = find_named(entries, key);
  return entry == nullptr || entry->value.is(Kind::null) ? nullptr : &entry->value;
}

Tree* Tree::find(std::string_view key) {
  return const_cast<Tree*>(std::as_const(*this).find(key));
}

Tree& Tree::set(std::string_view key, Tree value) {
  auto entry = std::ranges::find(entries, key, &Entry::name);
  if (entry == entries.end()) entry = entries.insert(entry, {std::string(key)});
  entry->position = value.position;
  return entry->value = std::move(value);
}

Tree& Tree::set_path(std::string_view path, Tree value) {
  const std::size_t dot = path.find('.');
  if (dot == std::string_view::npos) return set(path, std::move(value));
  Tree* below = find(path.substr(0, dot));
  if (below == nullptr || !below->is(Kind::mapping)) {
    Tree fresh = mapping(value.position);
    if (below != nullptr) fresh.set("use", *below);
    below = &set(path.substr(0, dot), std::move(fresh));
  }
  return below->set_path(path.substr(dot + 1), std::move(value));
}

void Tree::erase(std::string_view key) {
  std::erase_if(entries, [&](const Entry& entry) { return entry.name == key; });
}

Tree parse_yaml(const std::string& text, const Source& source, bool has_lines) {
  TreeBuilder builder(text, source, has_lines);
  // yaml-cpp reads a whole list in brackets before its first event, so the events cannot be counted in time.
  if (std::ranges::count(text, ',') + std::ranges::count(text, '\n') > most_lines_and_commas) {
    throw InputError(builder.position({}),
                     "this is over the limit of 4 million lines and commas; use 'repeat' or "
                     "'count', and a CSV file for flows");
  }
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    Tree tree = builder.take();
    // A closing `---` is harmless. The count is bounded because a stray comma yields empty documents without end.
    for (int further = 0; parser.HandleNextDocument(builder); ++further) {
      const Tree next = builder.take();
      if (!next.is(Kind::null))
        throw InputError(next.position, "a second YAML document begins here, and a file holds one; remove the '---'");
      if (further > 2) throw InputError(next.position, "this is not valid YAML; remove the stray text here");
    }
    if (!tree.position.source) tree.position = builder.position({});
    return tree;
  } catch (const YAML::Exception& error) {
    throw InputError(builder.position(error.mark), "this is not valid YAML ({}); {}", error.msg,
                     advice_on_syntax(text));
  }
}

Tree read_yaml_file(const std::filesystem::path& path, const Position& blame, const InputFiles& inputs) {
  return parse_yaml(read_text(path, blame, largest_file, inputs), {path.string(), path.parent_path().string()});
}

std::string to_yaml(const Tree& tree, bool on_one_line) {
  YAML::Emitter out;
  emit(tree, on_one_line, out);
  return std::string(out.c_str()) + (on_one_line ? "" : "\n");
}

}  // namespace stepsim
