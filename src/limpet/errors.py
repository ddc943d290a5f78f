"""Failures that the owner can act on. Each message is one line that names the cause and the cure."""

DISK_FULL = "The disk is full. Free some space and try again; what was saved is safe."


class LimpetError(Exception):
    """Shown to the owner as it is, never as a traceback."""

    exit_status = 1


class UsageError(LimpetError):
    exit_status = 2


class BudgetError(LimpetError):
    exit_status = 3


class UnsavedError(LimpetError):
    """The owner's message did not reach the disk, so whoever holds it must hand it back."""


class EmptyReplyError(LimpetError):
    pass


class MissingExtraError(LimpetError):
    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra. Run: limpet extras add {extra}")


def one_line(error: BaseException) -> str:
    """Any failure as the owner should see it. The traceback of an unforeseen one goes to the log."""
    import errno
    import logging

    if isinstance(error, LimpetError):
        return str(error)
    logging.getLogger("limpet").info("Unforeseen failure", exc_info=error)
    if isinstance(error, MemoryError):
        return "Limpet ran out of memory. Close other programs, or give it less at a time."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return DISK_FULL
    if "disk is full" in str(error):  # SQLite's words or ours, as DBOS passes them on.
        return DISK_FULL
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."
    summary = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    return f"Limpet hit a bug ({summary}). Please report it, with the traceback from `limpet logs`."
