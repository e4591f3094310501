import prices


def shipping(lines):
    return 0 if prices.calc(lines) >= 5000 else 495
