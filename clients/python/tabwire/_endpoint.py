"""Finds the service: its address, its token and the certificates that vouch for it."""

import ipaddress
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import grpc

from tabwire._errors import Error, invalid, not_sent

type PathLike = str | os.PathLike[str]

_DEFAULT_PORT = 1232
_OPTIONS: dict[str, Any] = {
    "grpc.max_receive_message_length": -1,
    # A restarted service is back within moments; gRPC would wait a second or more.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 500,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_retries": 0,
}
# gRPC would send a socket's path as the authority, which HTTP/2 servers refuse.
_LOCAL: dict[str, Any] = {"grpc.default_authority": "localhost", "grpc.enable_http_proxy": 0}
_REMOTE: dict[str, Any] = {"grpc.keepalive_time_ms": 30_000, "grpc.http2.max_pings_without_data": 0}


@dataclass(frozen=True)
class Endpoint:
    """What it takes to open a channel to the service."""

    target: str
    options: list[tuple[str, Any]]
    token: str = field(default="", repr=False)
    tls: grpc.ChannelCredentials | None = None

    def open(self, api: Any) -> Any:
        """Makes a channel with `grpc` or `grpc.aio`."""
        if self.tls:
            return api.secure_channel(self.target, self.tls, self.options)
        return api.insecure_channel(self.target, self.options)


def find(
    address: str | None, token: str | None, ca: PathLike | None, home: PathLike | None, start: bool
) -> Endpoint:
    """Resolves `connect`'s arguments, with the environment for those that are missing."""
    # A home that the caller names outranks an address in the environment.
    address = address or (None if home else os.environ.get("TABWIRE_ADDRESS"))
    root = Path(home or os.environ.get("TABWIRE_HOME") or "~/.tabwire").expanduser().absolute()
    if address or not home:
        # A named token's limits hold on the socket too, so it must not be left out there.
        token = token or os.environ.get("TABWIRE_TOKEN")
    if address:
        return _tcp(address.strip(), token, ca or os.environ.get("TABWIRE_CA"), root)
    if sys.platform == "win32":
        return _tcp(_ask_address(root), token, None, root)
    path = root / "tabwire.sock"
    if start and not _is_listening(path):
        _start_service(root)
    return Endpoint(f"unix:{quote(str(path))}", [*(_OPTIONS | _LOCAL).items()], _clean(token or ""))


def _tcp(address: str, token: str | None, ca: PathLike | None, home: Path) -> Endpoint:
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        host, port = url.hostname, url.port or (443 if url.scheme == "https" else _DEFAULT_PORT)
        if not host or url.scheme not in ("", "http", "https") or url.path.strip("/"):
            raise ValueError
    except ValueError:
        raise invalid(f"{address!r} is not an address; write it as HOST:PORT") from None
    loopback = _is_loopback(host)
    if url.scheme == "http" and not loopback:
        raise invalid(f"{address} would expose the token; beyond loopback, use https://")
    token = _clean(token or (_home_token(home) if loopback else ""))
    if not token:
        message = f"no token for {address}; set TABWIRE_TOKEN to what `tabwire token` prints there"
        raise Error("BAD_TOKEN", grpc.StatusCode.UNAUTHENTICATED, message)
    secure = url.scheme == "https" or not loopback or (ca and url.scheme != "http")
    return Endpoint(
        f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        [*(_OPTIONS | ({"grpc.enable_http_proxy": 0} if loopback else _REMOTE)).items()],
        token,
        grpc.ssl_channel_credentials(_certificates(ca) if ca else None) if secure else None,
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _clean(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise invalid("the token has characters that no token has; copy it again")
    return token


def _home_token(home: Path) -> str:
    try:
        return (home / "token").read_text("utf-8-sig")
    except OSError, UnicodeError:
        return ""


def _certificates(ca: PathLike) -> bytes:
    try:
        pem = Path(ca).read_bytes()
    except OSError as error:
        raise invalid(f"cannot read the CA file {ca}: {error.strerror}") from None
    if b"-----BEGIN CERTIFICATE-----" not in pem:
        raise invalid(f"the CA file {ca} holds no certificate in PEM form")
    return pem


def _is_listening(path: Path) -> bool:
    if sys.platform != "win32":
        with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
            probe.connect(str(path))
            return True
    return False


def _binary(home: Path) -> str:
    binary = shutil.which(os.environ.get("TABWIRE_BIN") or "tabwire")
    if binary is None:
        raise not_sent(
            f"no tabwire service runs in {home}, and there is no `tabwire` on PATH to start one; "
            "install it, then run `tabwire setup` or `tabwire launch`"
        )
    return os.path.abspath(binary)


def _start_service(home: Path) -> None:
    """Starts the service without waiting for it: the first call's retries do that."""
    service = subprocess.Popen(
        [_binary(home), "serve"],
        env=os.environ | {"TABWIRE_HOME": str(home)},
        cwd=home.anchor,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=service.wait, name="tabwire-reaper", daemon=True).start()


def _ask_address(home: Path) -> str:
    """grpcio cannot open a named pipe, so on Windows the binary says which port is ours."""
    status = subprocess.run(
        [_binary(home), "status", "--json"],
        env=os.environ | {"TABWIRE_HOME": str(home)},
        capture_output=True,
        encoding="utf-8",
    )
    address: str = json.loads(status.stdout or "{}").get("address", "")
    if not address:
        raise not_sent(f"tabwire has no TCP address; run `tabwire doctor`. {status.stderr}".strip())
    return address
