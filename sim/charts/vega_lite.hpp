#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/charts/charts.hpp"
#include "sim/result/result.hpp"

// What the plots are written with. Users' text goes only into data and titles, never into an expression or the name of
// a field.

namespace stepsim::charts {

using Json = nlohmann::json;

struct Swatch {
  std::string_view label;
  std::string_view colour;
};

/// From the palette of Okabe and Ito, which colour-blind readers can tell apart. Waiting is a pale sync.
inline constexpr EnumArray<Term, Swatch> swatch_of_term{{{{"compute", "#009E73"},
                                                          {"load", "#56B4E9"},
                                                          {"host", "#E69F00"},
                                                          {"transfer", "#CC79A7"},
                                                          {"sync", "#D55E00"},
                                                          {"sync: waiting", "#F0C3A0"},
                                                          {"save", "#0072B2"}}}};
inline constexpr std::array in_order_of_equation{Term::load,          Term::host,    Term::transfer, Term::compute,
                                                 Term::communication, Term::waiting, Term::save};

/// One job's results.
struct Figures {
  const Json& summary;
  const ChartSource& source;

  /// Null if it is missing or empty.
  [[nodiscard]] const Table* table(std::string_view name) const;
};

// Each gives what `chart` makes, or null.
Json exposed_and_busy(const Figures& figures);
Json first_steps(const Figures& figures);
Json checkpoint_step(const Figures& figures);
Json memory_over_time(const Figures& figures);
Json network_by_load(const Figures& figures);
Json busiest_node(const Figures& figures);

Json chart(std::string_view title, std::string_view caption, Json spec, bool is_wide);
/// `title` may be empty. `options` is a JSON object of further properties.
Json amount(std::string_view field, std::string_view title, std::string_view options = "{}");
/// In the order of the data.
Json category(std::string_view field);
Json palette(std::string_view field, std::span<const Swatch> swatches);
Json tooltip(std::initializer_list<std::string_view> fields);
Json data_of(Json rows);

/// The unit in which an axis shows amounts of up to some size.
struct AxisUnit {
  double size;
  std::string_view name;
};
AxisUnit time_unit(double seconds);
AxisUnit byte_unit(double bytes);
std::string duration(double seconds);

}  // namespace stepsim::charts
