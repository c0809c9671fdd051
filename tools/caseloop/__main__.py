"""`python -m caseloop`."""

from caseloop.cli import main

if __name__ == "__main__":
    main()
