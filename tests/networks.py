"""Several hosts on one machine: network namespaces joined by a bridge, with no route outside."""

import secrets
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psutil

SUBNET = "10.77.0"


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


class Network:
    def __init__(self, stack, hosts):
        self._stack, self._prefix = stack, f"arena-{secrets.token_hex(4)}"
        self.addresses = {host: f"{SUBNET}.{number}" for number, host in enumerate(hosts, 1)}
        self._switch = self._add("switch")
        ip(f"-n {self._switch} link add hub up type bridge")
        for host, address in self.addresses.items():
            own = self._add(host)
            ip(f"-n {self._switch} link add {host} up master hub type veth peer eth0 netns {own}")
            ip(f"-n {own} address add {address}/24 dev eth0")
            ip(f"-n {own} link set eth0 up")
            ip(f"-n {own} link set lo up")

    def on(self, host):
        """What to put before a command, for it to run on that host."""
        return ["nsenter", f"--net=/run/netns/{self._prefix}-{host}"]

    def start(self, host, command, log, **options):
        """A process that is killed, with all below it, when the network goes."""
        with log.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            process = psutil.Popen([*self.on(host), *map(str, command)], **streams, **options)
        self._stack.callback(_kill, process)
        return process

    @contextmanager
    def cut(self, host):
        """Its packets vanish, and no connection is closed, as when a switch fails."""
        ip(f"-n {self._switch} link set {host} nomaster")
        yield
        ip(f"-n {self._switch} link set {host} master hub")

    def _add(self, host):
        ip(f"netns add {(name := f'{self._prefix}-{host}')}")
        self._stack.callback(ip, f"netns delete {name}")
        return name


@contextmanager
def private_network(*hosts):
    """It needs root."""
    with ExitStack() as stack:
        yield Network(stack, hosts)


def _kill(process):
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                each.kill()
    process.wait()
