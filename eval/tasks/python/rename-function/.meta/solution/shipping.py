import prices


def shipping(lines):
    return 0 if prices.total_price(lines) >= 5000 else 495
