"""`python -m glossflow`, which is the same as the `glossflow` command."""

from glossflow.cli.main import main

if __name__ == "__main__":
    main()
