// The feature `molecular_graph`: a molecule's heavy atoms, bonds and torsions, for graph networks.
#include <envrack/conformer/molecules.hpp>
#include <envrack/envrack.hpp>

#include "principal_axes.hpp"

namespace envrack::conformer {
namespace {

constexpr std::int32_t hydrogen = 1;

/// One molecule's graph, without padding. Nodes are numbered in the order of their atoms.
struct Graph {
  std::vector<std::size_t> atoms;
  std::vector<float> nodes;  // Positions are left at zero.
  std::vector<std::int64_t> edges;
  std::vector<float> edge_features;
  std::vector<std::int64_t> torsions;
};

Graph graph_of(const Topology& molecule, const std::vector<std::int32_t>& flagged,
               std::size_t node_width) {
  Graph graph;
  std::vector<std::int64_t> node_of(molecule.elements.size(), -1);
  for (std::size_t atom = 0; atom < molecule.elements.size(); ++atom) {
    if (molecule.elements[atom] == hydrogen) continue;
    node_of[atom] = static_cast<std::int64_t>(graph.atoms.size());
    graph.atoms.push_back(atom);
    for (const std::int32_t element : flagged) {
      graph.nodes.push_back(element == molecule.elements[atom] ? 1 : 0);
    }
    graph.nodes.resize(graph.atoms.size() * node_width);
  }
  for (const Bond& bond : molecule.bonds) {
    const std::int64_t first = node_of[bond.atoms[0]];
    const std::int64_t second = node_of[bond.atoms[1]];
    if (first < 0 || second < 0) continue;
    for (const std::int64_t node : {first, second, second, first}) graph.edges.push_back(node);
    for (int direction = 0; direction < 2; ++direction) {
      for (const Flag flag : bond.kind) graph.edge_features.push_back(flag);
    }
  }
  for (const Torsion& chain : molecule.chains) {
    for (const std::size_t atom : chain.front()) graph.torsions.push_back(node_of[atom]);
  }
  return graph;
}

/// An output of `size` values a lane, of which a smaller molecule fills only the first.
template <class T>
struct Padded {
  Output<T> output;
  std::size_t size = 0;

  Padded() = default;
  Padded(Setup& setup, const Signal& signal) : output(setup.observation<T>(signal)), size(1) {
    for (const std::size_t extent : signal.shape) size *= extent;
  }

  T* write(const Lanes& lanes, std::size_t lane, const std::vector<T>& values) const {
    T* const out = lanes[output] + lane * size;
    std::fill(std::copy(values.begin(), values.end(), out), out + size, T{});
    return out;
  }

