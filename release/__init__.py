"""Builds the wheels, and runs them on other systems."""
