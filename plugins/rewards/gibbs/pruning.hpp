// Keeps one conformer, the lowest, out of those that are alike.
#pragma once

#include <algorithm>
#include <cstddef>

#include "fingerprint.hpp"

namespace envrack::conformer {

/// A list in memory that someone else owns. A row holds an energy, and then a fingerprint.
struct Conformers {
  double* rows = nullptr;
  std::size_t width = 0;
  std::size_t count = 0;

  double* row(std::size_t index) const { return rows + index * width; }
  double energy(std::size_t index) const { return *row(index); }
  void copy(std::size_t from, std::size_t to) const {
    if (from != to) std::copy_n(row(from), width, row(to));
  }
};

class Pruner {
 public:
  /// Conformers are alike when their deviation is below `threshold`.
  Pruner(const Topology& molecule, double threshold)
      : fingerprinter_(molecule), threshold_(threshold) {}

  std::size_t width() const { return 1 + fingerprinter_.size(); }

  /// Keeps the list in order of energy, with the newcomer after its equals, and returns its place.
  /// There must be room for another row.
  std::size_t insert(Conformers& list, double energy, const double* coordinates) const {
    std::size_t place = list.count++;
    for (; place > 0 && list.energy(place - 1) > energy; --place) list.copy(place - 1, place);
    *list.row(place) = energy;
    fingerprinter_.measure(coordinates, list.row(place) + 1);
    return place;
  }

  /// Drops the newcomer at `place` if it is like a lower one, and else the higher ones like it.
  void prune_around(Conformers& list, std::size_t place) const {
    const bool stays = !like_any(list, place, place);
    std::size_t kept = stays ? place + 1 : place;
    for (std::size_t higher = place + 1; higher < list.count; ++higher) {
      if (!stays || !alike(list, place, higher)) list.copy(higher, kept++);
    }
    list.count = kept;
  }

  /// From the lowest up, keeps each conformer that is like none of those kept. Calls
  /// `dropped(energy)` for the others.
  template <class Dropped>
  void prune_all(Conformers& list, const Dropped& dropped) const {
    std::size_t kept = 0;
    for (std::size_t next = 0; next < list.count; ++next) {
      if (like_any(list, next, kept)) {
        dropped(list.energy(next));
      } else {
        list.copy(next, kept++);
      }
    }
    list.count = kept;
  }

 private:
  bool alike(const Conformers& list, std::size_t a, std::size_t b) const {
    return fingerprinter_.deviation(list.row(a) + 1, list.row(b) + 1) < threshold_;
  }

  bool like_any(const Conformers& list, std::size_t one, std::size_t first_few) const {
    for (std::size_t other = 0; other < first_few; ++other) {
      if (alike(list, one, other)) return true;
    }
    return false;
  }

  Fingerprinter fingerprinter_;
  double threshold_;
};

}  // namespace envrack::conformer
