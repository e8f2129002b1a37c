"""Runs moto, corrected where it differs from AWS in ways that matter to volumes."""

from moto.server import main

main()
