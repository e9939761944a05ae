// A gate that changes nothing, and shows at which width each lane's last pass was played.
#include <envrack/envrack.hpp>
#include <envrack/kit/pack.hpp>

namespace {

using namespace envrack;

class WidthProbe {
 public:
  static constexpr About about{.kind = Kind::exchange, .name = "width_probe"};

  explicit WidthProbe(Setup& setup)
      : vectors_(setup.declare<std::int64_t>({"probe_vectors", "As the host gave it"})),
        gate_pack_(setup.declare<std::int64_t>({"probe_gate_pack", "Lanes in a gate's pack"})) {
    setup.declare<std::int64_t>({"probe_engine_pack", "Lanes in the engine's pack"});
    setup.declare<std::int64_t>({"probe_engine_scope", "The engine's scope"});
    setup.publish_constant("detail.engine_probe", std::string("probe_engine"));
  }

  void act(const Lanes& lanes) const {
    kit::split_into_packs(lanes, [&]<class Pack>(Pack, std::size_t first, std::size_t end) {
      for (std::size_t lane = first; lane < end; ++lane) {
        lanes[vectors_][lane] = lanes.raw().vectors;
        lanes[gate_pack_][lane] = Pack::width;
      }
    });
  }

 private:
  Output<std::int64_t> vectors_, gate_pack_;
};

}  // namespace

ENVRACK_PLUGIN(WidthProbe)
