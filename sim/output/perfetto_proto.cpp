// Perfetto's own format, after protos/perfetto/trace: trace_packet.proto, track_descriptor.proto and track_event.proto.

#include <cmath>
#include <cstdint>
#include <set>

#include <protozero/pbf_writer.hpp>

#include "sim/output/perfetto.hpp"

namespace stepsim {
namespace {

namespace field {
constexpr int packet = 1;                                                              // Of Trace.
constexpr int timestamp = 8, sequence = 10, track_event = 11, track_descriptor = 60;   // Of TracePacket.
constexpr int uuid = 1, track_name = 2, parent_uuid = 5;                               // Of TrackDescriptor.
constexpr int annotations = 4, type = 9, track_uuid = 11, categories = 22, name = 23;  // Of TrackEvent.
constexpr int int_value = 4, annotation_name = 10;                                     // Of DebugAnnotation.
}  // namespace field
constexpr int slice_begin = 1;
constexpr int slice_end = 2;

template <class Fill>
void write_packet(std::ostream& out, Fill fill) {
  std::string bytes;
  {
    protozero::pbf_writer trace(bytes);
    protozero::pbf_writer packet(trace, field::packet);
    packet.add_uint32(field::sequence, 1);
    fill(packet);
  }
  out << bytes;
}

void describe_track(std::ostream& out, std::uint64_t track, std::uint64_t parent, const std::string& name) {
  write_packet(out, [&](protozero::pbf_writer& packet) {
    protozero::pbf_writer descriptor(packet, field::track_descriptor);
    descriptor.add_uint64(field::uuid, track);
    descriptor.add_string(field::track_name, name);
    if (parent != 0) descriptor.add_uint64(field::parent_uuid, parent);
  });
}

}  // namespace

void write_perfetto_proto(const Table& timeline, std::ostream& out) {
  std::set<std::uint64_t> tracks;
  for (std::size_t row = 0; row < timeline.rows() && out; ++row) {
    const auto integer = [&](std::string_view column) { return timeline.column(column).integers.at(row); };
    const auto text = [&](std::string_view column) { return timeline.column(column).text(row); };
    const std::uint64_t rank = static_cast<std::uint64_t>(integer("rank") + 1) << 32U;
    const std::uint64_t stream = rank + integer("stream") + 1;
    if (tracks.insert(rank).second) describe_track(out, rank, 0, "rank " + std::to_string(integer("rank")));
    if (tracks.insert(stream).second) describe_track(out, stream, rank, text("stream"));
    for (const int type : {slice_begin, slice_end}) {
      write_packet(out, [&](protozero::pbf_writer& packet) {
        const double seconds = timeline.column(type == slice_begin ? "start_s" : "end_s").reals.at(row);
        packet.add_uint64(field::timestamp, std::llround(seconds * 1e9));
        protozero::pbf_writer event(packet, field::track_event);
        event.add_enum(field::type, type);
        event.add_uint64(field::track_uuid, stream);
        if (type == slice_end) return;
        event.add_string(field::name, text("name"));
        event.add_string(field::categories, text("term"));
        protozero::pbf_writer step(event, field::annotations);
        step.add_string(field::annotation_name, "step");
        step.add_int64(field::int_value, integer("step"));
      });
    }
  }
}

}  // namespace stepsim
