// The part of Router that chooses the NICs of a flow, and the devices that relay to them.

#include <algorithm>
#include <tuple>

#include "sim/system/router.hpp"

namespace stepsim {

const std::vector<Vertex>& Router::nics_of(PartId part) {
  const std::vector<Vertex>& usual = healthy_.nics_of(part.part);
  if (!network_ || (!usual.empty() && !system_.has_dead_links(part.node))) return usual;
  const auto [entry, is_new] = unusual_nics_.try_emplace(part);
  std::vector<Vertex>& nics = entry->second;
  if (!is_new) return nics;
  // With no NIC of its own, a device relays through the others.
  for (const Vertex nic : usual.empty() ? system_.node().all(PartKind::nic) : usual) {
    if (can_use(part, nic)) nics.push_back(nic);
  }
  if (nics.empty() && !usual.empty()) {
    if (const Vertex other = stand_in(part, usual.front()); other != none) nics.push_back(other);
  }
  return nics;
}

bool Router::has_own_nic(PartId part) {
  if (!system_.has_dead_links(part.node)) return true;
  return std::ranges::any_of(healthy_.nics_of(part.part), [&](Vertex nic) { return can_use(part, nic); });
}

bool Router::can_use(PartId part, Vertex nic) {
  if (!network_) return false;
  const auto is_alive = [&](const Arc& arc) { return system_.is_alive(arc); };
  if (system_.has_dead_links(part.node) &&
      std::ranges::none_of(system_.network()->graph().arcs(system_.network_vertex({part.node, nic})), is_alive))
    return false;
  return inside(part.node).find(part.part, nic) != nullptr || relay_for(part, nic) != none;
}

/// The one NIC that takes over all the traffic of a lost one, or `none`. Were that shared out among several, the fault
/// would give it more bandwidth than it had.
Vertex Router::stand_in(PartId part, Vertex lost_nic) {
  const std::vector<Vertex>& nics = system_.node().all(PartKind::nic);
  Vertex best = none;
  std::tuple<bool, bool, int> least;
  for (int step = 1; step < count_of(nics); ++step) {
    const Vertex nic = nics[(system_.node().index_of(lost_nic) + step) % count_of(nics)];
    if (!can_use(part, nic)) continue;
    const NodeRoute* route = healthy_.find(lost_nic, nic, RouteChoice::shortest);
    const std::tuple distance =
        route == nullptr ? std::tuple(true, true, 0) : std::tuple(false, route->through_host, route->hops);
    if (best != none && distance >= least) continue;
    best = nic;
    least = distance;
  }
  return best;
}

/// The device through which a part reaches a NIC that is not its own, or `none` if it goes straight there.
Vertex Router::relay_for(PartId part, Vertex nic) {
  const Node& node = system_.node();
  const Network& network = *system_.network();
  if (system_.part(part).kind != PartKind::device) return none;
  if (!network.relays()) {
    if (!network.relays_as_last_resort()) return none;
    const NodeRoute* straight = inside(part.node).find(part.part, nic);
    if (straight != nullptr && !straight->through_host) return none;
  }
  if (is_among(nic, healthy_.nics_of(part.part))) return none;
  if (devices_on_nic_.empty()) {
    devices_on_nic_.resize(node.parts().size());
    for (const Vertex device : node.all(PartKind::device)) {
      for (const Vertex own : healthy_.nics_of(device)) devices_on_nic_[own].push_back(device);
    }
  }
  const std::vector<Vertex>& devices = devices_on_nic_[nic];
  if (devices.empty()) return none;
  const Vertex relay = devices[node.index_of(part.part) % count_of(devices)];
  NodeRoutes& routes = inside(part.node);
  const NodeRoute* to_relay = routes.find(part.part, relay);
  return to_relay != nullptr && !to_relay->through_host && routes.find(relay, nic) != nullptr ? relay : none;
}

/// A working NIC on the rail, as near as can be to the part's usual one, or `none`.
Vertex Router::nic_on_rail(PartId part, Vertex usual_nic, int rail) {
  const Node& node = system_.node();
  const int rails = system_.network()->fabric().rails;
  if (node.index_of(usual_nic) % rails == rail) return usual_nic;
  for (const Vertex own : nics_of(part)) {
    if (node.index_of(own) % rails == rail) return own;
  }
  const std::vector<Vertex>& nics = node.all(PartKind::nic);
  const int on_rail = (count_of(nics) - rail + rails - 1) / rails;
  for (int tried = 0; tried < on_rail; ++tried) {
    const Vertex nic = nics[(node.index_of(usual_nic) / rails + tried) % on_rail * rails + rail];
    if (can_use(part, nic)) return nic;
  }
  return none;
}

VertexPair Router::choose_nics(const Flow& flow, Vertex source_nic, Vertex destination_nic) {
  const Network& network = *system_.network();
  const bool may_relay = network.relays() && system_.part(flow.from).kind == PartKind::device;
  if (network.rails_meet() && !may_relay) return {source_nic, destination_nic};
  const int rails = network.fabric().rails;
  // The receiver's rail comes first; only where the rails do not meet is any other worth a relay at both ends.
  for (int tried = 0; tried < (network.rails_meet() ? 1 : rails); ++tried) {
    const int rail = (system_.node().index_of(destination_nic) + tried) % rails;
    const VertexPair nics{nic_on_rail(flow.from, source_nic, rail), nic_on_rail(flow.to, destination_nic, rail)};
    if (nics.first != none && nics.second != none) return nics;
  }
  if (!network.rails_meet()) {
    refuse(flow.from, flow.to, "they share no working rail; set 'network.relay: true', or link them to the same rail");
  }
  // NICs have the same numbers in every node, so the sender's on the receiver's rail is `destination_nic` too.
  const Vertex other = system_.has_dead_links(flow.from.node) ? stand_in(flow.from, destination_nic) : none;
  return {other != none ? other : source_nic, destination_nic};
}

}  // namespace stepsim
