"""Serve a manifest over OpenEnv."""

import argparse
import json
import logging
import os
import socket
import sys

from .._composition import Composition
from .._errors import Error, InputError
from .._recipe import Recipe
from .limits import Limits

# Read by OpenEnv's dependencies when they are imported.
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "FASTAPI_OTEL_AUTO_CONFIGURE": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="envrack serve", description=__doc__, allow_abbrev=False)
    add, usual = parser.add_argument, Limits()
    add("manifest", metavar="MANIFEST")
    add("--host", default="127.0.0.1", help="the address to bind (default %(default)s)")
    add("--port", type=int, default=8000, help="0 picks a free one (default %(default)s)")
    add("--token", help="a bearer token that clients must send; or set ENVRACK_SERVE_TOKEN")
    for flag, default, meaning in (
        ("--max-connections", usual.connections, "episodes at once"),
        ("--max-message-bytes", usual.message_bytes, "the largest message from a client"),
        ("--idle-seconds", usual.idle_seconds, "how long a client may stay silent"),
    ):
        add(flag, type=int, default=default, metavar="N", help=f"{meaning} (default {default})")
    add("--set", action="append", default=[], metavar="KEY.PATH=VALUE", help="override a value")
    add("--plugin-path", action="append", metavar="DIR", help="look for plugins here first")
    add("--json", action="store_true", help="print the address as JSON")
    return parser


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port < 2**16:
        raise InputError("--host must name an address, and --port must be from 0 to 65535")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = f"cannot listen on {host} port {port} ({error.strerror})"
        raise InputError(f"{reason}; choose another --host or --port") from None


def _is_not_about_bad_text(record: logging.LogRecord) -> bool:
    """Uvicorn logs a traceback as it closes a socket for text that is not UTF-8. We log a line."""
    return not record.getMessage().startswith("Invalid UTF-8 sequence")


def _serve(given: argparse.Namespace) -> None:
    limits = Limits(given.max_connections, given.max_message_bytes, given.idle_seconds)
    token = os.environ.get("ENVRACK_SERVE_TOKEN") if given.token is None else given.token
    if token == "":
        raise InputError("the token is empty; give one, or leave it out to serve without")
    composition = Composition(Recipe(given.manifest, given.plugin_path).assigned(given.set))
    if not composition.is_offline:
        raise InputError("a live venue or source is never served; serve history instead")
    os.environ.update(_NO_TELEMETRY)
    try:
        import uvicorn

        from .app import application
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; install it with: pip install 'envrack[serve]'") from None

    app = application(composition, limits, token)
    listener = _listen(given.host, given.port)
    host, port = listener.getsockname()[:2]
    if token is None and not (host.startswith("127.") or host == "::1"):
        print("warning: anyone who can reach this address can play; set a token", file=sys.stderr)
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    print(json.dumps({"url": url}) if given.json else f"Serving at {url}", flush=True)
    config = uvicorn.Config(
        app,
        log_level="warning",
        proxy_headers=False,
        ws_max_size=limits.message_bytes,
        ws_per_message_deflate=False,
        # Leaves room for plain requests, and for telling a client that the server is full.
        limit_concurrency=2 * limits.connections + 64,
        timeout_graceful_shutdown=5,
    )
    logging.getLogger("uvicorn.error").addFilter(_is_not_about_bad_text)
    uvicorn.Server(config).run([listener])


def main() -> int:
    try:
        _serve(_parser().parse_args())
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        pass
    return 0


if __name__ == "__main__":
    sys.exit(main())
