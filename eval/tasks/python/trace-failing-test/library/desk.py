from library.members import Member
from library.rules import may_borrow


class Desk:
    def __init__(self):
        self.members = {}

    def join(self, name):
        self.members[name] = Member(name)

    def lend(self, name, title):
        """Lend a book, and return whether that was allowed."""
        member = self.members[name]
        if not may_borrow(member):
            return False
        member.loans.append(title)
        return True
