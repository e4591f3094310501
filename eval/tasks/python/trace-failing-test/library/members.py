class Member:
    def __init__(self, name, loans=[]):
        self.name = name
        self.loans = loans
