"""Handing heavy steps to other machines through Postgres. `limpet.jobs.worker` is the other end."""
