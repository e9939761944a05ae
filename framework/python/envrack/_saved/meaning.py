"""Whether observations and actions mean what they did in training.

It follows each of them upstream, through the components, signals and tables that it comes from.
docs/reference/trained-policies.md has the rules.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _native
from .._common.values import Keys, texts_in
from .._errors import InputError
from .network import Interface
from .outline import Outline, Part, schema_of
from .renaming import Renaming

# What a change of a parameter does to the meaning. A schema says so in "x-meaning".
DECIDES, DOUBTFUL, SHOWN, NONE = "decides", "doubtful", "shown", "none"
_BY_ORDER = "names"  # In `accept`.
_EPISODE_KEYS = (("episode",), ("seed",), ("steps",))
#: Training and evaluation set these themselves.
_RANGE_KEYS = (("episode", "from"), ("episode", "to"), ("episode", "start"))
_SUMS_OF_REWARDS = ("reward", "episode_return")
_LONGEST, _MOST_LISTED = 160, 12


@dataclass(frozen=True)
class Difference:
    #: A key path in the manifest.
    place: str
    words: str
    weight: str = DECIDES
    #: The network could not even be run, so it cannot be accepted.
    of_form: bool = False

    def __str__(self) -> str:
        return f"{self.place}: {self.words}"


def check(
    trained: Part, present: Part, interface: Interface, folder: Path, accept: Sequence[str] = ()
) -> list[str]:
    """Gives notices of what is doubtful, or raises an InputError that lists the differences."""
    refusals, notices = [], []
    was, now = Outline(trained), Outline(present)
    renaming = Renaming(was, now, by_order=_BY_ORDER in accept)
    for one in dict.fromkeys(_Comparison(was, now, renaming).run(interface)):
        accepted = any(f"{one.place}.".startswith(f"{place}.") for place in accept)
        if one.of_form or (one.weight == DECIDES and not accepted):
            refusals.append(f"\n  {one}")
        else:
            notices.append(str(one))
    if not refusals:
        return notices
    if len(refusals) > _MOST_LISTED:
        refusals[_MOST_LISTED:] = [f"\n  and {len(refusals) - _MOST_LISTED} more"]
    advice = "Set these as they were, as in its manifest.json, or train again"
    if Renaming(was, now, by_order=True).names != renaming.names:
        advice += (
            f'. If only the names of the series are new, give the policy "accept": ["{_BY_ORDER}"]'
        )
    raise InputError(
        f"the policy in {folder} was trained on observations or actions that mean something else:"
        f"{''.join(refusals)}\n{advice}"
    )


def _show(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."


def _changed(what: str, was: Any, now: Any) -> str:
    if isinstance(was, list) and isinstance(now, list) and len(_show(was)) > _LONGEST:
        for at, (one, other) in enumerate(zip(was, now, strict=False)):
            if one != other:
                return _changed(f"item {at} of {what or 'it'}", one, other)
    return f"{what or 'it'} was {_show(was)} in training, and is {_show(now)} now"


class _Comparison:
    def __init__(self, was: Outline, now: Outline, renaming: Renaming) -> None:
        self.was, self.now, self.renaming = was, now, renaming
        self.compared: set[tuple[str, str]] = set()
        self.rebuilt: list[str] = []

    def run(self, interface: Interface) -> Iterator[Difference]:
        for flag, what, names in (
            ("action", "action", interface.actions),
            ("observed", "observation", interface.observations),
        ):
            yield from self._space(what, names, self.now.flagged(flag))
        for action in interface.masked:
            if (
                self.was.mask_of(action)
                and action in self.now.signals
                and not self.now.mask_of(action)
            ):
                words = f"'{action}' had a mask in training, and has none now"
                yield Difference(self.now.signals[action]["writer"], words, of_form=True)
        yield from self._component(self.was.env, self.now.env)
        yield from self._constants()
        before, after = self.was.of_kind("exchange"), self.now.of_kind("exchange")
        for key, now in after.items():
            if (
                key in before
                and before[key]["type"] == now["type"]
                and self._is_new(before[key], now)
            ):
                yield from self._parameters(before[key], now, DOUBTFUL, harmless=NONE)
        if self.rebuilt:
            words = "another build of the same version, so its numbers may differ"
            yield Difference(", ".join(self.rebuilt), words, DOUBTFUL)

    def _space(self, what: str, trained: list[str], present: list[str]) -> Iterator[Difference]:
        for name in present:
            if name not in trained:
                words = f"the {what} '{name}' was not there in training"
                yield Difference(self.now.signals[name]["writer"], words, of_form=what == "action")
        for name in trained:
            before, after = self.was.writer(name), self.now.writer(name)
            assert before is not None
            if name not in present or after is None:
                yield Difference(before["place"], f"the {what} '{name}' is missing", of_form=True)
                continue
            yield from self._component(before, after)
            yield from self._signal(name)

    def _is_new(self, was: Part, now: Part) -> bool:
        known = len(self.compared)
        self.compared.add((was["place"], now["place"]))
        return len(self.compared) > known

    def _component(self, was: Part, now: Part) -> Iterator[Difference]:
        if not self._is_new(was, now):
            return
        place = now["place"]
        if was["type"] != now["type"]:
            classes = {re.sub(r"^(python\.\w+)\..*", r"\1", one["type"]) for one in (was, now)}
            if len(classes) > 1:
                yield Difference(f"{place}.type", _changed("", was["type"], now["type"]))
                return
            yield Difference(place, "its code or its attributes may have changed", DOUBTFUL)
        elif was["version"] != now["version"]:
            words = _changed(f"the version of '{now['type']}'", was["version"], now["version"])
            yield Difference(f"{place}.version", words)
        elif was["library"] != now["library"]:
            self.rebuilt.append(place)
        if was["inputs"] != now["inputs"]:
            yield Difference(f"{place}.inputs", _changed("", was["inputs"], now["inputs"]))
        is_env = now["kind"] == "env"
        settings = list(self._parameters(was, now, DECIDES, DOUBTFUL if is_env else DECIDES))
        outputs = list(self._outputs(was, now))
        shows = any(one.weight == DECIDES for one in outputs)
        for one in settings:
            if one.weight != SHOWN or shows:
                yield Difference(one.place, one.words, one.weight.replace(SHOWN, DECIDES))
        yield from outputs
        yield from self._files(was, now)
        yield from self._tables_read(was, now)
        if now["kind"] not in ("env", "exchange"):  # These have no say in what reaches them.
            for name in sorted({*was["signals_read"]} & {*now["signals_read"]}):
                yield from self._input(name)

    def _parameters(self, was: Part, now: Part, usual: str, harmless: str) -> Iterator[Difference]:
        def are_names(before: Any, after: Any) -> bool:
            return any(
                isinstance(before, str)
                and before in was[key]
                and isinstance(after, str)
                and after in now[key]
                for key in ("tables_read", "files")
            )

        def walk(
            before: Any, after: Any, schema: Any, keys: Keys, weight: str
        ) -> Iterator[Difference]:
            schema = schema if isinstance(schema, dict) else {}
            weight = harmless if schema.get("x-harmless") and weight == usual else weight
            if now["kind"] == "env" and keys in _EPISODE_KEYS:
                weight = DOUBTFUL
            if now["kind"] == "env" and keys in _RANGE_KEYS and weight == DOUBTFUL:
                weight = NONE
            weight = schema.get("x-meaning", weight)
            before = schema.get("default") if before is None else before
            if now["kind"] == "env" and keys == ("episode",):  # Setting a range may have added it.
                before, after = ({} if one is None else one for one in (before, after))
            place = ".".join((now["place"], *keys))
            if are_names(before, after) or self._are_one_duration(before, after):
                return
            if isinstance(before, dict) and isinstance(after, dict):
                known = schema.get("properties", {})
                for key in {**before, **after}:
                    yield from walk(
                        before.get(key), after.get(key), known.get(key), (*keys, key), weight
                    )
                order = [[k for k in a if k in b] for a, b in ((before, after), (after, before))]
                if keys and not known and order[0] != order[1] and weight != NONE:
                    yield Difference(place, _changed("its order", *order), DOUBTFUL)
            elif weight != NONE and not self.renaming.explains(before, after):
                is_off = now["kind"] == "source" and all(
                    v is None or v is False for v in (before, after)
                )
                if (
                    is_off
                    or _same_but_for_spaces(before, after)
                    or _is_spare_column(was, now, keys)
                ):
                    weight = DOUBTFUL
                yield Difference(place, _changed("", before, after), weight)

        return walk(was["parameters"], now["parameters"], schema_of(now), (), usual)

    def _are_one_duration(self, before: Any, after: Any) -> bool:
        """As 2h and 120m are, unless a table has a column or a series of such a name."""
        if before == after or not all(isinstance(v, str) and v.isascii() for v in (before, after)):
            return False
        length = _native.parse_duration(before)
        if length is None or length != _native.parse_duration(after):
            return False
        tables = [one.table(name) for one in (self.was, self.now) for name in one.publishers]
        return not any({before, after} & {*one["columns"], *one["labels"]} for one in tables)

    def _outputs(self, was: Part, now: Part) -> Iterator[Difference]:
        """What it declares, as far as that is the same wherever the policy plays."""
        for name, signal in self.now.signals.items():
            counts = now["kind"] == "feature" or {"action", "observed"} & {*signal["flags"]}
            if counts and signal["writer"] == now["place"] and name in self.was.signals:
                yield from self._signal(name)
        for name in now["tables"] if now["kind"] == "env" else ():
            if name in was["tables"]:
                yield from self._layout(now["place"], name, name, DECIDES)

    def _signal(self, name: str) -> Iterator[Difference]:
        was, now = self.was.signals[name], self.now.signals[name]
        place = now["writer"]
        for key in ("type", "shape"):
            if was[key] != now[key]:
                words = _changed(f"the {key} of '{name}'", was[key], now[key])
                yield Difference(place, words, of_form=True)
        if not self.renaming.explains(was.get("categories"), now.get("categories")):
            words = _changed(
                f"the list of choices of '{name}'", was.get("categories"), now.get("categories")
            )
            yield Difference(place, words)
        bounds = [[signal.get("low"), signal.get("high")] for signal in (was, now)]
        if bounds[0] != bounds[1]:
            words = _changed(f"the range of '{name}'", *bounds)
            is_action = "action" in now["flags"]
            yield Difference(place, words, DECIDES if is_action else DOUBTFUL, of_form=is_action)
        for axis in range(min(len(was["shape"]), len(now["shape"]))):
            before, after = _labels(was, axis), _labels(now, axis)
            if not self.renaming.explains_labels(before, after):
                yield Difference(place, _changed(f"axis {axis} of '{name}'", before, after))

    def _input(self, name: str) -> Iterator[Difference]:
        was, now = self.was.writer(name), self.now.writer(name)
        if was and now and now["kind"] != "exchange":
            yield from self._component(was, now)
        elif name in _SUMS_OF_REWARDS:
            before, after = self.was.of_kind("reward"), self.now.of_kind("reward")
            weights = [
                {key: one["weight"] for key, one in terms.items()} for terms in (before, after)
            ]
            if weights[0] != weights[1]:
                yield Difference("reward", _changed(f"'{name}' is observed, and its sum", *weights))
            for key in [key for key in after if key in before]:
                yield from self._component(before[key], after[key])

    def _files(self, was: Part, now: Part) -> Iterator[Difference]:
        if sorted(was["files"].values()) != sorted(now["files"].values()):
            words = f"what it reads from {', '.join(now['files']) or 'files'} is not as in training"
            yield Difference(now["place"], words, DOUBTFUL if now["kind"] == "env" else DECIDES)

    def _tables_read(self, was: Part, now: Part) -> Iterator[Difference]:
        before, after = self.was.tables_named(was), self.now.tables_named(now)
        pairs = [(before[keys], after[keys]) for keys in after if keys in before]
        named = {*before.values(), *after.values()}
        pairs += [(n, n) for n in now["tables_read"] if n in was["tables_read"] and n not in named]
        for old, new in pairs:
            if self.was.publishers[old]["kind"] == self.now.publishers[new]["kind"] == "source":
                yield from self._source(old, new)
                yield from self._redirection(now, old, new)
            elif old != new:
                yield Difference(now["place"], _changed("the table that it reads", old, new))

    def _redirection(self, reader: Part, old: str, new: str) -> Iterator[Difference]:
        """A table may be renamed. But to turn to another that was there all along is no renaming,
        unless the env has turned too, as from one year's tables to the next's."""
        if reader["kind"] == "env":
            return
        own = self.was.feeds_env(old), self.now.feeds_env(new)
        if own[0] != own[1]:
            verb = "plays" if own[1] else "does not play"
            words = f"unlike in training, the env {verb} on '{new}', which this reads"
            yield Difference(reader["place"], words, DECIDES if own[0] else DOUBTFUL)
        if (
            old in self.now.publishers
            and new in self.was.publishers
            and self.now.maker(old) is not self.now.maker(new)
        ):
            alone = self.was.env["tables_read"] == self.now.env["tables_read"]
            words = _changed("the table that it reads", old, new)
            yield Difference(reader["place"], words, DECIDES if alone else DOUBTFUL)

    def _source(self, old: str, new: str) -> Iterator[Difference]:
        was, now = self.was.maker(old), self.now.maker(new)
        computed = self.was.computes(was), self.now.computes(now)
        place = now["place"]
        yield from self._layout(place, old, new, DOUBTFUL if any(computed) else NONE)
        if all(computed):
            yield from self._component(was, now)
        elif any(computed):
            yield Difference(f"{place}.type", _changed("", was["type"], now["type"]))
        elif was["type"] == now["type"] and self._is_new(was, now):
            # Other data may need other settings, but the same file should be read the same way.
            if was["outside"] == now["outside"] != []:
                yield from self._parameters(was, now, DOUBTFUL, harmless=NONE)
            else:
                marked = self._parameters(was, now, NONE, harmless=NONE)
                yield from (Difference(one.place, one.words, DOUBTFUL) for one in marked)

    def _layout(self, place: str, old: str, new: str, of_labels: str) -> Iterator[Difference]:
        was, now = self.was.table(old), self.now.table(new)
        if was["period"] != now["period"]:
            words = _changed(f"the period of '{new}'", was["period"] or None, now["period"] or None)
            yield Difference(place, words, DECIDES if was["period"] and now["period"] else DOUBTFUL)
        if was["labels"] != now["labels"] and of_labels != NONE:
            words = _changed(f"the list of series in '{new}'", was["labels"], now["labels"])
            if not self.renaming.explains_labels(was["labels"], now["labels"]):
                yield Difference(place, words, of_labels)
            elif was["labels"] and now["labels"] and of_labels == DECIDES:
                yield Difference(place, words, DOUBTFUL)

    def _constants(self) -> Iterator[Difference]:
        for name in schema_of(self.now.env).get("x-meaning-constants", ()):
            was, now = self.was.constants.get(name), self.now.constants.get(name)
            if was != now:
                weight = DOUBTFUL if None in (was, now) else DECIDES
                yield Difference(name, _changed("", was, now), weight)


def _labels(signal: Part, axis: int) -> list[str]:
    return list(signal["labels"][axis]) if "labels" in signal else []


def _same_but_for_spaces(before: Any, after: Any) -> bool:
    both = isinstance(before, str) and isinstance(after, str)
    return both and before.replace(" ", "") == after.replace(" ", "")


def _is_spare_column(was: Part, now: Part, keys: Keys) -> bool:
    """Whether the key has added or dropped a column of a table, which no other parameter names."""
    column = keys[-1] if keys else ""
    having = [
        one for one in (was, now) if any(column in t["columns"] for t in one["tables"].values())
    ]
    if len(having) != 1:
        return False
    word = re.compile(rf"(?<!\w){re.escape(column)}(?!\w)")
    return not any(word.search(text) for _, text in texts_in(having[0]["parameters"]))
