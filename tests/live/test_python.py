"""What takes a caller that acts between steps: files that grow, and racks that share a source."""

import copy

import envrack
from support.cli import trading


def replayed(**more):
    data = {"past": {"type": "synthetic", "rows": 40, "start": "2024-01-01"}}
    data["bars"] = {"type": "replay", "table": "past", "history": 5}
    return trading(data=data | more, features={"last": {"type": "window", "length": 2}})


def test_a_side_table_follows_its_file(cli, caplog):
    file = cli.write("mood.csv", "time,source,value\n2024-01-01T00:30,web,1\n")
    manifest = replayed(mood={"type": "table", "path": str(file)})
    feature = {"type": "sentiment", "table": "mood", "column": "value", "max_age": "6h"}
    env = envrack.make(manifest | {"features": {"mood": feature}})

    def step_after(text, mode="a"):
        with open(file, mode) as handle:
            handle.write(text)
        return list(env.step(0)[0]["mood"])

    assert list(env.reset()[0]["mood"]) == [1, 1]  # At 05:00.
    assert step_after("2024-01-01T05:30,app,2") == [1, 1]
    assert step_after("5\n2024-01-01T08:30,web,3\n") == [25, 1]
    assert step_after("") == [25, 1]
    assert step_after("") == [3, 1]
    whole = file.read_text()
    assert step_after("soon,web,7\n2024-01-01T09:30,web,8\n") == [3, 1]
    assert "no rows are added until that is put right" in caplog.text
    assert step_after(whole.replace(",3\n", ",9\n"), "w") == [3, 1]
    assert "the row of 2024-01-01T08:30:00Z was revised" in caplog.text
    assert step_after("2024-01-01T11:30,air,4\n") == [4, 1]
    assert [step_after("") for _ in range(6)][-2:] == [[4, 1], [0, 0]]


def test_a_side_table_that_is_not_followed_says_so(cli):
    cli.write("mood.csv", "time,value\n2024-01-01T00:30,1\n")
    manifest = replayed(mood={"type": "table", "path": "mood.csv", "follow": False})
    feature = {"type": "sentiment", "table": "mood", "column": "value", "max_age": "6h"}
    done = cli(*cli.run_words(manifest | {"features": {"mood": feature}}, [0]))
    assert "table 'mood' will not grow" in done.stderr


def test_racks_that_share_a_source_see_the_same_rows_at_their_own_pace():
    ahead = envrack.make(replayed())
    ahead.reset(seed=0)
    ahead.step(1)
    behind = copy.deepcopy(ahead)
    first = [ahead.step(1) for _ in range(6)]
    behind.swap("reward", {"type": "pnl"})
    second = [behind.step(1) for _ in range(6)]
    assert [(it[0]["last"].tolist(), it[1]) for it in first] == [
        (it[0]["last"].tolist(), it[1]) for it in second
    ]
    for _ in range(4):
        newest = ahead.step(0)[4]["time"]
    assert behind.reset()[1]["time"] == newest


def test_an_autoreset_starts_on_the_newest_row():
    manifest = replayed() | {"env": {"type": "trading", "episode": {"steps": 2}}}
    envs = envrack.make_vec(manifest, num_envs=2)
    start = envs.reset()[1]["time"][0]
    times = [envs.step([0, 1])[4]["time"][1] for _ in range(5)]
    hour = times[0] - start
    assert [(time - start) / hour for time in times] == [1, 2, 2, 3, 4]
