import socket

import pytest

from tumorlens.sources.simulated_abstracts import simulate_abstracts


@pytest.fixture(scope="session")
def corpus():
    return simulate_abstracts(per_class=30)


@pytest.fixture
def offline(monkeypatch):
    def refuse(*args, **kwargs):
        pytest.fail("the network was used")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
