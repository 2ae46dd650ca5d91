"""Certificates, nodes that speak TLS, and HAProxy in front of them, all on loopback."""

import csv
import shutil
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harness.checks import eventually
from harness.rig import ROOT, Rig


class Certificates:
    """A CA, and a certificate that it signed for loopback and for the example's name for nodes."""

    def __init__(self, folder: Path) -> None:
        self.ca, self.ca_key = folder / "ca.pem", folder / "ca.key"
        self.certificate, self.key = folder / "node.pem", folder / "node.key"
        new = "openssl req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        for options in (
            "-subj /CN=tabwire-ca -keyout ca.key -out ca.pem -addext keyUsage=critical,keyCertSign",
            "-subj /CN=tabwire -keyout node.key -out node.pem -CA ca.pem -CAkey ca.key"
            " -addext basicConstraints=CA:FALSE"
            " -addext subjectAltName=DNS:node.example.com,DNS:localhost,IP:127.0.0.1",
        ):
            subprocess.run(f"{new} {options}".split(), cwd=folder, check=True, capture_output=True)
        (folder / "proxy.pem").write_text(self.certificate.read_text() + self.key.read_text())

    @property
    def config(self) -> str:
        """The lines of config.toml that turn TLS on."""
        return f'tls_certificate = "{self.certificate}"\ntls_key = "{self.key}"\n'


class Proxy:
    """HAProxy with examples/haproxy.cfg, changed only in its addresses and paths. It ends with `rig`."""

    def __init__(
        self, rig: Rig, certificates: Certificates, address: str, nodes: Sequence[str]
    ) -> None:
        self.address, self._admin = address, rig.folder / "haproxy.sock"
        config = (ROOT / "examples/haproxy.cfg").read_text()
        for old, new in {
            "global\n": f"global\n    stats socket {self._admin}\n    maxconn 500\n",
            "/etc/haproxy/tabwire": str(certificates.ca.parent),
            "127.0.0.1:1232": self.address,
            **{f"127.0.0.{11 + index}:1232": node for index, node in enumerate(nodes)},
        }.items():
            assert old in config
            config = config.replace(old, new)
        (rig.folder / "haproxy.cfg").write_text(config)
        program = shutil.which("haproxy") or "/usr/sbin/haproxy"
        checked = rig.run(program, "-c", "-f", "haproxy.cfg")
        assert "WARNING" not in checked.stderr, checked.stderr
        rig.spawn(program, "-db", "-f", "haproxy.cfg")
        eventually(lambda: self.healthy() == [True] * len(nodes), 60)

    def healthy(self) -> list[bool]:
        """Whether each node is in use, by the proxy's own account."""
        with socket.socket(socket.AF_UNIX) as admin, suppress(OSError):
            admin.connect(str(self._admin))
            admin.sendall(b"show stat\n")
            rows = [
                it for it in csv.DictReader(admin.makefile()) if it["svname"].startswith("node")
            ]
            return [it["status"].startswith("UP") and it["check_status"] != "INI" for it in rows]
        return []
