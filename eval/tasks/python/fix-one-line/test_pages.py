import unittest

from pages import page, page_count


class PagesTest(unittest.TestCase):
    def test_count(self):
        self.assertEqual([page_count(n, 10) for n in (0, 1, 10, 11, 20)], [0, 1, 1, 2, 2])
        self.assertEqual(page_count(7, 3), 3)

    def test_page(self):
        self.assertEqual(page("abcde", 2, 2), "cd")
