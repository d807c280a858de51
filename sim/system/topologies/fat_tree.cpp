#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "sim/system/topologies/builders.hpp"

namespace stepsim {
namespace {

/// Half the ports of a 64-port switch face the nodes.
constexpr int usual_leaf_ports = 32;

/// Switches that carry equal shares of the same traffic, and so can be one vertex.
struct Bundle {
  int first;
  int count;
};

/// Splits `count` switches into runs, with each one that must stand `alone` as a run of its own.
std::vector<Bundle> bundles_of(int count, const std::function<bool(int)>& alone) {
  std::vector<Bundle> bundles;
  bool open = false;
  for (int index = 0; index < count; ++index) {
    const bool joins = !alone(index);
    if (joins && open) {
      ++bundles.back().count;
    } else {
      bundles.push_back({index, 1});
    }
    open = joins;
  }
  return bundles;
}

std::string bundle_name(std::string_view kind, int first, int count) {
  return count == 1 ? fmt::format("{}{}", kind, first) : fmt::format("{}{}-{}", kind, first, first + count - 1);
}

/// Leaves in pods. Each leaf has a link to each spine of its pod, and spine j of every pod has one to each core of
/// plane j. In a rail-optimised tree, a block of nodes has one leaf for each rail.
class FatTree final : public Topology {
 public:
  FatTree(Fabric& fabric, int rails) : fabric_(fabric), rails_(rails) {
    const NetworkSpec& spec = fabric.spec;
    const int ports_per_node = divided_up(fabric.nics_per_node, rails);
    nodes_per_leaf_ = spec.nodes_per_leaf.value_or(std::max(1, usual_leaf_ports / ports_per_node));
    leaves_ = divided_up(fabric.nodes, nodes_per_leaf_) * rails;
    leaves_per_pod_ = std::min(leaves_, spec.leaves_per_pod.value_or(leaves_));
    pods_ = divided_up(leaves_, leaves_per_pod_);
    for (int leaf = 0; leaf < leaves_; ++leaf) fabric.add_switch(bundle_name("leaf", leaf, 1));
    for (Vertex nic = 0; nic < fabric.nics(); ++nic) fabric.join(nic, leaf_vertex(leaf_of(nic)), "access");
    if (leaves_ == 1) return;

    const double ports = 1.0 * nodes_per_leaf_ * ports_per_node;
    const double uplinks = spec.spines ? *spec.spines : ports / spec.oversubscription.value_or(1);
    if (uplinks * leaves_ / std::min(1.0, spec.core_oversubscription.value_or(1)) > 2.0 * limits::links) {
      throw InputError(spec.at(),
                       "that is too many spines; lower 'spines' or 'nodes_per_leaf', or raise 'oversubscription'");
    }
    spines_ = static_cast<int>(std::ceil(uplinks));
    cores_ = pods_ > 1 ? static_cast<int>(std::ceil(leaves_per_pod_ / spec.core_oversubscription.value_or(1))) : 0;
    if (!spreads()) fabric.expect_links(1.0 * spines_ * (leaves_ + 1.0 * pods_ * cores_));
    planes_ = bundles_of(spines_, [&](int plane) { return plane_stands_alone(plane); });
    spine_scale_ = uplinks / spines_;
    add_spines(fabric, uplinks >= ports);
    if (pods_ > 1) add_cores(fabric);
  }

  void next_hops(Vertex at, Vertex to, std::vector<Vertex>& hops) const override {
    const int pod = leaf_of(to) / leaves_per_pod_;
    switch (remaining(at, to)) {
      case source_nic:
        return hops.push_back(leaf_vertex(leaf_of(at)));
      case source_leaf:
        for (int plane = 0; plane < count_of(planes_); ++plane) {
          hops.push_back(spine_vertex((at - leaf_vertex(0)) / leaves_per_pod_, plane));
        }
        return;
      case source_spine:
        std::ranges::copy(cores_of_plane_[(at - spine_vertex(0, 0)) % count_of(planes_)], std::back_inserter(hops));
        return;
      case core:
        return hops.push_back(spine_vertex(pod, plane_of_core_[at - spine_vertex(pods_, 0)]));
      case last_spine:
        return hops.push_back(leaf_vertex(leaf_of(to)));
      default:
        return hops.push_back(to);
    }
  }

