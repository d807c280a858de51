#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/scenario/system_spec.hpp"
#include "sim/system/graph.hpp"

namespace stepsim {

/// The name of one part of a group: `gpu3` where the group has a count, and just `gpu` where it has none.
std::string part_name(const PartSpec& group, int index);

/// The names that links can refer to: single parts, and groups of them.
class PartNames {
 public:
  /// Adds a part to its group. Throws if another group already uses either name.
  void add(const PartSpec& group, const std::string& name, Vertex vertex);

  /// The vertices that the link joins, pair by pair.
  [[nodiscard]] std::vector<VertexPair> ends_of(const LinkSpec& link) const;

  /// Empty if nothing has this name.
  [[nodiscard]] std::vector<Vertex> find(std::string_view name) const;

 private:
  struct Entry {
    const PartSpec* group;
    std::vector<Vertex> vertices;
  };

  [[nodiscard]] std::vector<Vertex> resolve(const Reference& reference) const;
  void join(const LinkSpec& link, const std::vector<Reference>& names, std::vector<VertexPair>& ends) const;

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace stepsim
