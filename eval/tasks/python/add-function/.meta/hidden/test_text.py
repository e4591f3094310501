import unittest

from text import shorten, slugify


class TextTest(unittest.TestCase):
    def test_slugify(self):
        cases = {"Hello, World!": "hello-world", "  Top 10 -- tips_2 ": "top-10-tips-2", "?!": "", "café au lait": "caf-au-lait"}
        for title, slug in cases.items():
            self.assertEqual(slugify(title), slug)

    def test_shorten_is_still_there(self):
        self.assertEqual(shorten("abcdef", 4), "abc…")
