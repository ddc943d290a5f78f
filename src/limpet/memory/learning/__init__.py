"""Facts from the owner's own words, by patterns and from a model's answer. `memory.learner` says when."""
