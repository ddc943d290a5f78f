"""A dozen short tasks, judged by code, that tell whether a model can do Limpet's work."""
