"""Events are read in place where they are simple, and must come out as from the JSON library."""

import json
import random

import pytest
from support.c_reward import c_reward
from support.cli import trading


def run_words(cli, texts):
    """A run of one step, in which a reward sends each text as an event."""
    step = "".join(f'lanes->emit(lanes, 0, "note", {json.dumps(text)});\n' for text in texts)
    cli.write_bars([100, 100])
    return cli.run_words(trading(**c_reward(cli, step=step)), [0])


def logged(cli, texts):
    """The lines of the log in each format."""
    words = run_words(cli, texts)
    for name in ("e.jsonl", "e.csv"):
        cli(*words, "--events", name)
        yield (cli.folder / name).read_text().splitlines()


def test_each_kind_of_value_is_spelt_one_way(cli):
    lines, rows = logged(
        cli,
        [
            '{"a":1e-04,"b":-0,"c":2.50,"d":true,"e":null,"f":"=1,2"}',
            r'{"f":"\u0041\"","step":9,"a":1,"a":[1, 2],"g":{}}',
            "{}",
        ],
    )
    start = '{"lane":0,"episode":0,"step":1,"event":"note"'
    assert lines == [
        start + ',"a":0.0001,"b":0,"c":2.5,"d":true,"e":null,"f":"=1,2"}',
        start + r',"f":"A\"","a":[1,2],"g":{}}',
        start + "}",
    ]
    assert rows == [
        "lane,episode,step,event,a,b,c,d,e,f,g",
        """0,0,1,note,0.0001,0,2.5,1,,"'=1,2",""",
        '0,0,1,note,"[1,2]",,,,,"A""",{}',
        "0,0,1,note,,,,,,,",
    ]


def test_a_space_before_an_event_changes_nothing(cli):
    """The space sends it to the library."""
    draw = random.Random(0)
    values = [repr(draw.uniform(-9, 9) * 10 ** draw.randint(-30, 30)) for _ in range(300)]
    values += ["0.0", "-0.0", "1e9", "1E9", "1e-999", "5e-324", "9" * 18, "9" * 19, "9" * 20, '""']
    texts = [f'{{"":1e9,"x":{value},"y":false}}' for value in values]
    assert list(logged(cli, texts)) == list(logged(cli, [" " + text for text in texts]))


@pytest.mark.parametrize(
    "text", ['{"a":01}', '{"a":1.}', '{"a":1e}', '{"a":1e999}', '{"a":1,}', '{"a":1}}', '{"a', "1"]
)
def test_an_event_that_is_no_json_object_stops_the_run(cli, text):
    assert "no JSON object" in cli(*run_words(cli, [text]), "--events", "e.jsonl", expect=1).stderr
