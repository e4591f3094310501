from prices import calc, calc_tax


def invoice(lines):
    net = calc(lines)
    return {"net": net, "gross": net + calc_tax(net)}
