"""Times every command, message, route, tool and screen on an empty store, a year's use, and ten times that.

    python -m benchmarks.everyday [--work FOLDER] [--stores empty year tenfold] [--only commands ...]

It fails if one of them is neither timed nor left out for a stated reason.
"""
