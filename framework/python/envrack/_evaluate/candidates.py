"""The policies that an evaluation was asked for, made ready to play."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._common.values import text
from .._composition import Composition, Shaping, shaped
from .._errors import InputError
from .._recipe import Manifest, Recipe, absolute
from .._saved import TrainedPolicy
from ..components import Component
from .players import Constant, Given, Player, Plugin, Random
from .playing import require_simulation, without_policy
from .training import StudyRecord, TrainingRecord, study_of, training_in

_CONSTANT = "constant:"
MOST_POLICIES = 100


@dataclass(frozen=True)
class Candidate:
    name: str
    player: Player
    #: With this policy, if it is a plugin, and else with none.
    composition: Composition
    flatten: bool = False
    training: TrainingRecord | None = None
    study: StudyRecord = field(default_factory=StudyRecord)

    @property
    def entry(self) -> Mapping[str, Any] | None:
        entry: Mapping[str, Any] | None = self.composition.description["manifest"].get("policy")
        return entry

    def edited(self, edits: Mapping[str, Any]) -> "Candidate":
        return replace(self, composition=self.composition.edited(edits))

    def runs(self) -> Iterator["Candidate"]:
        """Each policy of its study, if there are several."""
        for folder in self.study.folders if len(self.study.folders) > 1 else ():
            entry = {"policy": {"type": "trained", "path": str(folder)}}
            composition = self.composition.edited({"policy.path": folder} if self.entry else entry)
            yield Candidate(folder.name, Plugin(), composition, training=training_in(folder))


def candidates_in(
    manifest: Manifest, policies: Any, flatten: bool | None, options: Shaping
) -> tuple[Composition, list[Candidate]]:
    """The manifest with no policy, and each policy ready to play."""
    options, edits = options.copy(), {}
    if isinstance(values := options.get("set"), Mapping):
        edits = {path: value for path, value in values.items() if str(path).startswith("policy.")}
        options["set"] = {path: value for path, value in values.items() if path not in edits}
    recipe = shaped(manifest, **options)
    base = Composition(recipe.edited(without_policy(recipe).items(), swap=False))
    base.warn_of_unread(options.get("data") or ())
    require_simulation(base)
    return base, _candidates(policies, recipe, base, edits, flatten)


def _candidates(
    policies: Any, recipe: Recipe, base: Composition, edits: Mapping[str, Any], flatten: bool | None
) -> list[Candidate]:
    """`base` is `recipe` with no policy. `edits` are to the parameters of each policy's entry."""

    def with_entry(entry: Mapping[str, Any]) -> Candidate:
        edited = recipe.edited([*entry.items(), *edits.items()], swap=False)
        return _plugin(Composition(edited, base))

    found: list[Candidate] = []
    own = json.loads(recipe.manifest.text()).get("policy")
    own_type = own.get("type") if isinstance(own, dict) else own
    if policies is None and own is not None:
        found.append(with_entry({}))
    for name, policy in _named(policies):
        entry = _entry_of(policy)
        if entry is None:
            one = _outside(policy, base, flatten)
        elif isinstance(policy, str) and policy == own_type and entry == {"type": policy}:
            one = with_entry({})
        else:
            one = with_entry({"policy": entry})
        found.append(replace(one, name=unused(name or one.name, [other.name for other in found])))
    if edits and not any(one.entry for one in found):
        raise InputError(f"{next(iter(edits))}: no policy here has parameters; leave this out")
    return found


def unused(name: str, taken: Iterable[str]) -> str:
    known = set(taken)
    names = (name, *(f"{name} ({count})" for count in range(2, len(known) + 3)))
    return next(candidate for candidate in names if candidate not in known)


def _named(policies: Any) -> list[tuple[str | None, Any]]:
    named: list[tuple[str | None, Any]] = [] if policies is None else [(None, policies)]
    if isinstance(policies, Mapping) and "type" not in policies:
        named = [(text(name, "policies"), policy) for name, policy in policies.items()]
    elif isinstance(policies, list | tuple):
        named = [(None, policy) for policy in policies]
    if len(named) > MOST_POLICIES:
        raise InputError(f"policies: give at most {MOST_POLICIES}, and count the rest in `trials`")
    return named


def _outside(policy: Any, base: Composition, flatten: bool | None) -> Candidate:
    """One that is no component."""
    if isinstance(policy, str):
        player = Random() if policy == "random" else Constant(policy.removeprefix(_CONSTANT))
        return Candidate(policy, player, base)
    given = Given(policy)
    if isinstance(policy, TrainedPolicy):
        training = TrainingRecord(policy.training, policy.fingerprints)
        study = study_of(policy.folder, training)
        return Candidate(policy.folder.name, given, base, training=training, study=study)
    name = getattr(policy, "__name__", type(policy).__name__).strip("<>")
    return Candidate(name, given, base, given.wants_flat(flatten))


def _entry_of(policy: Any) -> Any:
    """What stands for it in a manifest, if anything can."""
    if isinstance(policy, str) and policy != "random" and not policy.startswith(_CONSTANT):
        policy = _entry_for(policy)
    if isinstance(policy, os.PathLike):
        return {"type": "trained", "path": str(absolute(policy, "policy"))}
    return policy if isinstance(policy, Mapping | Component) else None


def _entry_for(words: str) -> Any:
    """As `envrack run` reads it. A plugin's own folder often has the name of its type."""
    if words.startswith("{"):
        try:
            return json.loads(words)
        except (ValueError, RecursionError) as error:
            raise InputError(f"policy: this entry is not JSON ({error})") from None
    if words and any(os.path.exists(Path(words, name)) for name in ("policy.json", "study.json")):
        return Path(words)
    is_formula = bool(set(words) & set("<>=?[(*+"))  # No type's name has these.
    if words and words != "constant" and not is_formula and not set(words) & set("/\\: \"'"):
        return {"type": words}
    entry = json.dumps({"type": "formula", "expression": words if is_formula else "..."})
    raise InputError(
        f"policy: unknown policy {words!r}; give random, constant:ACTION, a type from "
        "`envrack list`, an entry in JSON, or a folder that `envrack train` wrote. A formula goes "
        f"in an entry: --policy '{entry}'"
    )


def _plugin(composition: Composition) -> Candidate:
    entry = composition.description["manifest"]["policy"]
    if entry["type"] != "trained":
        name = entry["type"].split(".")[1] if entry["type"].startswith("python.") else entry["type"]
        return Candidate(name, Plugin(), composition)
    # The path may start from a base manifest's folder, and only the plugin knows where it led.
    [record] = composition.fingerprints()["files"]["policy"]
    usual = Path(os.path.abspath(composition.recipe.manifest.parts()[1] / entry["path"]))
    above = Path(os.path.abspath(record)).parents
    folder = usual if usual in above else next((a for a in above if a.name == usual.name), above[0])
    training = training_in(folder)
    return Candidate(
        folder.name, Plugin(), composition, False, training, study_of(folder, training)
    )
