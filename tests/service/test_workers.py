import socket

from tests.service.serving import eventually, fill

from linkcast_service import workers
from linkcast_service.api.app import create_app
from linkcast_service.settings import Settings


def test_the_stand_in_answers_a_connection_that_it_took_just_before_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_LINGERING_BEATS", 600)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        stand_in = workers._StandIn(create_app(fill(Settings(home=tmp_path))), listener, {"log_config": None})
        server = stand_in._server
        with socket.create_connection(listener.getsockname(), 60) as client:
            eventually(lambda: server.server_state.connections)
            server.should_exit = True
            eventually(lambda: not server.servers[0].is_serving())
            client.sendall(b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(100).startswith(b"HTTP/1.1 200")
        stand_in.stop()
