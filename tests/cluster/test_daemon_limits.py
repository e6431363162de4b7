"""Clients of the daemon that are idle, slow or endless."""

import contextlib
import os
import re
import resource
import socket

import pytest

from budgeting import BUDGETS, Project
from harness import DEADLINE, wait_until

SITE = BUDGETS
CALL = b"POST /v1/balance HTTP/1.1\r\nHost: x\r\n"


def connect(cluster):
    port = re.search(r"^port = (\d+)", (cluster.state / "etc/mortise.toml").read_text(), re.M)
    return socket.create_connection(("127.0.0.1", int(port.group(1))), DEADLINE)


def test_a_crowd_at_the_port_takes_no_descriptor_from_the_holds(cluster):
    project = Project(cluster, cpu=1000)
    daemon = cluster.pid_of("mortised")
    usual = resource.prlimit(daemon, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon, resource.RLIMIT_NOFILE, (100, usual[1]))
    with contextlib.ExitStack() as crowd:
        crowd.callback(resource.prlimit, daemon, resource.RLIMIT_NOFILE, usual)
        for number in range(400):
            crowd.enter_context(connect(cluster)).sendall(CALL[:number % 30])
        for _ in range(10):
            project.submit("--hold")
            assert len(os.listdir(f"/proc/{daemon}/fd")) < 80
    project.await_figures("held", cpu=10)


def test_idle_connections_to_the_socket_of_the_holds(cluster):
    project = Project(cluster, cpu=1000)
    with contextlib.ExitStack() as crowd:
        for _ in range(100):
            idle = crowd.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            idle.connect(str(cluster.state / "daemon" / "holds"))
        assert "needs 1200" in project.refusal("-n50 -t 24:00:00")  # which only the daemon knows


@pytest.mark.parametrize("start, piece", [
    (b"POST /", b"a"), (CALL, b"Name: value\r\n"),
    (CALL + b"Transfer-Encoding: chunked\r\n\r\n", b"10\r\n0123456789abcdef\r\n")],
    ids=["path", "head", "body"])
def test_an_endless_request_is_cut_off(cluster, start, piece):
    pieces = piece * (2**20 // len(piece))
    with connect(cluster) as client, pytest.raises(ConnectionError):
        client.sendall(start)
        for _ in range(64):
            client.sendall(pieces)
    cluster.run("mortise balance")


def test_a_request_that_trickles_is_cut_off(cluster):
    with connect(cluster) as client, pytest.raises(ConnectionError):
        client.sendall(CALL + b"Name: ")
        wait_until(lambda: not client.send(b"a"), "the daemon still listens")


def test_a_caller_behind_an_idle_crowd_waits_its_turn(cluster):
    with contextlib.ExitStack() as crowd:
        idle = [crowd.enter_context(connect(cluster)) for _ in range(40)]
        cluster.run("mortise balance")
        assert idle[0].recv(1) == b""


def test_a_body_that_trickles_is_cut_off(cluster):
    with connect(cluster) as client, pytest.raises(ConnectionError):
        client.sendall(CALL + b"Content-Length: 1000000\r\n\r\n")
        wait_until(lambda: not client.send(b"a"), "the daemon still listens")


def test_bodies_share_their_room_and_give_it_back(cluster):
    size = 10 << 20
    call = CALL + b"Content-Length: %d\r\n\r\n" % size + b" " * size

    def is_answered(client, rest):
        with contextlib.suppress(ConnectionError):
            client.sendall(rest)
            return client.recv(12) == b"HTTP/1.1 400"  # for want of a credential
        return False

    def is_answered_alone():
        with connect(cluster) as client:
            return is_answered(client, call)

    with connect(cluster) as first, connect(cluster) as second:
        for client in (first, second):
            client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 17)  # or the kernel has it
            with contextlib.suppress(ConnectionError):
                client.sendall(call[:-1])
        assert not (is_answered(second, b" ") and is_answered(first, b" "))
    wait_until(is_answered_alone, "the room is still taken")
    assert is_answered_alone()
