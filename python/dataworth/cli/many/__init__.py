"""What the commands do with a file of many curves, which `--by` tells apart."""
