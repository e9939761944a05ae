"""Writes a target's first inputs and its dictionary: python -m fuzz.seeds TARGET FOLDER"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from sources.test_archives import CLEAN, COMPRESS, zipped
from sources.test_encodings import WORDS, notes
from sources.test_formats import HOURS, SAVED, SPELLINGS
from support.data import bars_text, times

WIDE = "Price,Close,High,Low,Open,Close,High,Low,Open\nTicker,A,A,A,A,B,B,B,B\nDate,,,,,,,,\n"
LONG = "date,time,symbol,open,high,low,close,adj close,v,quote volume,note\n"


def tables():
    days = [day.date() for day in times(4, days=1)]
    files = [
        *(file for file in SAVED.values() if len(file) < 1000),
        *(compress(CLEAN) for compress in COMPRESS.values()),
        zipped({"A.csv": CLEAN, "B.csv": CLEAN}),
        *(notes(words).encode(encoding) for encoding, words in WORDS.items()),
        *(bars_text(map(spell, HOURS[10:14])) for spell in SPELLINGS.values()),
        bars_text(times(6, "2023-11-05 00:30", minutes=30)),
        bars_text(f"2023-{month:02}-28" for month in range(1, 7)),
        bars_text(["1680-01-01", "2260-12-31 23:59:59.999"]),
        bars_text(["09:30", "09:31", "09:32"]),
        WIDE + "".join(f"{day},2,3,1,2,5,6,4,5\n" for day in days),
        "t,A.o,A.h,A.l,A.c,B_open,B_high,B_low,B_close,x\n2024-01-01,2,3,1,2,5,6,4,5,7\n",
        LONG + "".join(f"{d},0930,{s},20,30,10,20,5,3,60,x\n" for d in days for s in "AB"),
        "\f".join(
            bars_text(times(3, start, days=1)) for start in ["2023-12-29"] * 2 + ["2024-01-01"]
        ),
        "time,mood,expiry,text\n1704067200,0.5,2024-03-15,calm\n1704070800,n/a,2024-03-15,\n",
    ]
    seeds = [
        bytes([source, 0, 3 * (number % 2) * number % 256])
        + (file if isinstance(file, bytes) else file.encode())
        for number, file in enumerate(files)
        for source in (0, 1)
    ]
    words = """date time timestamp symbol ticker open high low close volume adj end hour Total null
        inf 1e308 9223372036854775807 -9223372036854775808 9099999999 2260-12-31 1680-01-01 sep=;
        24:00 23:59:60 PM EST Europe/Paris +14:00 Jan Mon € % 2024-03-10T02:30 \u5e74 \ufeff"""
    return seeds, words


def manifests():
    parameters = {"n": 2.0, "code": "AB", "levels": [0, 1], "start": {}, "map": {"a": [1]}}
    whole = {
        "envrack": 1,
        "plugin_paths": ["."],
        "data": {"bars": {"type": "bars", "version": "1"} | parameters},
        "env": {"type": "t"},
        "action": {"type": "a"},
        "exchange": [{"type": "g"}, {"type": "v"}],
        "features": {"f": {"type": "w", "observe": False, "inputs": {"a": "b"}}},
        "reward": [{"type": "r", "name": "n", "weight": 2}],
    }
    small = json.dumps({"envrack": 1, "env": {"type": "t", "n": 1}})
    edits = ["features.f=null", "reward[1].type=s", 'data.bars.start={"to": 1}', "serve.a.b=1"]
    seeds = [small, small.encode("utf-16"), *(f"{json.dumps(whole)}\f{edit}" for edit in edits)]
    seeds += [f"{small}\fenv.{key}={json.dumps(value)}" for key, value in parameters.items()]
    words = "null true 1e999 -0.0 18446744073709551615 \\u0000 \\ud800 [[[[[[[[ ]]]]]]]] mode rate"
    return seeds, " ".join([words, "description", *whole, *parameters])


def durations():
    seeds = [
        "0",
        "1.5h",
        "1h30m",
        "2 weeks",
        "2020",
        "2020-03-12T14:30:00.25+05:30",
        "1678-01-01 00Z",
    ]
    return seeds, "ns us ms sec min hour day week 2261-12-31 53375d 4611686018427387903"


def libraries():
    with tempfile.TemporaryDirectory() as folder:
        flags = "-shared -nostdlib -s -Wl,-z,noseparate-code,-z,norelro,-rpath,$ORIGIN:/lib"
        words = ["cc", *flags.split(), "-xc", "-", "-Wl,--no-as-needed", "-lm", "-o", "seed.so"]
        subprocess.run(words, input=b"int entry(void) { return 0; }", cwd=folder, check=True)
        elf = (Path(folder) / "seed.so").read_bytes()
    headers = b"MZ".ljust(60) + struct.pack("<I4sHHIIIHH", 64, b"PE", 0x8664, 1, 0, 368, 1, 240, 0)
    return [elf, headers + bytes(240) + struct.pack("<16xII16x", 18, 368) + bytes(18)], "$ORIGIN"


def snapshots():
    return [], "null true [] {} -1 1e99 lanes columns objects components ENVRSNAP"


def actions():
    rows = "side,size[0],size[1]\nbuy,0.5,-1\n0,1e-3,1\n"
    seeds = [rows, rows.encode("utf-16"), rows.replace(",", ";").replace(".", ",")]
    seeds.append("# note\nTitle\n,action[0],action[1],action[2],\n0,hold,0,0\n")
    return seeds, 'sell hold nan inf true \u2212 ``` "" sep=;'


def expressions():
    seeds = ["rank(a / lag(a, 20) - 1)", "a > 0 && b[1] != 2 ? -a^2 : min(a, b.c, 1e-8)"]
    return seeds, "lag( rank( clip( max( pow( log( ? : , || <= == ** 1e308 .5"


def indicators():
    names = """sma ema rsi macd macd_hist macd_signal macd_cross stoch_slow_d bb_upper bb_width
        bb_percent_b atr_ratio adx plus_di obv ad mfi cmf vwap volume_ratio pivot r2 ema_cross
        golden_cross return log_return volatility"""
    return [f"{name}_3" for name in names.split()], names + " _1 _1000000 _2.5 _1e-300"


def venues():
    header = {"envrack_journal": 1, "venue": "binance", "symbol": "BTCUSDT", "real_money": False}
    amounts = """cash position untouched fee_allowance entry_price opened_at stop_level target_level
        id quantity limit stop display lifetime sent_at filled value asset_fee cash_fee cause
        unit_cost stop_loss take_profit acted_at"""
    flags = "ruined buys on_close acknowledged is_target cancelling"
    fields = dict.fromkeys(amounts.split(), "1") | dict.fromkeys(flags.split(), True)
    book = fields | {"gates": {"day": 0.5}, "orders": [fields | {"legs": ["a"]}]}
    journal = f"{json.dumps(header | {'capital': '1000'})}\n{json.dumps(book)}\n"
    return [journal, "-12.5e-3", '{"a": [1, "0.29", null, true]}'], "1e19 e-400 \\u0000 \\ud800"


def main(target, folder):
    seeds, words = globals()[target]()
    corpus = Path(folder) / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words.split())
    (Path(folder) / "dictionary").write_text("".join(f'"{entry}"\n' for entry in entries))


if __name__ == "__main__":
    main(*sys.argv[1:])
