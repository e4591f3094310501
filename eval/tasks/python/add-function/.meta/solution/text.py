import re


def shorten(text, width):
    """Cut text to at most width characters, ending with an ellipsis if any were lost."""
    return text if len(text) <= width else text[: width - 1] + "…"


def slugify(title):
    """Turn a title into a part of a URL."""
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
