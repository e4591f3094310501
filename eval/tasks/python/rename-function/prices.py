def calc(lines):
    """Return the sum, in cents, of (price, quantity) pairs."""
    return sum(price * quantity for price, quantity in lines)


def calc_tax(cents):
    return cents // 5
