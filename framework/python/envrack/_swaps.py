"""What a swap did, and what the rack has undone by itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SwapReport:
    """What a swap or a reload did to the state of each component, by ids such as "reward.mine"."""

    kept: list[str]
    #: Their state went through the component's migration.
    migrated: list[str]
    #: They started afresh, each for the reason in `reasons`.
    started: list[str]
    removed: list[str]
    #: Those of `kept` and `migrated`, and the sources, that now run another build of their library.
    reloaded: list[str]
    reasons: dict[str, str]
    spaces_changed: bool


@dataclass(frozen=True)
class Revert:
    """A swap that was undone, since a component that came with it failed."""

    id: str
    error: str
    #: That component, and any that had to go with it. Empty if it only started afresh.
    gave_way: list[str]
