// A component with ext/strided.h writes into the rows itself. Any other writes its dense column,
// which is copied while it is still in the cache.
#include "runtime/step/flat_observation.hpp"

#include <algorithm>

#include <envrack/kit/gather.hpp>

#include "runtime/columns/values.hpp"
#include "runtime/step/pipeline.hpp"

namespace envrack::host {
namespace {

void copy_part(const SignalInfo& part, const void* column, Range lanes, float* to,
               std::size_t width, std::uint32_t vectors) {
  const auto* from = static_cast<const std::byte*>(column);
  if (part.type != ENVRACK_F32) {
    for (std::size_t lane = lanes.begin; lane < lanes.end; ++lane) {
      append_floats(to + lane * width, part.type, from + lane * part.bytes, part.count);
    }
    return;
  }
  kit::run_at_width(vectors, [=, bytes = part.bytes](auto vector_bytes) {
    for (std::size_t lane = lanes.begin; lane < lanes.end; ++lane) {
      kit::copy_row<vector_bytes>(to + lane * width, from + lane * bytes, bytes);
    }
  });
}

/// Whether this instance's observation goes into the rows, and nowhere else.
bool writes_rows(const LaneStore& store, InstanceId id) {
  const Plan::Duties& duties = store.composition().plan.duties[id];
  return duties.strided != nullptr &&
         store.current.columns[duties.derived[0]] == store.column(duties.derived[0]);
}

void write_part(const LaneStore& store, Worker& worker, SignalId id, Range lanes, float* to,
                std::size_t width) {
  const SignalInfo& part = store.composition().signals[id];
  if (!part.has(ENVRACK_SIGNAL_DERIVED) || !writes_rows(store, part.owner)) {
    return copy_part(part, store.current.columns[id], lanes, to, width, worker.vectors());
  }
  std::ranges::replace(worker.row_addresses[part.owner], store.current.columns[id], to);
  const envrack_ext_strided* strided = store.composition().plan.duties[part.owner].strided;
  worker.call(
      store, part.owner, worker.row_addresses, lanes,
      [&](const void* model, const envrack_lanes* range) {
        return strided->observe(model, range, width);
      },
      Stage::observe);
}

}  // namespace

void observe_flat(LaneStore& store, Worker& worker, Range tile, float* flat) {
  const Composition& composition = store.composition();
  const std::size_t width = composition.observation_width();
  for (const InstanceId id : store.current.observers) {
    if (!writes_rows(store, id)) Pipeline(store, worker).observe_into(id, &store.current, tile);
  }
  worker.row_addresses = store.current.addresses;
  for (const SignalId id : composition.observations) {
    write_part(store, worker, id, tile, flat, width);
    flat += composition.signals[id].count;
  }
}

}  // namespace envrack::host
