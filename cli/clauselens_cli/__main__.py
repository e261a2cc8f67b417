"""`python -m clauselens_cli`."""

from clauselens_cli.main import main

if __name__ == "__main__":
    main()
