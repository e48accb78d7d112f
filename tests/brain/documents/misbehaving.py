"""Tasks that act as a parser does on a hostile file."""

import os
import time


def own_id():
    yield os.getpid()


def hang(pid_file):
    pid_file.write_text(str(os.getpid()))
    time.sleep(600)
    yield


def swell():
    held = b"x" * 400_000_000
    time.sleep(600)
    yield len(held)


def crash(times_file, times):
    with times_file.open("a") as file:
        file.write("x")
    if len(times_file.read_text()) <= times:
        os._exit(9)
    yield "read"
