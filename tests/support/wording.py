"""How figures should be written, independently of the package's own formatting."""


def money(amount):
    if 0 < abs(amount) < 1:
        return f"{amount:.3g}"
    return f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:,.2f}".removesuffix(".00")


def chance(probability):
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"
