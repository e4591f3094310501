import subprocess
import sys
import unittest
from pathlib import Path


def run(*options):
    command = [sys.executable, "-m", "wordcount", *options]
    done = subprocess.run(command, input="pear fig The the apple", capture_output=True, text=True)
    return done.returncode, done.stdout


class TopTest(unittest.TestCase):
    def test_top(self):
        self.assertEqual(run("--top", "2"), (0, "2 the\n1 apple\n"))
        self.assertEqual(run("--top", "1", "--keep-case"), (0, "1 The\n"))

    def test_all_words_without_it(self):
        self.assertEqual(run(), (0, "2 the\n1 apple\n1 fig\n1 pear\n"))

    def test_below_one(self):
        self.assertEqual([run("--top", n) for n in ("0", "-1")], [(2, ""), (2, "")])

    def test_documented(self):
        self.assertIn("--top", Path("README.md").read_text())
