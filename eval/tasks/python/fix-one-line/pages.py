def page_count(items, per_page):
    """Return how many pages it takes to show this many items."""
    return items // per_page


def page(items, number, per_page):
    """Return the items of one page. The first page is number 1."""
    start = (number - 1) * per_page
    return items[start : start + per_page]
