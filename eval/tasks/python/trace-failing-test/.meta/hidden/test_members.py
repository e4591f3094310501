import unittest

from library.members import Member


class MemberTest(unittest.TestCase):
    def test_the_cause_is_fixed(self):
        Member("ada").loans.append("Emma")
        self.assertEqual(Member("ben").loans, [])
