"""`python -m training` is `mailsift train`."""

import sys

from cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
