#include "molecule_spec.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <envrack/kit/decode.hpp>
#include <envrack/random.hpp>
#include <memory>
#include <string_view>
#include <system_error>

namespace envrack::conformer {
namespace {

using envrack::kit::concat;

constexpr std::string_view blanks = " \t\r\n";
constexpr std::size_t largest_file = std::size_t{256} << 20U;

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

/// Printable ASCII, since a MOL file declares no encoding.
std::string printable(std::string text) {
  for (char& letter : text) {
    if (letter < ' ' || letter > '~') letter = '?';
  }
  return text;
}

std::string read_file(const Value& path) {
  const auto refuse = [&](const std::string& why) {
    path.refuse(concat("cannot read the molecule file '", path.path(), "': ", why));
  };
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.path().c_str(), "rb"));
  if (!file) refuse(std::generic_category().message(errno));
  std::string text;
  std::array<char, 65536> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), size);
    if (text.size() > largest_file) refuse("it is larger than 256 MiB; split it");
  }
  if (std::ferror(file.get()) != 0) refuse(std::generic_category().message(errno));
  // A name has a '?' for each byte that is not ASCII, so other files keep the bytes they have.
  if (text.find('\0') != text.npos || text.starts_with("\xEF\xBB\xBF"))
    text = kit::decode_text(text);
  if (text.find('\0') != text.npos) refuse("it is not plain text; unpack it");
  return text;
}

struct SdfRecord {
  std::string text;
  std::size_t line = 1;
  std::size_t molecules = 0;
};

/// The records of an SDF file, with plain line ends. A MOL file is one record.
std::vector<SdfRecord> split_records(std::string_view text) {
  std::vector<SdfRecord> records(1);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
    if (line.starts_with("$$$$")) {
      records.push_back({"", number + 1});
    } else {
      records.back().text.append(line).push_back('\n');
      if (line.starts_with("M  END")) ++records.back().molecules;
    }
  }
  std::erase_if(records, [](const SdfRecord& record) { return trimmed(record.text).empty(); });
  return records;
}

std::vector<MoleculeSpec> from_file(const Value& path, MoleculeSpec spec) {
  const std::vector<SdfRecord> records = split_records(read_file(path));
  if (records.empty()) path.refuse(concat("the file '", path.text(), "' holds no molecule"));
  const std::string given_name = spec.name;
  std::vector<MoleculeSpec> specs;
  spec.format = MoleculeSpec::Format::mol_block;
  for (const SdfRecord& record : records) {
    const bool several = records.size() > 1;
    const std::string suffix = several ? concat("#", specs.size()) : "";
    spec.text = record.text;
    spec.origin = several ? concat(path.text(), ", from line ", record.line) : path.text();
    spec.name = printable(trimmed(record.text.substr(0, record.text.find('\n'))).substr(0, 80));
    if (!given_name.empty()) spec.name = given_name + suffix;
    if (spec.name.empty()) spec.name = path.text() + suffix;
    if (record.molecules > 1) spec.refuse("runs into the next; put a line of $$$$ between them");
    specs.push_back(spec);
  }
  return specs;
}

using Tree = std::vector<std::vector<std::size_t>>;  // The children of each carbon.

std::string smiles_of(const Tree& tree, std::size_t carbon) {
  std::string smiles = "C";
  for (const std::size_t child : tree[carbon]) {
    const std::string branch = smiles_of(tree, child);
    smiles += child == tree[carbon].back() ? branch : concat("(", branch, ")");
  }
  return smiles;
}

/// Grows butane at random carbons: always at an end, half the time in a chain, never at a branch.
std::string branched_alkane(std::size_t carbons, std::uint64_t seed) {
  Tree tree{{1}, {2}, {3}, {}};
  Random random(seed);
  while (tree.size() < carbons) {
    const std::size_t carbon = random.below(tree.size());
    const std::size_t degree = tree[carbon].size() + (carbon == 0 ? 0 : 1);
    if (degree == 1 || (degree == 2 && random.below(2) == 0)) {
      tree[carbon].push_back(tree.size());
      tree.emplace_back();
    }
  }
  return smiles_of(tree, 0);
}

std::vector<MoleculeSpec> read_entry(const Value& entry, const std::string& parameter) {
  std::vector<std::string> sources;
  for (const char* key : {"smiles", "path", "alkane", "branched_alkane"}) {
    if (entry[key].exists()) sources.emplace_back(key);
  }
  if (sources.size() != 1)
    entry.refuse("give exactly one of smiles, path, alkane, branched_alkane");
  const std::string& kind = sources.front();
  const Value source = entry[kind];

  MoleculeSpec spec;
  spec.parameter = concat(parameter, ".", kind);
  if (entry["seed"].exists()) spec.seed = entry["seed"].integer();
  if (entry["name"].exists()) spec.name = entry["name"].text();
  if (kind == "path") return from_file(source, spec);

  if (kind == "smiles") spec.text = trimmed(source.text());
  if (kind == "alkane") spec.text.assign(source.integer(), 'C');
  if (kind == "branched_alkane") spec.text = branched_alkane(source.integer(), spec.seed);
  spec.origin = spec.text;
  if (spec.name.empty()) spec.name = spec.text;
  // RDKit would stop at such a character, and read what stands before it as the whole molecule.
  if (printable(spec.text) != spec.text || spec.text.find(' ') != std::string::npos) {
    spec.refuse("is not valid SMILES: it holds a space, or a character that is not ASCII");
  }
  return {spec};
}

}  // namespace

std::string MoleculeSpec::title() const {
  return concat("molecule '", name, "'", origin == name ? "" : concat(" (", origin, ")"));
}

void MoleculeSpec::refuse(const std::string& why) const {
  throw Refusal(parameter, concat(title(), " ", why));
}

std::vector<MoleculeSpec> read_specs(const Setup& setup) {
  const Value one = setup.parameter("molecule");
  const Value list = setup.parameter("molecules");
  if (one.exists() == list.exists()) {
    one.refuse(R"(give either "molecule", such as {"smiles": "CCCC"}, or a list "molecules")");
  }
  if (one.exists()) return read_entry(one, "molecule");
  std::vector<MoleculeSpec> specs;
  std::size_t position = 0;
  for (const Value& entry : list.items()) {
    for (MoleculeSpec& spec : read_entry(entry, concat("molecules.", position))) {
      specs.push_back(std::move(spec));
    }
    ++position;
  }
  return specs;
}

}  // namespace envrack::conformer
