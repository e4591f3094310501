import argparse


def parse_options(arguments):
    parser = argparse.ArgumentParser(prog="wordcount")
    parser.add_argument("--keep-case", action="store_true")
    return parser.parse_args(arguments)
