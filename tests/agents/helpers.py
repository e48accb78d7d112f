import os
import time


def put(path, text, days_ago=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if days_ago:
        os.utime(path, (time.time() - days_ago * 86400,) * 2)
    return path
