// The parameters of the env `conformer`.
#pragma once

namespace envrack::conformer {

inline constexpr const char* env_schema = R"({
  "type": "object",
  "definitions": {"molecule": {"type": "object", "properties": {
    "smiles": {"type": "string", "maxLength": 5000, "description": "The molecule as SMILES."},
    "path": {"type": "string",
      "description": "A MOL or SDF file. Each record is a molecule, and keeps its coordinates."},
    "alkane": {"type": "integer", "minimum": 4, "maximum": 300,
      "description": "A straight alkane with this many carbons."},
    "branched_alkane": {"type": "integer", "minimum": 4, "maximum": 300,
      "description": "A randomly branched alkane with this many carbons."},
    "seed": {"type": "integer", "minimum": 0, "default": 0,
      "description": "Seeds the branching, the embedding and the survey."},
    "name": {"type": "string", "minLength": 1,
      "description": "Its name in messages, SDF titles and values by molecule. Default: the SMILES or the record's title."}
  }}},
  "properties": {
    "molecule": {"$ref": "#/definitions/molecule", "x-meaning": "doubtful",
      "description": "An object with one of smiles, path, alkane and branched_alkane."},
    "molecules": {"type": "array", "minItems": 1, "x-meaning": "doubtful",
      "description": "In place of molecule: a curriculum, from easy to hard.",
      "items": {"type": "object", "$ref": "#/definitions/molecule"}},
    "level": {"type": "integer", "minimum": 1, "default": 1, "x-harmless": true,
      "description": "How many molecules of the list are in play, until the caller writes the setting level."},
    "pick": {"enum": ["curriculum", "uniform"], "default": "curriculum", "x-harmless": true,
      "description": "curriculum gives half of the episodes to the last molecule in play; uniform treats all alike."},
    "steps": {"type": "integer", "minimum": 1, "maximum": 1000000, "default": 200,
      "description": "The episode is truncated after this many conformers."},
    "from": {"enum": ["previous", "initial"], "default": "previous", "x-harmless": true,
      "description": "The geometry whose torsions a step turns."},
    "minimize": {"type": "integer", "minimum": 0, "maximum": 1000000, "default": 500,
      "x-harmless": true,
      "description": "The most iterations of MMFF94 minimisation in a step; 0 for none."},
    "survey": {"type": "integer", "minimum": 0, "maximum": 100000, "default": 0, "x-harmless": true,
      "description": "Conformers of each molecule to sample at the start, from which rewards estimate E0 and Z0."},
    "keep_conformers": {"type": "boolean", "default": true, "x-meaning": "none",
      "description": "Keep the episode's conformers, for the view sdf."}
  }
})";

}  // namespace envrack::conformer
