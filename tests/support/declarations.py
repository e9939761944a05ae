"""What the C++ SDK declares in public, a line for each, as Universal Ctags reads it."""

import json
import re
import subprocess

CTAGS = ["ctags-universal", "--output-format=json", "--sort=no", "--language-force=C++"]
CTAGS += ["--kinds-C++=+p", "--fields=+Sa", "--extras=-{anonymous}", "-f", "-"]
SCOPES = {"namespace", "class", "struct", "enum"}


def declarations(include):
    headers = sorted(
        path.relative_to(include).as_posix()
        for path in include.rglob("*.hpp")
        if "detail" not in path.relative_to(include).parts
    )
    listed = subprocess.check_output([*CTAGS, *headers], cwd=include, text=True)
    lines, public = [f"#include <{header}>" for header in headers], {""}
    for tag in map(json.loads, listed.splitlines()):
        scope = tag.get("scope", "")
        is_member = tag.get("scopeKind") in ("class", "struct")
        hidden = is_member and tag.get("access") not in ("public", "protected")
        if scope not in public or hidden or re.match("detail$|ENVRACK_DETAIL_", tag["name"]):
            continue
        name = f"{scope}::{tag['name']}".removeprefix("::")
        if tag["kind"] in SCOPES:
            public.add(name)
        kind = tag.get("typeref", "").removeprefix("typename:")
        lines.append(f"{kind} {name}{tag.get('signature', '')}".strip())
    return list(dict.fromkeys(lines))


def lost(then, now):
    """Those of `then` that are gone or changed. A function may gain parameters with defaults."""

    def grew(old, new):
        start, _, end = old.rpartition(")")
        added = new.removeprefix(start).removesuffix(")" + end)
        is_longer = f"{start}{added}){end}" == new and (start.endswith("(") or added[0] == ",")
        return bool(start) and is_longer and "=" in added.lstrip(",").partition(",")[0]

    return [old for old in then if old not in now and not any(grew(old, new) for new in now)]
