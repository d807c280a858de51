// The links, coloured by their load and with a collective's rings on them: between the nodes, and inside the busiest.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <nlohmann/json.hpp>

#include "sim/charts/graph_layout.hpp"
#include "sim/charts/vega_lite.hpp"
#include "sim/core/units.hpp"

namespace stepsim::charts {
namespace {

/// What a picture calls a part of the system. Empty if it leaves the part out.
using Namer = std::function<std::string(std::string_view)>;

/// Both directions of all the links between two parts of a picture.
struct Line {
  std::string_view level;
  double load = 0;
  Bytes bytes;

  void add(const Line& more) {
    if (more.load >= load) level = more.level;
    load = std::max(load, more.load);
    bytes += more.bytes;
  }
};
using Lines = std::map<NamePair, Line>;

/// `node3` of `node3.gpu1`, or nothing.
std::string_view node_of_part(std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot != std::string_view::npos && kind_of_part(name.substr(0, dot)) == "node" ? name.substr(0, dot) : "";
}

void add_lines(const Table* table, const Namer& name, Lines& lines) {
  if (table == nullptr) return;
  const auto& [from, to, level] = std::tie(table->column("from"), table->column("to"), table->column("level"));
  const Column* loads = find_named(table->columns(), "utilisation");
  const Column* bytes = find_named(table->columns(), "bytes");
  for (std::size_t row = 0; row < table->rows(); ++row) {
    NamePair ends(name(from.text(row)), name(to.text(row)));
    if (ends.first.empty() || ends.second.empty() || ends.first == ends.second) continue;
    if (ends.second < ends.first) std::swap(ends.first, ends.second);
    lines[ends].add({level.text(row), loads != nullptr ? loads->reals.at(row) : 0,
                     Bytes(bytes != nullptr ? bytes->reals.at(row) : 0)});
  }
}

/// For each part, what is drawn in its place, such as `node64-127`. A flat network has room for more than a tree.
std::map<std::string, std::string> groups_of(const Lines& lines) {
  std::map<std::string_view, std::set<std::string>> by_kind;
  bool has_peers = false;
  for (const auto& [ends, line] : lines) {
    for (const std::string* end : {&ends.first, &ends.second}) by_kind[kind_of_part(*end)].insert(*end);
    has_peers = has_peers || kind_of_part(ends.first) == kind_of_part(ends.second);
  }
  const int most_in_flat_network = by_kind.size() == 1 ? 256 : 96;
  const int most_alike = has_peers ? most_in_flat_network : 32;
  std::map<std::string, std::string> groups;
  for (const auto& [kind, names] : by_kind) {
    std::vector<std::string> members(names.begin(), names.end());
    sort_parts(members);
    const int size = (count_of(members) + most_alike - 1) / most_alike;
    for (int place = 0; place < count_of(members); ++place) {
      const std::string& first = members[place / size * size];
      const std::string& last = members[std::min(place / size * size + size, count_of(members)) - 1];
      groups[members[place]] = first == last ? first
                                             : fmt::format("{}{}-{}", kind, number_of_part(first),
                                                           last.substr(last.find_last_not_of("0123456789") + 1));
    }
  }
  return groups;
}

Json load_layer(const std::vector<std::pair<NamePair, Line>>& lines, const GraphLayout& layout, double busiest) {
  Json rows;
  for (const auto& [ends, line] : lines) {
    const std::size_t number = rows.size();
    for (const Point& point : layout.path(ends.first, ends.second)) {
      rows.push_back({{"line", number},
                      {"load", line.load},
                      {"link", ends.first + " to " + ends.second},
                      {"level", line.level},
                      {"used", format_percent(line.load)},
                      {"carried", pretty(line.bytes)},
                      {"x", std::round(point.x * 1e4) / 1e4},
                      {"y", std::round(point.y * 1e4) / 1e4},
                      {"order", rows.size() - number}});
    }
  }
  Json layer = Json::parse(R"({"mark": {"type": "line", "interpolate": "basis"},
    "encoding": {"detail": {"field": "line", "type": "ordinal"}, "order": {"field": "order"}}})");
  layer["data"] = data_of(std::move(rows));
  layer["mark"]["strokeWidth"] = lines.size() < 70 ? 2.2 : 1.3;
  layer["encoding"]["tooltip"] = tooltip({"link", "level", "used", "carried"});
  layer["encoding"]["color"] = amount("load", "Load", R"({
    "scale": {"range": ["#d5d9e0", "#a98fe0", "#6a3fc2", "#24104f"]},
    "legend": {"format": ".0%", "titleOrient": "left", "gradientLength": 160, "gradientThickness": 10, "tickCount": 3}})");
  // The same scale for the network and the node, so that their colours compare. It ends at a multiple of 5%.
  const double top = std::ceil((busiest > 0 ? busiest : 1) * 20) / 20;
  layer["encoding"]["color"]["scale"]["domain"] = {0, top / 3, 2 * top / 3, top};
  return layer;
}

