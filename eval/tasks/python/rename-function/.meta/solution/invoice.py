from prices import calc_tax, total_price


def invoice(lines):
    net = total_price(lines)
    return {"net": net, "gross": net + calc_tax(net)}
