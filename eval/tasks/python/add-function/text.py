def shorten(text, width):
    """Cut text to at most width characters, ending with an ellipsis if any were lost."""
    return text if len(text) <= width else text[: width - 1] + "…"
