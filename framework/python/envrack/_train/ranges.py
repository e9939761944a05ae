"""The dates that a run trains, validates and is tested on.

An env takes ranges if it has the parameters `episode.from` and `episode.to`, and keeps to them.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from .._common.log import log
from .._common.times import iso, to_duration, to_time
from .._composition import Composition
from .._errors import InputError
from .._evaluate.bounds import data_span
from .._folds import SIX_MONTHS, Fold, Range, walk_forward
from .._saved.outline import Outline, schema_of

Span = tuple[int, int]
#: By "train", "validation" and "test", for those that there are.
Ranges = dict[str, Range]

RANGE_OPTIONS = ("training", "validation", "test", "folds", "embargo")
_NAMES = ("train", "validation", "test")
_NO_DATES = (
    "this env has no dates; to validate on other seeds, give a number of validation episodes"
)


def resolve(composition: Composition, choices: Mapping[str, Any]) -> list[Ranges]:
    """The ranges of each fold, or of the one split, within the data."""
    data = data_span(composition)
    if data is None:
        if stated := [name for name in RANGE_OPTIONS if name in choices]:
            raise InputError(f"{stated[0]}: {_NO_DATES}")
        return [{}]
    episode = composition.episode
    start, end = choices.get("training", (None, None))
    start, end = start or episode.get("from"), end or episode.get("to")
    whole = (_time(start, data[0]), _time(end, data[1]))
    if whole[0] >= whole[1]:
        raise InputError(f"the training range, {_words(whole)}, is empty")
    whole = _within_data("train", whole, data)
    if "folds" not in choices:
        if "embargo" in choices and not {"validation", "test"} & choices.keys():
            raise InputError("embargo: it parts training from validation or a test; give one")
        return [_split(whole, end is not None, choices, data)]
    folds = _folds(choices, whole)
    return [_split(train, True, {**choices, "test": test}, data) for train, test in folds]


def hold_data_out(composition: Composition, splits: list[Ranges]) -> bool:
    """Whether any run is to train on less than all the data."""
    data = data_span(composition)
    return any(_span(split["train"]) != data for split in splits if split)


def for_training(composition: Composition, ranges: Ranges) -> Composition:
    """Lanes start at random, unless the manifest says where."""
    if not ranges:
        return composition
    start = composition.episode.get("start")
    return _bounded(composition, "train", ranges, ["random"] if start is None else [])


def held_out(composition: Composition, name: str, ranges: Ranges) -> Composition:
    """Episodes with no length of their own play the whole range. Others start at random."""
    episode = composition.episode
    short = episode.get("steps") or episode.get("one_step") or composition.recipe.max_episode_steps
    return _bounded(composition, name, ranges, ["random"] if short else ["first", "random"])


def _bounded(composition: Composition, name: str, ranges: Ranges, starts: list[str]) -> Composition:
    """With the first of `starts` that the env takes, or else with its own."""
    episode, data = composition.episode, data_span(composition)
    assert data is not None
    edits = {}
    for key, time, edge in zip(("from", "to"), ranges[name], data, strict=True):
        if _time(episode.get(key), edge) != to_time(time, name):
            edits[f"env.episode.{key}"] = time
    known = schema_of(_env_of(composition)).get("properties", {}).get("episode", {})
    known = known.get("properties", {})
    if edits and not {"from", "to"} <= known.keys():
        raise InputError(
            "env: it takes no ranges, since its schema lacks episode.from or episode.to"
        )
    for start in starts if "start" in known else ():
        try:
            return composition.edited(edits | {"env.episode.start": start})
        except InputError:
            continue  # If the dates are at fault, the next line says so.
    try:
        return composition.edited(edits)
    except InputError as error:
        raise InputError(
            f"the {_label(name)} range, {' to '.join(ranges[name])}: {error}"
        ) from error


def _folds(choices: Mapping[str, Any], whole: Span) -> list[tuple[Span, Range]]:
    folds = choices["folds"]
    if "test" in choices:
        raise InputError("test: each fold has a test range of its own; leave this out")
    if isinstance(choices.get("validation"), list):
        raise InputError('validation: with folds give a duration, such as "90d", and no dates')
    if isinstance(folds, dict):
        folds = _walked(folds, whole)
    elif "training" in choices:
        raise InputError("training: each fold has a training range of its own; leave this out")
    for (_, one), (_, other) in pairwise(folds):
        _require_order(("test", _span(one)), ("test", _span(other)))
    return [(_span(train), test) for train, test in folds]


def _walked(lengths: Mapping[str, Any], whole: Span) -> list[Fold]:
    try:
        folds = walk_forward(iso(whole[0]), iso(whole[1]), **lengths)
    except InputError as error:
        # Its advice on months is for those who can give it a pandas offset.
        fault = str(error).removeprefix("test: ").replace(SIX_MONTHS, '"182d"')
        raise InputError(f"folds: {fault}") from None
    if (end := _span(folds[-1].test)[1]) < whole[1]:
        words = "the data from %s are in no fold, since they are too few for a test range"
        log.warning(words, _words((end, whole[1])))
    return folds


def _split(train: Span, firm: bool, choices: Mapping[str, Any], data: Span) -> Ranges:
    """A duration comes off the end of `train`. Unless `firm`, that ends where dates begin."""
    spans: dict[str, Span] = {}
    (start, end), later = train, data[1]
    for name in ("test", "validation"):
        if (given := choices.get(name)) is None:
            continue
        if isinstance(given, str):
            end, stop = end - to_duration(given, name), end
            if end <= start:
                raise InputError(f"{name}: {given} leaves nothing to train on in {_words(train)}")
            spans[name] = (end, stop)
        else:
            spans[name] = (to_time(given[0], name), _time(given[1], later))
            if not firm and spans[name][0] > start:
                end = min(end, spans[name][0])
        later = spans[name][0]
    spans["train"] = (start, end)
    spans = {name: _within_data(name, spans[name], data) for name in _NAMES if name in spans}
    embargo = to_duration(choices.get("embargo", "0s"), "embargo")
    for (name, span), following in pairwise(list(spans.items())):
        _require_order((name, span), following)
        spans[name] = (span[0], min(span[1], following[1][0] - embargo))
        if spans[name][1] <= span[0]:
            raise InputError(f"embargo: it leaves nothing of the {_label(name)} range; shorten it")
    return {name: (iso(span[0]), iso(span[1])) for name, span in spans.items()}


def _require_order(earlier: tuple[str, Span], later: tuple[str, Span]) -> None:
    if earlier[1][1] <= later[1][0]:
        return
    fault = "overlaps" if later[1][1] > earlier[1][0] else "comes before"
    raise InputError(
        f"the {_label(later[0])} range, {_words(later[1])}, {fault} the {_label(earlier[0])} "
        f"range, {_words(earlier[1])}; let it start at {iso(earlier[1][1])} or later"
    )


def _within_data(name: str, span: Span, data: Span) -> Span:
    start, end = max(span[0], data[0]), min(span[1], data[1])
    if start >= end:
        raise InputError(
            f"the {_label(name)} range, {_words(span)}, holds none of the data, "
            f"which run from {_words(data)}"
        )
    return start, end


def _env_of(composition: Composition) -> Mapping[str, Any]:
    return Outline(composition.outline()).env


def _span(pair: Any) -> Span:
    return to_time(pair[0], "folds"), to_time(pair[1], "folds")


def _time(value: str | None, default: int) -> int:
    return default if value is None else to_time(value, "a range")


def _label(name: str) -> str:
    return "training" if name == "train" else name


def _words(span: Span) -> str:
    return f"{iso(span[0])} to {iso(span[1])}"