  [[nodiscard]] int remaining(Vertex at, Vertex to) const override {
    if (at < leaf_vertex(0)) return at == to ? arrived : source_nic;
    if (at < spine_vertex(0, 0)) return at == leaf_vertex(leaf_of(to)) ? last_leaf : source_leaf;
    if (at >= spine_vertex(pods_, 0)) return core;
    return (at - spine_vertex(0, 0)) / count_of(planes_) == leaf_of(to) / leaves_per_pod_ ? last_spine : source_spine;
  }

 private:
  enum Stage { arrived, last_leaf, last_spine, core, source_spine, source_leaf, source_nic };

  [[nodiscard]] int leaf_of(Vertex nic) const {
    return fabric_.node_of(nic) / nodes_per_leaf_ * rails_ + (rails_ > 1 ? fabric_.rail_of(nic) : 0);
  }
  [[nodiscard]] Vertex leaf_vertex(int leaf) const { return fabric_.nics() + leaf; }
  [[nodiscard]] Vertex spine_vertex(int pod, int plane) const {
    return leaf_vertex(leaves_) + pod * count_of(planes_) + plane;
  }
  [[nodiscard]] bool spreads() const { return fabric_.spec.routing == Routing::spread; }

  [[nodiscard]] bool stands_alone(std::string_view kind, int number) const {
    return !spreads() || (!fabric_.singled_out.empty() && fabric_.singled_out.contains(bundle_name(kind, number, 1)));
  }

  [[nodiscard]] bool plane_stands_alone(int plane) const {
    for (int pod = 0; pod < pods_; ++pod) {
      if (stands_alone("spine", pod * spines_ + plane)) return true;
    }
    for (int index = 0; index < cores_; ++index) {
      if (stands_alone("core", plane * cores_ + index)) return true;
    }
    return false;
  }

  void add_spines(Fabric& fabric, bool non_blocking) const {
    for (int pod = 0; pod < pods_; ++pod) {
      for (const Bundle& plane : planes_) {
        const Vertex spine =
            fabric.add_switch(bundle_name("spine", pod * spines_ + plane.first, plane.count), plane.count);
        for (int leaf = pod * leaves_per_pod_; leaf < std::min(leaves_, (pod + 1) * leaves_per_pod_); ++leaf) {
          NetworkLink& link = fabric.join(leaf_vertex(leaf), spine, "spine");
          link.cables = plane.count;
          link.scale = spine_scale_;
          link.never_limits = non_blocking && spreads();
        }
      }
    }
  }

  void add_cores(Fabric& fabric) {
    const double oversubscription = fabric.spec.core_oversubscription.value_or(1);
    cores_of_plane_.resize(planes_.size());
    for (int plane = 0; plane < count_of(planes_); ++plane) {
      const int first = planes_[plane].first * cores_;
      for (const Bundle& bundle : bundles_of(cores_, [&](int index) { return stands_alone("core", first + index); })) {
        const int count = bundle.count * planes_[plane].count;
        const Vertex vertex = fabric.add_switch(bundle_name("core", first + bundle.first, count), count);
        cores_of_plane_[plane].push_back(vertex);
        plane_of_core_.push_back(plane);
        for (int pod = 0; pod < pods_; ++pod) {
          NetworkLink& link = fabric.join(spine_vertex(pod, plane), vertex, "core");
          link.cables = count;
          link.scale = spine_scale_ * leaves_per_pod_ / oversubscription / cores_;
          link.never_limits = oversubscription <= 1 && spreads();
        }
      }
    }
  }

  const Fabric& fabric_;
  int rails_;
  int nodes_per_leaf_ = 1;
  int leaves_ = 1;
  int leaves_per_pod_ = 1;
  int pods_ = 1;
  int spines_ = 0;  ///< In each pod.
  int cores_ = 0;   ///< In each plane.
  double spine_scale_ = 1;
  std::vector<Bundle> planes_;
  std::vector<std::vector<Vertex>> cores_of_plane_;
  std::vector<int> plane_of_core_;
};

}  // namespace

std::unique_ptr<Topology> build_fat_tree(Fabric& fabric) {
  return std::make_unique<FatTree>(fabric, 1);
}

std::unique_ptr<Topology> build_rail(Fabric& fabric) {
  return std::make_unique<FatTree>(fabric, fabric.rails);
}

}  // namespace stepsim
