import hashlib
import json
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

from stock import totals


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/stock":
            self.send_error(404)
            return
        try:
            stock = totals("stock.csv")
        except Exception:
            traceback.print_exc()
            self.send_error(500)
            return
        version = hashlib.sha256(json.dumps(stock, sort_keys=True).encode()).hexdigest()[:12]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"stock": stock, "version": version}).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
