"""Reaching other hosts: which addresses may be dialled, HTTP clients, and model downloads."""
