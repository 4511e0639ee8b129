"""`python -m gpuburst`."""

from gpuburst.cli.main import main

if __name__ == "__main__":
    main()
