#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/config/keys/form.hpp"
#include "sim/config/keys/values.hpp"
#include "sim/config/yaml/inherit.hpp"

namespace stepsim {

/// One kind of mapping, as the reference lists it.
struct SectionReference {
  struct Key {
    std::string name;
    std::string type;  ///< In words, where `form` does not tell it.
    std::string by_default;
    std::string help;
    Form form;
  };
  std::string name;
  std::string_view kinds;  ///< Of the catalog entries that it may `use`.
  std::vector<Key> keys;
};

class Keys;

/// One kind of mapping: its title, the kinds of catalog entry that it may `use`, and the function that declares its
/// keys.
template <class Spec>
struct Section {
  std::string_view title;
  std::string_view kinds;
  void (*declare)(Keys&, Spec&);
  /// Rules about which keys may stand together, for a mapping that has been read. Those about values belong to
  /// `check_scenario` and `check_jobs`, which a scenario made in C++ meets too.
  void (*check)(Keys&, const Spec&) = nullptr;
};

/// Each key is declared once, by a call to this class. The same calls either read a mapping into a struct, and
/// check it, or list the keys for the reference.
class Keys {
 public:
  /// Reads a mapping, and leaves it with every `use` applied.
  template <class Spec>
  static void read(Tree& tree, Spec& spec, const Section<Spec>& section, Inheritance& inheritance) {
    Keys keys(tree, section.title, section.kinds, inheritance);
    section.declare(keys, spec);
    spec.at = keys.finish();
    if (section.check != nullptr) section.check(keys, spec);
  }

  template <class Spec>
  static void list(const Section<Spec>& section, std::deque<SectionReference>& reference) {
    if (find_named(reference, section.title) != nullptr) return;
    Keys keys(section.title, section.kinds, reference);
    Spec spec;
    section.declare(keys, spec);
  }

  template <class Value>
  void value(std::string_view name, Value& target, std::string_view help, const Rule& rule = {}) {
    if (listing()) return note(name, "", rule.required ? "required" : default_of(target), help, form_of<Value>(rule));
    if (const Tree* tree = take(name, rule.required)) read_value(*tree, target, rule);
  }

  /// The same for a key that stays empty if it is left out, and then counts as `by_default`.
  template <class Value>
  void value_or(std::string_view name, std::optional<Value>& target, Value by_default, std::string_view help,
                const Rule& rule = {}) {
    if (listing()) return value(name, by_default, help, rule);
    value(name, target, help, rule);
  }

  /// A nested mapping. `target` may be optional.
  template <class Target, class Spec>
  void mapping(std::string_view name, Target& target, const Section<Spec>& section, std::string_view help,
               const Rule& rule = {}) {
    if (listing()) return note_section(name, Form::Nesting::single, section, help, rule.required);
    if (Tree* tree = take(name, rule.required)) {
      Spec spec;
      read(*tree, spec, section, *inheritance_);
      target = std::move(spec);
    }
  }

  /// A mapping from names that the user chooses to nested mappings. They end up in alphabetical order.
  template <class Spec>
  void named(std::string_view name, std::vector<Spec>& targets, const Section<Spec>& section, std::string_view help) {
    if (listing()) return note_section(name, Form::Nesting::named, section, help, false);
    for (Tree::Entry* entry : take_named(name)) {
      Spec& spec = targets.emplace_back();
      read(entry->value, spec, section, *inheritance_);
      spec.name = entry->name;
    }
  }

  template <class Spec>
  void sequence(std::string_view name, std::vector<Spec>& targets, const Section<Spec>& section,
                std::string_view help) {
    if (listing()) return note_section(name, Form::Nesting::list, section, help, false);
    for (Tree& item : take_items(name)) read(item, targets.emplace_back(), section, *inheritance_);
  }

  /// For a key that has two forms: whether it is given as this kind of value. The reference lists both forms.
  [[nodiscard]] bool given_as(std::string_view name, Tree::Kind kind) const;
  [[nodiscard]] bool not_given_as(std::string_view name, Tree::Kind kind) const {
    return listing() || !given_as(name, kind);
  }
  [[nodiscard]] bool listing() const { return reference_ != nullptr; }

  /// A key's value, without declaring the key. Null if it is absent.
  [[nodiscard]] const Tree* peek(std::string_view name) const { return listing() ? nullptr : tree_->find(name); }
  [[nodiscard]] bool states(std::string_view name) const {
    return peek(name) != nullptr && !is_among(name, defaulted_);
  }
  /// In the order of the mapping.
  [[nodiscard]] std::vector<std::string_view> stated() const;
  /// Gives a key that is absent the name of a catalog entry. It does not count as stated.
  void default_to(std::string_view name, std::string_view entry);

  Warnings& warnings() { return inheritance_->warnings(); }
  [[nodiscard]] const InputFiles& inputs() const { return inheritance_->inputs(); }

  /// A key whose value the caller reads itself. Null if it is absent.
  Tree* raw(std::string_view name, std::string_view type, std::string_view help);

 private:
  Keys(Tree& tree, std::string_view title, std::string_view kinds, Inheritance& inheritance);
  Keys(std::string_view title, std::string_view kinds, std::deque<SectionReference>& reference);

  Tree* take(std::string_view name, bool is_required = false);
  std::vector<Tree::Entry*> take_named(std::string_view name);
  std::span<Tree> take_items(std::string_view name);
  Places finish();

  void note(std::string_view name, std::string type, std::string by_default, std::string_view help, Form form);
  template <class Spec>
  void note_section(std::string_view name, Form::Nesting nesting, const Section<Spec>& section, std::string_view help,
                    bool is_required) {
    note(name, "", is_required ? "required" : "", help,
         {.kind = Form::Kind::section, .nesting = nesting, .section = section.title});
    list(section, *reference_);
  }

  std::string_view title_;
  Tree* tree_ = nullptr;
  Inheritance* inheritance_ = nullptr;
  std::vector<std::string_view> declared_;
  std::vector<std::string_view> defaulted_;
  std::string_view missing_;
  std::deque<SectionReference>* reference_ = nullptr;
  SectionReference* listed_ = nullptr;
};

}  // namespace stepsim
