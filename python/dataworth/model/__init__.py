"""The values that every other floor passes around."""
