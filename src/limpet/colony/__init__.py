"""The crabs at rest: who they are, and their boxes, mail, feeds and reports. Start at `keeping.py`.

Nothing here calls a model, so any command or tool may use it. `limpet.crab` is what makes a crab think.
"""
