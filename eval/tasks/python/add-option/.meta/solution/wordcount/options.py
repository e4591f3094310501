import argparse


def parse_options(arguments):
    parser = argparse.ArgumentParser(prog="wordcount")
    parser.add_argument("--keep-case", action="store_true")
    parser.add_argument("--top", type=int, metavar="N")
    options = parser.parse_args(arguments)
    if options.top is not None and options.top < 1:
        parser.error("--top must be at least 1")
    return options
