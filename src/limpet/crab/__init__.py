"""A crab at work: when it may think, what it is prompted with, and its tools. Start at `life.py`.

It runs turns, so it stands above the runner. What a crab is and owns is kept by `limpet.colony`, below.
"""
