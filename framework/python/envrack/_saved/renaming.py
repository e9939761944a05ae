"""Series that have other names than in training, since each file and each feed has its own."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from .outline import Outline


class Renaming:
    """A name stands for the one that had its place in the env's tables, if the two are alike or
    `by_order` vouches for them. A name that has only moved to another place never does."""

    def __init__(self, was: Outline, now: Outline, *, by_order: bool) -> None:
        self._lone = was.lone_labels(), now.lone_labels()
        self.names: dict[str, str] = {}
        for table in [name for name in now.env["tables"] if name in was.env["tables"]]:
            before, after = was.table(table)["labels"], now.table(table)["labels"]
            if len(before) != len(after):
                continue
            sure = by_order or self._are_lone(before, after)
            for old, new in zip(before, after, strict=True):
                if old in after or new in before:
                    continue
                if sure or (_like(old, after) == [new] and _like(new, before) == [old]):
                    self.names[old] = new

    def explains(self, before: Any, after: Any) -> bool:
        """Whether two values are the same but for these names."""
        if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
            return all(map(self.explains, before, after))
        return before == after or (
            isinstance(before, str) and self.names.get(before, before) == after
        )

    def explains_labels(self, before: list[str], after: list[str]) -> bool:
        return self.explains(before, after) or self._are_lone(before, after)

    def _are_lone(self, *labels: list[str]) -> bool:
        pairs = zip(labels, self._lone, strict=True)
        return all(len(some) <= 1 and set(some) <= lone for some, lone in pairs)


def _like(name: str, others: Sequence[str]) -> list[str]:
    """One of two alike names spells the other's first words: AB and ABC are like AB/C:D."""
    own = _beginnings(name)
    return [one for one in others if own[-1] in (its := _beginnings(one)) or its[-1] in own]


@functools.lru_cache(1 << 14)
def _beginnings(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", name.casefold()) or [name]
    return ["".join(words[:count]) for count in range(1, len(words) + 1)]