void add_part_layers(const GraphLayout& layout, Json& layers) {
  Json rows;
  for (const auto& [name, spot] : layout.spots) {
    rows.push_back({{"part", name},
                    {"x", spot.at.x},
                    {"y", spot.at.y},
                    {"area", spot.area},
                    {"label", spot.is_named ? name : ""},
                    {"dx", spot.offset.x},
                    {"dy", spot.offset.y}});
  }
  Json dots = Json::parse(R"({"mark": {"type": "circle", "color": "white", "stroke": "#1d2430", "strokeWidth": 1.4,
    "opacity": 1, "size": {"expr": "datum.area"}}})");
  dots["encoding"]["tooltip"] = tooltip({"part"});
  Json names = Json::parse(R"({"encoding": {"text": {"field": "label"}},
    "mark": {"type": "text", "fontSize": 11, "limit": 120, "dx": {"expr": "datum.dx"}, "dy": {"expr": "datum.dy"}}})");
  dots["data"] = names["data"] = data_of(std::move(rows));
  Json halos = names;
  halos["mark"].update({{"stroke", "white"}, {"strokeWidth", 3}, {"strokeJoin", "round"}});
  layers.insert(layers.end(), {dots, halos, names});
}

/// The hops of the first ring, between the parts of a picture.
std::vector<NamePair> hops_of_ring(const Table& rings, const Namer& name) {
  std::vector<std::string> stops;
  for (std::size_t row = 0; row < rings.rows() && rings.column("ring").integers.at(row) == 0; ++row)
    stops.push_back(name(rings.column("device").text(row)));
  std::vector<NamePair> hops;
  for (std::size_t stop = 0; stop < stops.size(); ++stop) {
    const std::string& next = stops[(stop + 1) % stops.size()];
    if (!stops[stop].empty() && !next.empty() && next != stops[stop]) hops.emplace_back(stops[stop], next);
  }
  return hops;
}

/// A band along each hop, through which the links show, with an arrow at its middle.
Json ring_layer(const std::vector<NamePair>& hops, const GraphLayout& layout) {
  Json points;
  Json arrows;
  for (const auto& [from, to] : hops) {
    const auto [a, bend, b] = layout.path(from, to);
    for (const Point& point : {a, bend, b})
      points.push_back({{"hop", arrows.size()}, {"order", points.size()}, {"x", point.x}, {"y", point.y}});
    arrows.push_back({{"hop", fmt::format("{} to {}", from, to)},
                      {"x", (a.x + 4 * bend.x + b.x) / 6},
                      {"y", (a.y + 4 * bend.y + b.y) / 6},
                      {"across", b.x - a.x},
                      {"up", b.y - a.y}});
  }
  Json layer = Json::parse(R"json({"layer": [
    {"mark": {"type": "line", "interpolate": "basis", "color": "#E69F00", "opacity": 0.4, "strokeWidth": 6},
     "encoding": {"detail": {"field": "hop", "type": "ordinal"}, "order": {"field": "order"}}},
    {"mark": {"type": "point", "shape": "triangle", "filled": true, "color": "#C77800", "opacity": 1, "stroke": "white", "strokeWidth": 0.8,
              "angle": {"expr": "atan2(datum.across * (width || 440), datum.up * 300) * 180 / PI"}}}]})json");
  layer["layer"][0]["data"] = data_of(std::move(points));
  layer["layer"][1]["data"] = data_of(std::move(arrows));
  layer["layer"][1]["mark"]["size"] = hops.size() <= 32 ? 130 : 50;
  layer["layer"][1]["encoding"]["tooltip"] = tooltip({"hop"});
  return layer;
}

std::string words_on_ring(const Table& rings) {
  const int count = rings.column("ring").integers.back() + 1;
  return fmt::format(" Arrows follow {} of {}.", count == 1 ? "the ring" : fmt::format("one of the {} rings", count),
                     rings.column("collective").text(0));
}

