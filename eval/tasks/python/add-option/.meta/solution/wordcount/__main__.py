import sys

from wordcount.count import count_words
from wordcount.options import parse_options

options = parse_options(sys.argv[1:])
for word, count in count_words(sys.stdin.read(), options.keep_case)[: options.top]:
    print(count, word)
