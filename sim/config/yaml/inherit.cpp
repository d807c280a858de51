#include "sim/config/yaml/inherit.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "sim/config/hugging_face/config.hpp"
#include "sim/config/yaml/catalog.hpp"
#include "sim/core/units.hpp"
#include "sim/files/files.hpp"
#include "sim/system/topology.hpp"

namespace stepsim {
namespace {

using Kind = Tree::Kind;

/// Where a part or a link sits stays the same when it is swapped for another.
constexpr std::array<std::string_view, 4> placing_keys{"count", "between", "pairs", "wiring"};

/// With one of these of its own, a device or a framework is no longer the one that was measured.
constexpr std::array<std::string_view, 6> defining_keys{
    "peak", "memory", "efficiency", "units", "kernel_efficiency", "protocols"};

/// A device may serve as a host, which has no use for what a calibration says of its kernels.
Tree keys_for_host(Tree device) {
  constexpr std::array<std::string_view, 5> shared_keys{"use", "price", "peak", "memory", "power"};
  std::erase_if(device.entries, [&](const Tree::Entry& entry) { return !is_among(entry.name, shared_keys); });
  return device;
}

/// A device that is named as the system stands alone in a host.
Tree node_with_only(const Tree& device) {
  Tree node = as_use(Tree::scalar("single-gpu", device.position));
  node.set_path("devices.gpu", as_use(device));
  return node;
}

bool has_file_ending(std::string_view text) {
  return text.ends_with(".yaml") || text.ends_with(".yml") || text.ends_with(".json");
}

/// A word or a path, as opposed to an amount such as `1000 TFLOP/s`.
bool is_name(const Tree& tree) {
  return tree.is(Kind::scalar) && !tree.text.empty() &&
         (has_file_ending(tree.text) || std::isdigit(static_cast<unsigned char>(tree.text.front())) == 0);
}

/// Drops the keys of `base` that a new value of `key` makes obsolete.
void drop_obsolete(Tree& base, std::string_view key, const Tree& value) {
  if (value.is(Kind::null)) return;
  for (const std::vector<std::string_view>& alternatives : alternative_keys()) {
    if (!is_among(key, alternatives)) continue;
    for (const std::string_view other : alternatives) {
      if (other != key) base.erase(other);
    }
  }
  if (key == "pairs") base.erase("wiring");
  if (const TopologyKind* kind = key == "topology" ? find_named(topology_kinds(), value.text) : nullptr) {
    std::erase_if(base.entries, [&](const Tree::Entry& entry) {
      return !kind->takes(entry.name) ||
             (entry.name == "routing" && entry.value.text == "dmodk" && !kind->takes("spines"));
    });
  }
}

void keep_only_placing_keys(Tree& part) {
  std::erase_if(part.entries, [](const Tree::Entry& entry) { return !is_among(entry.name, placing_keys); });
}

/// A setting takes the place of the file's value, except that a part which is swapped for another stays where it was.
Tree set_in_place_of(const Tree* old, const Tree& value) {
  if (old == nullptr || !old->is(Kind::mapping) || (!is_name(value) && value.find("use") == nullptr)) return value;
  Tree place = *old;
  keep_only_placing_keys(place);
  return place.entries.empty() ? value : laid_over(std::move(place), is_name(value) ? as_use(value) : value);
}

/// A file that spells a thing out, as a resolved one does, keeps its own keys when a setting gives it a `use`.
void warn_of_hidden_keys(const Tree& own, const Tree& name, const Tree& used, Warnings& warnings) {
  if (name.position.line > 0 || name.replaces_something) return;
  std::vector<std::string> hiding;
  for (const Tree::Entry& entry : own.entries) {
    if (entry.position.line > 0 && used.find(entry.name) != nullptr) hiding.push_back(entry.name);
  }
  if (hiding.empty()) return;
  warnings.add(name.position, fmt::format("the file states {} here, which override those of '{}'; to replace them, "
                                          "leave '.use' out of the setting",
                                          list_in_words(hiding), name.text));
}

Tree merged_value(Tree base, Tree own) {
  own.replaces_something = own.is(Kind::null);
  if (base.is(Kind::mapping) && is_name(own)) own = as_use(own);
  if (!own.is(Kind::mapping)) return own;
  if (is_name(base)) base = as_use(base);
  if (!base.is(Kind::mapping)) return own;
  if (own.find("use") != nullptr) keep_only_placing_keys(base);
  return laid_over(std::move(base), own);
}

std::string_view home_of(std::string_view kind) {
  const std::map<std::string_view, std::string_view> homes{{"devices", "system.devices"},
                                                           {"hosts", "system.hosts"},
                                                           {"links", "system.links or network.link"},
                                                           {"transports", "network.transport"},
                                                           {"nodes", "system"},
                                                           {"storage", "system.storage"},
                                                           {"shared-storage", "system.shared_storage"},
                                                           {"libraries", "system.library"},
                                                           {"models", "model"},
                                                           {"frameworks", "framework"}};
  return homes.contains(kind) ? homes.at(kind) : "the top of a file";
}

Tree& item_of(Tree& list, std::string_view key, const Position& position) {
  if (const std::optional<int> index = index_of_item(list, key)) return list.items[*index];
  std::vector<std::string> names;
  for (const Tree& item : list.items) {
    if (const Tree* name = item.find("name")) names.push_back(name->text);
  }
  throw InputError(position, "the list has no item '{}'; give an index below {}{}", key, list.items.size(),
                   names.empty() ? "" : ", or a name: " + suggest(key, names));
}

}  // namespace

std::optional<int> index_of_item(const Tree& list, std::string_view key) {
  for (int index = 0; index < count_of(list.items); ++index) {
    const Tree* name = list.items[index].find("name");
    if (name != nullptr && name->text == key) return index;
  }
  const double index = parse_number(key).value_or(-1);
  if (index >= 0 && index < count_of(list.items) && index == static_cast<int>(index)) return static_cast<int>(index);
  return std::nullopt;
}

std::string_view key_of_setting(std::string_view setting) {
  return trimmed(setting.substr(0, setting.find('=')));
}

bool undoes(std::string_view later, std::string_view earlier) {
  const std::string key(key_of_setting(earlier));
  const std::string prefix = std::string(key_of_setting(later)) + '.';
  return key + '.' == prefix || (key.starts_with(prefix) && !is_among(key.substr(prefix.size()), placing_keys));
}

void warn_of_undone_settings(const std::vector<std::string>& settings, Warnings& warnings) {
  for (auto later = settings.begin(); later != settings.end(); ++later) {
    if (later->ends_with("=null")) continue;
    for (auto earlier = settings.begin(); earlier != later; ++earlier) {
      if (key_of_setting(*earlier) == key_of_setting(*later) || !undoes(*later, *earlier)) continue;
      warnings.add({},
                   fmt::format("'{}' replaces all of '{}', and so undoes '{}'; set its 'use', or its keys one by one",
                               *later, key_of_setting(*later), *earlier));
    }
  }
}

Tree as_use(const Tree& name) {
  Tree mapping = Tree::mapping(name.position);
  mapping.set("use", name);
  return mapping;
}

/// A `null` stays in the result, so that it also removes the key from whatever `base` itself uses.
Tree laid_over(Tree base, const Tree& own) {
  base.position = own.position;
  for (const Tree::Entry& entry : own.entries) drop_obsolete(base, entry.name, entry.value);
  for (const Tree::Entry& entry : own.entries) {
    const auto inherited = std::ranges::find(base.entries, entry.name, &Tree::Entry::name);
    if (inherited == base.entries.end()) {
      base.entries.push_back(entry);
    } else {
      *inherited = {entry.name, entry.position, merged_value(std::move(inherited->value), entry.value)};
    }
  }
  return base;
}

const std::vector<std::vector<std::string_view>>& alternative_keys() {
  static const std::vector<std::vector<std::string_view>> table{{"between", "pairs"},
                                                                {"oversubscription", "spines"},
                                                                {"ops", "training", "inference", "trace", "jobs"},
                                                                {"time", "flops"},
                                                                {"time", "bytes"},
                                                                {"part", "link"},
                                                                {"tokens", "samples"},
                                                                {"layers", "convolutions"}};
  return table;
}

void Inheritance::expand(Tree& tree, std::string_view kinds) {
  Lineage lineage;
  expand(tree, kinds, lineage);
  if (kinds != "any" && !lineage.names.empty()) lineages_.push_back(std::move(lineage));
}

void Inheritance::expand(Tree& tree, std::string_view kinds, Lineage& lineage) {
  if (is_name(tree)) tree = as_use(tree);
  const Tree* name = tree.find("use");
  if (name == nullptr) return tree.erase("use");
  if (!name->is(Kind::scalar)) throw InputError(name->position, "'use' takes one catalog name or path");
  const auto is_stated = [&](std::string_view key) { return tree.find(key) != nullptr; };
  if (lineage.names.empty() && std::ranges::any_of(defining_keys, is_stated)) lineage.changed = true;
  std::string identity = name->text;
  std::optional<Tree> base = load_entry(*name, kinds, lineage);
  if (!base) base = load_file(*name, kinds, identity);
  constexpr int longest_chain = 32;
  if (is_among(identity, in_use_) || count_of(in_use_) > longest_chain)
    throw InputError(name->position, "'{}' ends up using itself; remove one 'use'", name->text);
  in_use_.push_back(identity);
  expand(*base, kinds, lineage);
  in_use_.pop_back();
  warn_of_hidden_keys(tree, *name, *base, warnings_);
  tree.erase("use");
  tree = laid_over(std::move(*base), tree);
}

std::optional<Tree> Inheritance::load_entry(const Tree& name, std::string_view kinds, Lineage& lineage) {
  const CatalogEntry* entry = find_named(catalog(), name.text);
  const Calibration::Entry* fitted = find_named(calibration_.entries(), name.text);
  if (entry == nullptr && fitted == nullptr) return std::nullopt;
  const std::string_view kind = entry != nullptr ? std::string_view(entry->kind) : fitted->kind;
  if (kind == "devices" && kinds == "nodes") return node_with_only(name);
  lineage.kind = kind;
  lineage.names.push_back(name.text);
  if (kinds != "any" && !is_among(lineage.kind, split(kinds, ' '))) {
    throw InputError(name.position, "'{}' is one of the catalog's {}, and belongs under {}", name.text, lineage.kind,
                     home_of(lineage.kind));
  }
  const bool serves_as_host = lineage.kind == "devices" && kinds.starts_with("hosts");
  if (serves_as_host) lineage.kind = "hosts";
  if (fitted == nullptr) return entry->parse();
  const Tree keys = serves_as_host ? keys_for_host(fitted->keys) : fitted->keys;
  return entry == nullptr ? keys : laid_over(entry->parse(), keys);
}

Tree Inheritance::load_file(const Tree& name, std::string_view kinds, std::string& identity) {
  std::filesystem::path path = resolve_path(name.text, name.position);
  std::error_code ignored;
  const bool looks_like_path = name.text.find('/') != std::string::npos || has_file_ending(name.text);
  if (!looks_like_path && !std::filesystem::exists(path, ignored)) {
    if (kinds.empty())
      throw InputError(name.position, "this takes a mapping of keys, or the path of a file, and not '{}'", name.text);
    throw InputError(name.position, "the catalog has no '{}'; {}", name.text,
                     suggest(name.text, catalog_names(kinds == "any" ? "" : kinds)));
  }
  if (kinds == "models" && !has_file_ending(name.text) && !std::filesystem::exists(path, ignored)) {
    throw InputError(name.position,
                     "there is no folder '{}', and stepsim downloads nothing; fetch the "
                     "model's config.json, and give its path",
                     name.text);
  }
  if (std::filesystem::is_directory(path, ignored)) path /= "config.json";
  identity = std::filesystem::weakly_canonical(path, ignored).string();
  if (!loaded_.contains(identity)) {
    Tree tree = read_yaml_file(path, name.position, inputs_);
    if (!tree.is(Kind::mapping)) throw InputError(name.position, "'{}' holds no mapping of keys", name.text);
    loaded_[identity] = is_hugging_face_config(tree) ? read_hugging_face(tree, warnings_).keys : std::move(tree);
  }
  return loaded_[identity];
}

void Inheritance::apply_setting(Tree& root, std::string_view setting) {
  const Source& file = *root.position.source;
  const Source source{fmt::format("--set {}", setting), file.folder, file.current_folder};
  const std::size_t equals = setting.find('=');
  const std::vector<std::string_view> path = split(key_of_setting(setting), '.');
  if (equals == std::string_view::npos || std::ranges::any_of(path, &std::string_view::empty) || path.size() > 32) {
    throw InputError({std::make_shared<const Source>(source)},
                     "write a setting as key.key=value, such as system.nodes=4");
  }
  assign(root, root, path, parse_yaml(std::string(setting.substr(equals + 1)), source, false));
}

/// `inherited` is the same place with all that it inherits, where a list may be that the file does not have itself.
void Inheritance::assign(Tree& tree, Tree inherited, std::vector<std::string_view> path, const Tree& value) {
  const std::string_view key = path.front();
  path.erase(path.begin());
  if (tree.is(Kind::list)) {
    Tree& item = item_of(tree, key, value.position);
    if (path.empty()) {
      item = value;
      return;
    }
    return assign(item, item, path, value);
  }
  if (!tree.is(Kind::mapping)) tree = is_name(tree) ? as_use(tree) : Tree::mapping(value.position);
  if (path.empty()) {
    drop_obsolete(tree, key, value);
    const bool was_there = tree.find(key) != nullptr;
    tree.set(key, set_in_place_of(tree.find(key), value)).replaces_something = was_there;
    return;
  }
  if (inherited.is(Kind::mapping) || is_name(inherited)) expand(inherited, "any");
  Tree below = inherited.find(key) != nullptr ? *inherited.find(key) : Tree();
  if (tree.find(key) == nullptr) tree.set(key, below.is(Kind::list) ? below : Tree::mapping(value.position));
  assign(*tree.find(key), std::move(below), path, value);
}

}  // namespace stepsim