/// Of so many links as can be drawn, the busiest last and so on top.
std::vector<std::pair<NamePair, Line>> in_order_of_load(const Lines& single, const Namer& group) {
  constexpr int most_lines = 2500;
  Lines merged;
  for (const auto& [ends, line] : single) {
    const NamePair groups(group(ends.first), group(ends.second));
    if (groups.first != groups.second) merged[std::minmax(groups.first, groups.second)].add(line);
  }
  std::vector<std::pair<NamePair, Line>> lines(merged.begin(), merged.end());
  std::ranges::stable_sort(lines, {}, [](const auto& entry) { return entry.second.load; });
  lines.erase(lines.begin(), lines.end() - std::min(most_lines, count_of(lines)));
  return lines;
}

Json draw_graph(std::string_view title, const Lines& single, const Namer& name, std::string_view root,
                const Figures& figures) {
  const std::map<std::string, std::string> groups = groups_of(single);
  const auto lines = in_order_of_load(single, [&](std::string_view part) { return groups.at(std::string(part)); });
  if (lines.empty()) return {};
  std::vector<NamePair> links;
  links.reserve(lines.size());
  for (const auto& entry : lines) links.push_back(entry.first);
  const GraphLayout layout = lay_out_graph(links, root);
  Json spec{{"height", 300}};
  for (const char* axis : {"x", "y"})
    spec["encoding"][axis] = amount(axis, "", R"({"axis": null, "scale": {"domain": [0, 1]}})");
  spec["layer"].push_back(load_layer(lines, layout, figures.source.busiest_load));

  std::string caption = "Each link's mean load over the whole run, in its busier direction.";
  if (layout.spots.size() < groups.size()) caption += " Neighbours are drawn as one, with the load of the busiest.";
  const auto drawn_name = [&](std::string_view part) {
    const auto group = groups.find(name(part));
    return group != groups.end() && layout.spots.contains(group->second) ? group->second : "";
  };
  const Table* rings = figures.table("rings");
  const std::vector<NamePair> hops = rings != nullptr ? hops_of_ring(*rings, drawn_name) : std::vector<NamePair>();
  if (!hops.empty()) {
    spec["layer"].push_back(ring_layer(hops, layout));
    caption += words_on_ring(*rings);
  }
  add_part_layers(layout, spec["layer"]);
  return chart(title, caption, std::move(spec), false);
}

/// Empty if the system has one node, whose parts bear no node's name. Nothing if no link inside a node was used.
std::optional<std::string_view> node_with_busiest_link(const Table& links) {
  const auto& [from, to] = std::tie(links.column("from"), links.column("to"));
  const auto is_in_node = [](const std::string& name) { return !node_of_part(name).empty(); };
  const bool has_nodes = std::ranges::any_of(from.labels, is_in_node) || std::ranges::any_of(to.labels, is_in_node);
  std::optional<std::string_view> busiest;
  std::pair<double, double> most;
  for (std::size_t row = 0; row < links.rows(); ++row) {
    const std::string_view node = node_of_part(from.text(row));
    if (node != node_of_part(to.text(row)) || (has_nodes && node.empty())) continue;
    const std::pair use(links.column("utilisation").reals.at(row), links.column("bytes").reals.at(row));
    if (!busiest || use > most) std::tie(busiest, most) = std::pair(node, use);
  }
  return busiest;
}

}  // namespace

Json network_by_load(const Figures& figures) {
  const Namer name = [](std::string_view part) {
    return std::string(node_of_part(part).empty() ? part : node_of_part(part));
  };
  Lines lines;
  add_lines(figures.table("links"), name, lines);
  const auto leaves_node = [](const auto& entry) {
    return kind_of_part(entry.first.first) == "node" || kind_of_part(entry.first.second) == "node";
  };
  if (std::ranges::none_of(lines, leaves_node)) return {};
  add_lines(figures.table("wiring"), name, lines);
  return draw_graph("The network by load", lines, name, "node", figures);
}

Json busiest_node(const Figures& figures) {
  const Table* links = figures.table("links");
  const std::optional<std::string_view> node = links != nullptr ? node_with_busiest_link(*links) : std::nullopt;
  if (!node) return {};
  const Namer name = [&](std::string_view part) {
    return std::string(node_of_part(part) == *node ? part.substr(node->empty() ? 0 : node->size() + 1) : "");
  };
  Lines lines;
  add_lines(links, name, lines);
  const Table* classes = figures.table("classes");
  const std::string_view device = (classes != nullptr ? classes->column("device") : links->column("from")).text(0);
  return draw_graph(fmt::format("Inside {}", node->empty() ? "the node" : *node), lines, name,
                    kind_of_part(device.substr(device.rfind('.') + 1)), figures);
}

}  // namespace stepsim::charts
