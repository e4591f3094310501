import unittest

from library.desk import Desk


class DeskTest(unittest.TestCase):
    def test_each_member_may_borrow_two_books(self):
        desk = Desk()
        desk.join("ada")
        desk.join("ben")
        self.assertTrue(desk.lend("ada", "Emma"))
        self.assertTrue(desk.lend("ada", "Ulysses"))
        self.assertFalse(desk.lend("ada", "Walden"))
        self.assertTrue(desk.lend("ben", "Walden"))
