"""``python -m howhard``."""

from howhard.cli import main

main(prog_name="howhard")
