#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "sim/config/keys/values.hpp"

namespace stepsim {

/// What a key's value may look like, for the reference and for editors. The reader has the last word.
struct Form {
  enum class Kind : std::uint8_t { anything, text, name, indices, flag, whole_number, number, quantity, section };
  enum class Nesting : std::uint8_t { single, list, named };

  Kind kind = Kind::anything;
  Nesting nesting = Nesting::single;  ///< Of a section.
  std::string_view section;           ///< Its title.
  int list_depth = 0;                 ///< Of a plain value. At each depth, one value may stand for a list.
  Dimension dimension = Dimension::bytes;
  Rule rule;
};

template <Dimension Kind>
constexpr Dimension dimension_of(Quantity<Kind> /*quantity*/) {
  return Kind;
}

template <class Value>
Form form_of(const Rule& rule) {
  Form form{.rule = rule};
  if constexpr (std::is_same_v<Value, std::string>) {
    form.kind = Form::Kind::text;
  } else if constexpr (std::is_same_v<Value, Reference>) {
    form.kind = Form::Kind::name;
  } else if constexpr (std::is_same_v<Value, bool>) {
    form.kind = Form::Kind::flag;
  } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, Money>) {
    form.kind = std::is_integral_v<Value> ? Form::Kind::whole_number : Form::Kind::number;
  } else if constexpr (std::is_enum_v<Value>) {
    const auto names = names_of(Value());
    form = form_of<std::string>(one_of({names.begin(), names.end()}));
  } else if constexpr (std::is_same_v<Value, IndexList>) {
    form.kind = Form::Kind::indices;
  } else if constexpr (requires { dimension_of(Value()); }) {
    form.kind = Form::Kind::quantity;
    form.dimension = dimension_of(Value());
  } else if constexpr (requires { typename Value::value_type; }) {
    using Inner = typename Value::value_type;
    form = form_of<Inner>(rule);
    if constexpr (!std::is_same_v<Value, std::optional<Inner>>) ++form.list_depth;
  }
  return form;
}

}  // namespace stepsim