  void write_ones(const Lanes& lanes, std::size_t lane, std::size_t count) const {
    T* const out = lanes[output] + lane * size;
    std::fill(std::fill_n(out, count, T{1}), out + size, T{});
  }
};

class MolecularGraph {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "molecular_graph",
      .summary = "A molecule's heavy atoms, bonds and torsions, padded and with masks.",
      .schema = R"({"type": "object", "properties": {
    "elements": {"type": "array", "items": {"type": "string"}, "uniqueItems": true,
      "default": ["C", "O"],
      "description": "Each node has a flag for each of these chemical symbols."},
    "positions": {"type": "boolean", "default": true,
      "description": "Each node also has x, y and z, along the molecule's principal axes."}}})"};

  explicit MolecularGraph(Setup& setup)
      : molecules_(setup),
        positions_(setup.parameter("positions").boolean()),
        coordinates_(setup.input<double>("coordinates", 3 * molecules_.most_atoms())) {
    const Value elements = setup.parameter("elements");
    std::vector<std::string> columns = elements.texts();
    if (positions_) columns.insert(columns.end(), {"x", "y", "z"});
    if (columns.empty())
      elements.refuse("nodes would be empty; name an element, or keep positions");
    node_width_ = columns.size();

    const std::vector<std::int32_t> flagged = atomic_numbers(setup, elements);
    for (const Topology& molecule : molecules_.all()) {
      graphs_.push_back(graph_of(molecule, flagged, node_width_));
    }
    declare_outputs(setup, columns);
  }

  void observe(const Lanes& lanes) const {
    for (const std::size_t lane : lanes) {
      const Graph& graph = graphs_[molecules_.playing(lanes, lane)];
      float* const nodes = nodes_.write(lanes, lane, graph.nodes);
      if (positions_) place(graph, lanes[coordinates_] + lane * 3 * molecules_.most_atoms(), nodes);
      edges_.write(lanes, lane, graph.edges);
      edge_features_.write(lanes, lane, graph.edge_features);
      torsions_.write(lanes, lane, graph.torsions);
      node_mask_.write_ones(lanes, lane, graph.atoms.size());
      edge_mask_.write_ones(lanes, lane, graph.edges.size() / 2);
      torsion_mask_.write_ones(lanes, lane, graph.torsions.size() / 4);
    }
  }

 private:
  static std::vector<std::int32_t> atomic_numbers(const Setup& setup, const Value& elements) {
    const std::vector<std::string> symbols =
        envrack::kit::names_of(setup.table(ENVRACK_CONFORMER_ATOMS).column("element").categories);
    std::vector<std::int32_t> numbers;
    for (const Value& element : elements.items()) {
      const auto number =
          std::find(symbols.begin(), symbols.end(), element.text()) - symbols.begin();
      if (number <= hydrogen || number == std::ssize(symbols)) {
        element.refuse("'" + element.text() + "' is not the symbol of a heavy atom, such as Cl");
      }
      numbers.push_back(static_cast<std::int32_t>(number));
    }
    return numbers;
  }

  void declare_outputs(Setup& setup, const std::vector<std::string>& columns) {
    std::size_t nodes = 0;
    std::size_t edges = 0;
    for (const Graph& graph : graphs_) {
      nodes = std::max(nodes, graph.atoms.size());
      edges = std::max(edges, graph.edges.size() / 2);
    }
    const std::size_t torsions = molecules_.most_torsions();
    const auto indexes = [&](const char* name, const char* text, std::size_t rows,
                             std::size_t width) {
      return Padded<std::int64_t>(setup, {.name = name,
                                          .description = text,
                                          .shape = {rows, width},
                                          .low = 0,
                                          .high = static_cast<double>(nodes - 1)});
    };
    const auto mask = [&](const char* name, std::size_t rows) {
      return Padded<Flag>(setup, {.name = name, .description = "0 for padding", .shape = {rows}});
    };
    nodes_ = {setup,
              {.name = "nodes",
               .description = "A row for each heavy atom",
               .shape = {nodes, node_width_},
               .labels = {{}, columns}}};
    node_mask_ = mask("node_mask", nodes);
    edges_ = indexes("edges", "From and to; each bond gives two rows, one each way", edges, 2);
    edge_features_ = {setup,
                      {.name = "edge_features",
                       .description = "The kind of each edge's bond",
                       .shape = {edges, bond_kinds.size()},
                       .low = 0,
                       .high = 1,
                       .labels = {{}, {bond_kinds.begin(), bond_kinds.end()}}}};
    edge_mask_ = mask("edge_mask", edges);
    torsions_ = indexes("torsions", "The four nodes of each torsion, in action order", torsions, 4);
    torsion_mask_ = mask("torsion_mask", torsions);
  }

  void place(const Graph& graph, const double* coordinates, float* row) const {
    const PrincipalAxes frame(coordinates, graph.atoms);
    for (const std::size_t atom : graph.atoms) {
      const Vector at = frame.locate(point(coordinates, atom));
      row += node_width_;
      row[-3] = static_cast<float>(at.x);
      row[-2] = static_cast<float>(at.y);
      row[-1] = static_cast<float>(at.z);
    }
  }

  Molecules molecules_;
  bool positions_;
  Input<double> coordinates_;
  std::size_t node_width_ = 0;
  std::vector<Graph> graphs_;
  Padded<float> nodes_;
  Padded<Flag> node_mask_;
  Padded<std::int64_t> edges_;
  Padded<float> edge_features_;
  Padded<Flag> edge_mask_;
  Padded<std::int64_t> torsions_;
  Padded<Flag> torsion_mask_;
};

}  // namespace
}  // namespace envrack::conformer

ENVRACK_PLUGIN(envrack::conformer::MolecularGraph)
