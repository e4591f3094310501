import re
from collections import Counter


def count_words(text, keep_case):
    """Return (word, count) pairs, the most common first."""
    counts = Counter(re.findall(r"\w+", text if keep_case else text.lower()))
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
