"""File-system calls that the standard library lacks."""

import errno
import fcntl
import os
import stat
import sys
from contextlib import suppress
from functools import cache
from typing import Any

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS.
_COPYFILE_ACL_AND_XATTR = 0x1 | 0x4
UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:
            pass
    os.fsync(descriptor)


def sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync(descriptor)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def make_folders(path: str, mode: int = 0o777) -> None:
    """Like `os.makedirs`, but each new folder survives a power cut."""
    if os.path.isdir(path):
        return
    make_folders(os.path.dirname(path))
    try:
        os.mkdir(path, mode)
    except FileExistsError:
        if not os.path.isdir(path):
            raise NotADirectoryError(errno.ENOTDIR, f"{os.path.basename(path)} is a file") from None
    sync_folder(os.path.dirname(path))


def move_if_absent(source: str, target: str) -> bool:
    """Move a file, unless the target exists."""
    try:
        os.link(source, target)
    except FileExistsError:
        return False
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EMLINK, *UNSUPPORTED):
            raise
        try:  # No hard links here (exFAT, some network shares): claim the name, then fill it.
            os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return False
        os.rename(source, target)
        return True
    os.unlink(source)
    return True


def exchange(first: str, second: str) -> bool:
    """Swap two files in one atomic step. False where the file system cannot."""
    import ctypes

    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(_libc(), "renameat2"):
        failed = _libc().renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)
    elif hasattr(_libc(), "renamex_np"):
        failed = _libc().renamex_np(one, other, _EXCHANGE)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in UNSUPPORTED:
        raise OSError(code, os.strerror(code), second)
    return not failed


def copy_identity(source: str, target: str) -> None:
    """Give `target` the owner, group, extended attributes and mode of `source`, as far as we may."""
    status = os.stat(source)
    copy_extended_attributes(source, target)
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(target, owner, group)
    with suppress(PermissionError):
        os.chmod(target, stat.S_IMODE(status.st_mode))


def copy_extended_attributes(source: str, target: str) -> None:
    """Copy the extended attributes, where file managers keep tags and the system its access lists."""
    if sys.platform == "darwin":
        _libc().copyfile(os.fsencode(source), os.fsencode(target), None, _COPYFILE_ACL_AND_XATTR)
    elif sys.platform == "linux":
        # The access list goes last, since it may take away our right to set the others.
        for name in sorted(_extended_attributes(source), reverse=True):
            with suppress(OSError):
                os.setxattr(target, name, os.getxattr(source, name))


def has_user_attributes(path: str) -> bool:
    return any(name.startswith("user.") for name in _extended_attributes(path))


def _extended_attributes(path: str) -> list[str]:
    if sys.platform == "linux":
        with suppress(OSError):
            return os.listxattr(path)
    return []


def open_elsewhere(path: str) -> bool | None:
    """Whether any program still has the file open, or None where the system will not say."""
    if sys.platform != "linux":
        return None
    import signal

    descriptor = os.open(path, os.O_RDONLY)
    try:
        # A write lease is granted only to a file's sole opener. SIGURG is harmless if the lease is broken.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    finally:
        os.close(descriptor)
    return False


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)
