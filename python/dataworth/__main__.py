"""`python -m dataworth`."""

from dataworth.cli.main import main

if __name__ == "__main__":
    main(prog_name="dataworth")
