"""A worker reaches a Temporal behind TLS by the SDK's standard variables alone."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from nightclerk.schemas.errors import Unavailable
from nightclerk.workers.client.connection import connect
from nightclerk.workers.client.runs import has_home_worker

KEY = "only-for-tests"


class Gateway(grpc.GenericRpcHandler):
    """Passes on each call that bears the key, as a hosted Temporal's front does."""

    def __init__(self, channel):
        self._channel = channel

    def service(self, call):
        def forward(request, context):
            if dict(call.invocation_metadata).get("authorization") != f"Bearer {KEY}":
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "Request unauthorized.")
            return self._channel.unary_unary(call.method)(request)

        return grpc.unary_unary_rpc_method_handler(forward)


@pytest.fixture
def behind_tls(temporal, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    command = f"openssl req -x509 -newkey rsa:2048 -nodes -days 1 {subject}".split()
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with grpc.insecure_channel(temporal.address, [("grpc.enable_http_proxy", 0)]) as channel:
        server = grpc.server(ThreadPoolExecutor(2), [Gateway(channel)])
        credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
        monkeypatch.setenv(
            "TEMPORAL_ADDRESS", f"127.0.0.1:{server.add_secure_port('127.0.0.1:0', credentials)}"
        )
        monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(certificate))
        monkeypatch.setenv("TEMPORAL_TLS_SERVER_NAME", "localhost")
        server.start()
        yield
        server.stop(0).wait()


async def test_the_key_is_sent_over_tls_and_a_wrong_key_or_certificate_is_named(
    vault, behind_tls, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_API_KEY", KEY)
    assert await has_home_worker(await connect(), vault) is False

    monkeypatch.setenv("TEMPORAL_API_KEY", "another")
    with pytest.raises(Unavailable, match="TEMPORAL_API_KEY"):
        await connect()

    monkeypatch.setenv("TEMPORAL_TLS_SERVER_NAME", "another")
    with pytest.raises(Unavailable, match="TEMPORAL_TLS"):
        await connect()
