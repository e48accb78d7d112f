"""An OTLP receiver on loopback, over HTTP and gRPC, that keeps all it is sent."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Receiver(grpc.GenericRpcHandler):
    def __init__(self):
        self.bodies, self.spans, self.metrics, self.services = [], [], [], set()
        keep = self._keep

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                keep(self.path, self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(200)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._grpc = grpc.server(ThreadPoolExecutor(1), [self])
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.grpc_url = f"http://127.0.0.1:{self._grpc.add_insecure_port('127.0.0.1:0')}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        self._grpc.start()
        return self

    def __exit__(self, *_):
        self._grpc.stop(0).wait()
        self._http.shutdown()
        self._http.server_close()

    def service(self, call):
        return grpc.unary_unary_rpc_method_handler(lambda body, _: self._keep(call.method, body) or b"")

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def ancestry(self, span):
        """The names from the root of its trace down to `span`."""
        by_id = {other.span_id: other for other in self.spans}
        names = [span.name]
        while span := by_id.get(span.parent_span_id):
            names.insert(0, span.name)
        return names

    def values(self, name):
        """Every value reported for a metric. A histogram's is its count."""
        found = []
        for metric in (metric for metric in self.metrics if metric.name == name):
            for point in getattr(metric, kind := metric.WhichOneof("data")).data_points:
                found.append(point.count if kind == "histogram" else point.as_double or point.as_int)
        return found

    def _keep(self, path, body):
        self.bodies.append(body)
        if "trace" in path:
            for source in ExportTraceServiceRequest.FromString(body).resource_spans:
                self.spans += [span for scope in source.scope_spans for span in scope.spans]
                self.services.add(attributes(source.resource)["service.name"])
        else:
            for source in ExportMetricsServiceRequest.FromString(body).resource_metrics:
                self.metrics += [metric for scope in source.scope_metrics for metric in scope.metrics]


def attributes(item):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in item.attributes}


def prometheus_name(metric):
    """By the OpenTelemetry specification's rules, which the collector follows."""
    endings = {"sum": "_total", "histogram": "_bucket", "gauge": ""}
    unit = "_seconds" if metric.unit == "s" else ""
    return metric.name.replace(".", "_") + unit + endings[metric.WhichOneof("data")]
