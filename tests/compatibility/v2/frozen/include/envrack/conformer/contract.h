/* The conformer contract: the names by which an env, an action, features and rewards work together
 * on a molecule. The host knows none of them, and only the env needs a chemistry library.
 *
 * Lengths are in angstroms, angles in degrees and energies in kcal/mol. Molecules, and the atoms of
 * each, are counted from 0. [A] is the most atoms, hydrogens included, and [T] the most chain
 * torsions that any molecule of the list has. A smaller molecule is padded with zeros.
 *
 * The env publishes
 *   constant  conformer.molecules  The molecules' names.
 *   constant  conformer.steps      The most steps that an episode can have.
 *   signal    molecule     I64         Which one this episode plays.
 *   signal    coordinates  F64 [A, 3]  Its atoms, after this step.
 *   signal    energy       F64         Their energy.
 * and these tables. Each has an I64 column `molecule`, by which it is sorted.
 *   conformer_atoms      element  I32       The atomic number, with the symbols as categories.
 *   conformer_bonds      atoms    I64 [2]
 *                        kind     FLAG [6]  Single, double, triple, aromatic, conjugated, in
 *                                           a ring.
 *   conformer_dihedrals  torsion  I64       Counts chain torsions first, and then rings.
 *                        ring     FLAG
 *                        atoms    I64 [4]   A chain torsion has several rows where its ends are
 *                                           symmetric, and the first is the one that actions set.
 *                                           A ring has a row for each of its bonds.
 *   conformer_survey     energy       F64          Optional: minimised conformers, sampled
 *                        coordinates  F64 [A x 3]  beforehand. Each molecule has at least one.
 *
 * The action publishes, and rewrites on every step
 *   signal    torsion_targets  F64 [T]  The angle to give each chain torsion. Padding is ignored.
 */
#ifndef ENVRACK_CONFORMER_CONTRACT_H
#define ENVRACK_CONFORMER_CONTRACT_H

#define ENVRACK_CONFORMER_MOLECULES "conformer.molecules"
#define ENVRACK_CONFORMER_STEPS "conformer.steps"
#define ENVRACK_CONFORMER_ATOMS "conformer_atoms"
#define ENVRACK_CONFORMER_BONDS "conformer_bonds"
#define ENVRACK_CONFORMER_DIHEDRALS "conformer_dihedrals"
#define ENVRACK_CONFORMER_SURVEY "conformer_survey"
#define ENVRACK_CONFORMER_TARGETS "torsion_targets"

#endif
