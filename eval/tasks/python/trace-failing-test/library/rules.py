MAX_LOANS = 2


def may_borrow(member):
    return len(member.loans) < MAX_LOANS
