#include <algorithm>

#include <fmt/format.h>

#include "sim/system/topologies/builders.hpp"

namespace stepsim {
namespace {

/// Groups of routers, all joined within a group, and with global links dealt evenly between all pairs of groups
/// (Kim, Dally, Scott and Abts, 2008). Routes are minimal: local, global, local.
class Dragonfly final : public Topology {
 public:
  explicit Dragonfly(Fabric& fabric) : fabric_(fabric) {
    const NetworkSpec& spec = fabric.spec;
    const int routers = divided_up(fabric.nodes, spec.nodes_per_router);
    group_size_ = spec.routers_per_group.value_or(balanced_group_size(routers));
    groups_ = divided_up(routers, group_size_);
    if (groups_ == 1) group_size_ = routers;
    fabric.expect_links(1.0 * groups_ * group_size_ *
                        (group_size_ - 1 + (groups_ > 1 ? global_links(group_size_) : 0)) / 2);
    for (int router = 0; router < groups_ * group_size_; ++router) fabric.add_switch(fmt::format("router{}", router));
    for (Vertex nic = 0; nic < fabric.nics(); ++nic) fabric.join(nic, router_of(nic), "access");
    for (Vertex router = fabric.nics(); router < fabric.vertices(); ++router) {
      for (Vertex other = router + 1; group_of(other) == group_of(router); ++other) fabric.join(router, other, "local");
    }
    if (groups_ > 1) add_global_links(fabric);
  }

  void next_hops(Vertex at, Vertex to, std::vector<Vertex>& hops) const override {
    const Vertex last = router_of(to);
    const int stage = remaining(at, to);
    if (stage == source_nic) return hops.push_back(router_of(at));
    if (stage == last_router) return hops.push_back(to);
    if (stage == last_group) return hops.push_back(last);
    for (int round = 0; round < links_per_pair_; ++round) {
      const Vertex exit = gateway(group_of(at), group_of(last), round);
      if (stage == source_router) hops.push_back(exit);
      if (exit == at) hops.push_back(gateway(group_of(last), group_of(at), round));
    }
    hops.erase(std::unique(hops.begin(), hops.end()), hops.end());
  }

  [[nodiscard]] int remaining(Vertex at, Vertex to) const override {
    if (at < fabric_.nics()) return at == to ? arrived : source_nic;
    const Vertex last = router_of(to);
    if (group_of(at) == group_of(last)) return at == last ? last_router : last_group;
    for (int round = 0; round < links_per_pair_; ++round) {
      if (gateway(group_of(at), group_of(last), round) == at) return exit_router;
    }
    return source_router;
  }

 private:
  enum Stage { arrived, last_router, last_group, exit_router, source_router, source_nic };

  /// A balanced dragonfly has twice as many routers in a group as each has NICs or global links.
  [[nodiscard]] int balanced_group_size(int routers) const {
    int size = 2 * std::min(fabric_.spec.nodes_per_router, fabric_.nodes) * fabric_.nics_per_node;
    while (1.0 * size * (1.0 * size * global_links(size) + 1) < routers) ++size;
    return size;
  }
  [[nodiscard]] int global_links(int group_size) const {
    return fabric_.spec.global_links.value_or(divided_up(group_size, 2));
  }
  [[nodiscard]] Vertex router_of(Vertex nic) const {
    return fabric_.nics() + fabric_.node_of(nic) / fabric_.spec.nodes_per_router;
  }
  [[nodiscard]] int group_of(Vertex router) const { return (router - fabric_.nics()) / group_size_; }

  /// The router of group `from` that holds one of its links to group `to`.
  [[nodiscard]] Vertex gateway(int from, int to, int round) const {
    const std::int64_t port = round * (groups_ - 1) + (to - from - 1 + groups_) % groups_;
    const int ports = links_per_pair_ * (groups_ - 1);
    return fabric_.nics() + from * group_size_ + static_cast<int>(port * group_size_ / ports);
  }

  void add_global_links(Fabric& fabric) {
    const NetworkSpec& spec = fabric.spec;
    const auto ports = static_cast<int>(std::min<double>(1.0 * group_size_ * global_links(group_size_), limits::links));
    links_per_pair_ = ports / (groups_ - 1);
    if (links_per_pair_ == 0) {
      throw InputError(spec.at("global_links"),
                       "{} groups need {} global links each, but have {}; raise 'global_links' or "
                       "'routers_per_group'",
                       groups_, groups_ - 1, ports);
    }
    for (int from = 0; from < groups_; ++from) {
      for (int to = from + 1; to < groups_; ++to) {
        for (int round = 0; round < links_per_pair_; ++round) {
          NetworkLink& link = fabric.join(gateway(from, to, round), gateway(to, from, round), "global");
          if (spec.global_link) link.cable = &*spec.global_link;
        }
      }
    }
  }

  const Fabric& fabric_;
  int group_size_ = 1;
  int groups_ = 1;
  int links_per_pair_ = 0;
};

}  // namespace

std::unique_ptr<Topology> build_dragonfly(Fabric& fabric) {
  return std::make_unique<Dragonfly>(fabric);
}

}  // namespace stepsim
