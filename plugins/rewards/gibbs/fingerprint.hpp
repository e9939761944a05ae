// Torsion fingerprint deviation (Schulz-Gasch et al., J. Chem. Inf. Model. 52, 1499, 2012), with
// equal weights: 0 for conformers that are the same, up to about 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <envrack/conformer/topology.hpp>
#include <vector>

namespace envrack::conformer {

/// A fingerprint holds every dihedral of each chain torsion, and then one value for each ring.
class Fingerprinter {
 public:
  explicit Fingerprinter(const Topology& molecule)
      : chains_(molecule.chains), rings_(molecule.rings), size_(rings_.size()) {
    for (const Torsion& chain : chains_) size_ += chain.size();
    for (const Torsion& ring : rings_) {
      const double short_by = std::max(14 - static_cast<double>(ring.size()), 0.0);
      ring_ranges_.push_back(180 * std::exp(-0.025 * short_by * short_by));
    }
  }

  std::size_t size() const { return size_; }

  void measure(const double* coordinates, double* fingerprint) const {
    for (const Torsion& chain : chains_) {
      for (const Quadruple& atoms : chain) {
        *fingerprint++ = degrees_per_radian * dihedral(coordinates, atoms);
      }
    }
    for (const Torsion& ring : rings_) {
      double sum = 0;
      for (const Quadruple& atoms : ring) sum += std::abs(dihedral(coordinates, atoms));
      *fingerprint++ = degrees_per_radian * sum / static_cast<double>(ring.size());
    }
  }

  double deviation(const double* first, const double* second) const {
    double sum = 0;
    for (const Torsion& chain : chains_) {
      double nearest = 180;
      for (std::size_t i = 0; i < chain.size(); ++i) {
        for (std::size_t j = 0; j < chain.size(); ++j) {
          const double apart = std::abs(first[i] - second[j]);
          nearest = std::min({nearest, apart, 360 - apart});
        }
      }
      sum += nearest / 180;
      first += chain.size();
      second += chain.size();
    }
    for (const double range : ring_ranges_) sum += std::abs(*first++ - *second++) / range;
    const std::size_t count = chains_.size() + rings_.size();
    return count == 0 ? 0 : sum / static_cast<double>(count);
  }

 private:
  std::vector<Torsion> chains_;
  std::vector<Torsion> rings_;
  std::vector<double> ring_ranges_;  // The most by which a ring of each size can differ.
  std::size_t size_;
};

}  // namespace envrack::conformer
