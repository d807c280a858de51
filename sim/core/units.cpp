#include "sim/core/units.hpp"

#include <algorithm>
#include <cmath>
#include <system_error>
#include <vector>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "sim/core/error.hpp"
#include "sim/core/names.hpp"

namespace stepsim {
namespace {

struct Unit {
  std::string name;
  Dimension dimension;
  double factor;
};

struct DimensionWords {
  std::string_view noun;
  std::string_view unit;
  std::string_view example;
};

constexpr auto dimension_words = std::to_array<DimensionWords>({{"size", "B", "80 GiB"},
                                                                {"FLOP count", "FLOP", "2 TFLOP"},
                                                                {"time", "s", "5 us"},
                                                                {"bandwidth", "B/s", "50 GB/s"},
                                                                {"FLOP rate", "FLOP/s", "989 TFLOP/s"},
                                                                {"power", "W", "700 W"},
                                                                {"energy", "J", "5 kJ"},
                                                                {"price", "", "30000"}});

struct Prefix {
  std::string_view name;
  double factor;
};

constexpr std::array<Prefix, 7> decimal_prefixes{
    {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}, {"P", 1e15}, {"E", 1e18}}};
constexpr std::array<Prefix, 6> other_size_prefixes{
    {{"K", 1e3}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}}};
constexpr std::array<Prefix, 8> time_units{
    {{"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}}};

void add_with_rates(std::vector<Unit>& units, const std::string& name, double factor, Dimension amount,
                    Dimension rate) {
  units.push_back({name, amount, factor});
  units.push_back({name + "/s", rate, factor});
  units.push_back({name + "ps", rate, factor});
}

std::vector<Unit> make_units() {
  std::vector<Unit> units;
  const auto add_sizes = [&](const Prefix& prefix) {
    const std::string name(prefix.name);
    add_with_rates(units, name + "B", prefix.factor, Dimension::bytes, Dimension::byte_rate);
    add_with_rates(units, name + "b", prefix.factor / 8, Dimension::bytes, Dimension::byte_rate);
    add_with_rates(units, name + "bit", prefix.factor / 8, Dimension::bytes, Dimension::byte_rate);
  };
  for (const Prefix& prefix : decimal_prefixes) {
    const std::string name(prefix.name);
    add_sizes(prefix);
    add_with_rates(units, name + "FLOP", prefix.factor, Dimension::flops, Dimension::flop_rate);
    units.push_back({name + "FLOPs", Dimension::flops, prefix.factor});
    units.push_back({name + "FLOPS", Dimension::flop_rate, prefix.factor});
    units.push_back({name + "W", Dimension::watts, prefix.factor});
  }
  std::ranges::for_each(other_size_prefixes, add_sizes);
  for (const Prefix& unit : time_units) units.push_back({std::string(unit.name), Dimension::seconds, unit.factor});
  units.push_back({"\u00b5s", Dimension::seconds, 1e-6});  // The micro sign and the Greek letter look the same.
  units.push_back({"\u03bcs", Dimension::seconds, 1e-6});
  return units;
}

const std::vector<Unit>& all_units() {
  static const std::vector<Unit> units = make_units();
  return units;
}

/// Takes the number off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  // Most versions of macOS have no std::from_chars for floating point.
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

std::string advice_on_unit(std::string_view unit, Dimension dimension) {
  if (unit.starts_with(',') || unit.starts_with('_')) return "write numbers with a decimal point and no separators";
  // The nearest spelling of `m` or `y` would be a very different time.
  if (dimension == Dimension::seconds) return "the units of time are " + list_in_words(names_in(time_units));
  std::vector<std::string> names;
  std::vector<std::string> in_other_case;
  for (const Unit& known : all_units()) {
    if (known.dimension != dimension) continue;
    names.push_back(known.name);
    if (lower_case(known.name) == lower_case(unit)) in_other_case.push_back(known.name);
  }
  if (in_other_case.size() > 1) {
    return fmt::format("letter case tells bytes from bits, so write {} for bytes or {} for bits", in_other_case[0],
                       in_other_case[1]);
  }
  return nearest_choice(unit, names) ? suggest(unit, names) : fmt::format("write it like '{}'", example_of(dimension));
}

std::string format_time(double seconds) {
  if (seconds == 0) return "0 s";
  const Prefix* chosen = time_units.data();
  for (const Prefix& unit : time_units) {
    const double threshold = unit.factor > 1 ? 2 : 0.9995;  // 90 s reads better than 1.5 min.
    if (std::abs(seconds) >= threshold * unit.factor) chosen = &unit;
  }
  return fmt::format("{} {}", three_digits(seconds / chosen->factor), chosen->name);
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  const std::optional<double> value = take_number(text);
  return text.empty() ? value : std::nullopt;
}

double parse_quantity(std::string_view text, Dimension dimension) {
  const std::string_view noun = noun_for(dimension);
  std::string_view rest = trimmed(text);
  const std::optional<double> number = take_number(rest);
  if (!number)
    throw InputError({}, fmt::format("'{}' is not a {}; write it like '{}'", text, noun, example_of(dimension)));
  for (const std::string_view fixed_space : {"\u00a0", "\u202f"}) {  // Pasted from a datasheet.
    if (rest.starts_with(fixed_space)) rest.remove_prefix(fixed_space.size());
  }
  rest = trimmed(rest);
  if (rest.empty()) {
    if (dimension == Dimension::bytes || dimension == Dimension::flops) return *number;
    throw InputError({}, fmt::format("'{}' needs a unit; write a {} like '{}'", text, noun, example_of(dimension)));
  }
  const Unit* unit = find_named(all_units(), rest);
  if (unit == nullptr)
    throw InputError({}, fmt::format("unknown unit in '{}'; {}", text, advice_on_unit(rest, dimension)));
  if (unit->dimension != dimension) {
    throw InputError({}, fmt::format("'{}' is a {}, but this takes a {} such as '{}'", text, noun_for(unit->dimension),
                                     noun, example_of(dimension)));
  }
  return *number * unit->factor;
}

std::string_view noun_for(Dimension dimension) {
  return dimension_words.at(static_cast<int>(dimension)).noun;
}

std::string_view example_of(Dimension dimension) {
  return dimension_words.at(static_cast<int>(dimension)).example;
}

std::string three_digits(double value) {
  return std::abs(value) >= 999.5 && std::abs(value) < 1e15 ? with_commas(value) : fmt::format("{:.3g}", value);
}

std::string format_quantity(double value, Dimension dimension) {
  if (value == unlimited) return "unlimited";
  if (dimension == Dimension::seconds) return format_time(value);
  if (dimension == Dimension::money) return three_digits(value);
  return with_prefix(value, dimension_words.at(static_cast<int>(dimension)).unit);
}

std::string with_prefix(double value, std::string_view unit) {
  const Prefix* chosen = decimal_prefixes.data();
  for (const Prefix& prefix : decimal_prefixes) {
    if (std::abs(value) >= 0.9995 * prefix.factor) chosen = &prefix;
  }
  return std::string(trimmed(fmt::format("{} {}{}", three_digits(value / chosen->factor), chosen->name, unit)));
}

std::string format_percent(double fraction, int decimals) {
  return fmt::format("{:.{}f}%", 100 * fraction, decimals);
}

std::string with_commas(double count) {
  std::string digits = fmt::format("{:.0f}", std::abs(count));
  for (int place = count_of(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return count < 0 ? "-" + digits : digits;
}

std::string counted(double count, std::string_view noun) {
  const bool hisses = noun.ends_with('s') || noun.ends_with("ch");
  const std::string_view plural = hisses ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : plural);
}

}  // namespace stepsim
