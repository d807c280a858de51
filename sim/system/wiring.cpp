#include "sim/system/wiring.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace stepsim {
namespace {

void join_all(const std::vector<Vertex>& left, const std::vector<Vertex>& right, std::vector<VertexPair>& ends) {
  const bool one_group = left == right;
  for (const Vertex a : left) {
    for (const Vertex b : right) {
      if (one_group ? a < b : a != b) ends.emplace_back(a, b);
    }
  }
}

}  // namespace

std::string part_name(const PartSpec& group, int index) {
  return group.count ? group.name + std::to_string(index) : group.name;
}

void PartNames::add(const PartSpec& group, const std::string& name, Vertex vertex) {
  for (const std::string& key : {group.name, name}) {
    Entry& entry = entries_.try_emplace(key, Entry{&group, {}}).first->second;
    if (entry.group != &group) {
      throw InputError(group.at(), fmt::format("two parts are called '{}'; rename one of them", key));
    }
    if (entry.vertices.empty() || entry.vertices.back() != vertex) entry.vertices.push_back(vertex);
  }
}

std::vector<Vertex> PartNames::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? std::vector<Vertex>() : found->second.vertices;
}

std::vector<Vertex> PartNames::resolve(const Reference& reference) const {
  if (std::vector<Vertex> vertices = find(reference.name); !vertices.empty()) return vertices;
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry.first);
  throw InputError(reference.position,
                   fmt::format("no part is called '{}'; {}", reference.name, suggest(reference.name, names)));
}

std::vector<VertexPair> PartNames::ends_of(const LinkSpec& link) const {
  if (link.between.empty() && link.pairs.empty()) {
    throw InputError(link.at(),
                     fmt::format("link '{}' joins nothing; give it 'between: [A, B]' or 'pairs'", link.name));
  }
  std::vector<VertexPair> ends;
  if (!link.between.empty()) join(link, link.between, ends);
  for (const std::vector<Reference>& pair : link.pairs) join(link, pair, ends);
  return ends;
}

void PartNames::join(const LinkSpec& link, const std::vector<Reference>& names, std::vector<VertexPair>& ends) const {
  const Position position = names.empty() ? link.at() : names.front().position;
  if (names.size() != 2) throw InputError(position, "a link has two ends; name exactly two parts or groups");
  const std::vector<Vertex> left = resolve(names[0]);
  const std::vector<Vertex> right = resolve(names[1]);
  if (link.wiring == Wiring::all) {
    if (ends.size() + left.size() * right.size() > limits::links) {
      throw InputError(position, fmt::format("that is over the limit of {} links; use a switch", limits::links));
    }
    join_all(left, right, ends);
    return;
  }
  const int pairs = std::max(count_of(left), count_of(right));
  if (pairs % count_of(left) != 0 || pairs % count_of(right) != 0) {
    throw InputError(position, fmt::format("{} '{}' do not pair up with {} '{}'; make one count a multiple of the "
                                           "other, or use 'pairs' or 'wiring: all'",
                                           left.size(), names[0].name, right.size(), names[1].name));
  }
  for (int pair = 0; pair < pairs; ++pair) {
    ends.emplace_back(left[pair / (pairs / count_of(left))], right[pair / (pairs / count_of(right))]);
    if (ends.back().first == ends.back().second) {
      throw InputError(position, fmt::format("this joins '{}' to itself; 'wiring: all' joins the parts of a group to "
                                             "each other",
                                             names[0].name));
    }
  }
}

}  // namespace stepsim
