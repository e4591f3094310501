import json
import subprocess
import sys
import unittest
from pathlib import Path
from urllib.request import ProxyHandler, build_opener


class ServerTest(unittest.TestCase):
    def test_stock_is_served_and_saved(self):
        with subprocess.Popen([sys.executable, "server.py"], stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                served = json.load(build_opener(ProxyHandler({})).open(address + "/stock", timeout=30))
            finally:
                server.kill()
        self.assertEqual(served["stock"], {"bolt": 150, "nut": 83, "washer": 0})
        self.assertEqual(json.loads(Path("stock.json").read_text()), served)
