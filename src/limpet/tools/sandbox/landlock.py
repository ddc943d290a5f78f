"""The fallback on Linux. Landlock guards the content of files; a system call filter closes the rest."""

import errno
import fcntl
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from pathlib import Path

from seccompy.syscalls import syscall_nr

from limpet.tools.sandbox import linux
from limpet.tools.sandbox.process import Command, Launch, clean_environment, shell_arguments
from limpet.tools.sandbox.reach import Layer

EXPLANATION = (
    "Commands read and write only granted folders, and have no network, not even to the named hosts. "
    "They can tell whether other files exist, and a change to a repository's hooks is put back afterwards, "
    "not refused."
)

_TRUNCATE_ABI, _SIGNAL_ABI = 3, 6
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")
_REFUSED = """
    shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink
    chown fchown lchown fchownat utime utimes futimesat ioprio_set inotify_add_watch fanotify_init
"""
_EXTENDED_ATTRIBUTES = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr getxattr lgetxattr"
_ON_A_PROCESS = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
_SET_OWNER_EX = 15
_SET_OWNER_IOCTLS = (0x8901, 0x8902)
_SET_FLAGS_IOCTLS = (0x40086602, 0x401C5820)


@asynccontextmanager
async def launch(command: Command) -> AsyncIterator[Launch]:
    import landlockpy
    from landlockpy import AccessFS

    from limpet.tools.sandbox.attributes import serve

    abi = landlockpy.abi_version()
    if abi < _TRUNCATE_ABI:
        raise OSError(errno.ENOSYS, "Before Linux 6.2, Landlock lets any file be emptied")
    read = AccessFS.EXECUTE | AccessFS.READ_FILE | AccessFS.READ_DIR
    on_files = AccessFS.EXECUTE | AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    never = AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV | AccessFS.RESOLVE_UNIX
    layers = command.reach.layers([*linux.system_folders(), *map(Path, _FACTS)])
    layers += [Layer(path, "write") for path in (command.scratch, *map(Path, _DEVICES))]

    with landlockpy.Ruleset(scoped=landlockpy.Scope.SIGNAL) as ruleset:
        rights = {"read": read, "write": ruleset.handled_fs & ~never, "hide": AccessFS.READ_DIR}
        for path, access in _grants(layers):
            with suppress(FileNotFoundError, PermissionError):
                ruleset.allow_path(path, rights[access] if path.is_dir() else rights[access] & on_files)
        async with linux.handover(partial(serve, layers=layers[: -len(_DEVICES)])) as channel:
            program = _filter(can_scope_signals=abi >= _SIGNAL_ABI).hex()
            arguments = linux.launcher_arguments(
                "confine",
                channel,
                ruleset.fileno(),
                syscall_nr("seccomp"),
                program,
                *shell_arguments(command),
            )
            visible = [layer.path for layer in layers if layer.access != "hide"]
            yield Launch(arguments, clean_environment(command.scratch, visible), (channel, ruleset.fileno()))


def _grants(layers: list[Layer]) -> Iterator[Layer]:
    """Rights only add up, so a folder that holds something hidden is granted piece by piece around it.

    Such a folder itself is yielded as "hide", and can only be listed.
    """
    hidden = {layer.path for layer in layers if layer.access == "hide"}
    around_hidden = {folder for path in hidden for folder in path.parents}
    pending = [layer for layer in layers if layer.access != "hide"]
    while pending:
        path, access = pending.pop()
        if path in around_hidden:
            yield Layer(path, "hide")
            with suppress(PermissionError):
                inner = [Path(entry) for entry in os.scandir(path) if not entry.is_symlink()]
                pending += [Layer(each, access) for each in inner if each not in hidden]
        else:
            yield Layer(path, access)


@cache
def _filter(*, can_scope_signals: bool) -> bytes:
    from limpet.tools.sandbox.attributes import CALLS

    rules = linux.base_filter(socket_families=())
    for call in CALLS:
        rules.notify(call)
    for call in _ON_A_PROCESS.split():
        rules.allow(call, args=linux.masked(0, 0))
    rules.allow("setpriority", args=[*linux.masked(0, os.PRIO_PROCESS), *linux.masked(1, 0)])
    refused = f"{_REFUSED} {_ON_A_PROCESS} setpriority"
    requests: tuple[int, ...] = _SET_FLAGS_IOCTLS
    if not can_scope_signals:
        refused += f" {_SIGNALS}"
        requests += _SET_OWNER_IOCTLS
        for request in (fcntl.F_SETOWN, _SET_OWNER_EX):
            rules.errno("fcntl", errno.EPERM, args=linux.masked(1, request))
    for request in requests:
        rules.errno("ioctl", errno.EPERM, args=linux.masked(1, request))
    for calls, error in ((refused, errno.EPERM), (_EXTENDED_ATTRIBUTES, errno.ENOTSUP)):
        for call in calls.split():
            with suppress(ValueError):  # ARM lacks the oldest calls.
                rules.errno(call, error)
    return linux.compiled(rules)
