import csv
from collections import Counter


def totals(path):
    """Add up each item over all shelves. An empty count stands for 0."""
    counts = Counter()
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            counts[row["item"]] += int(row["count"] or 0)
    return dict(counts)
