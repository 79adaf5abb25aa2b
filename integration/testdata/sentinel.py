"""For each line of input, sets a key to it through Sentinel, reads it back, and prints "ok" or what went wrong.

Usage: python3 sentinel.py USER PASSWORD PORT...
"""

import sys

import redis

user, password, *ports = sys.argv[1:]
login = {"username": user, "password": password}
sentinel = redis.Sentinel([("127.0.0.1", int(port)) for port in ports], sentinel_kwargs=login)
master = sentinel.master_for("mymaster", decode_responses=True, **login)

for line in sys.stdin:
    try:
        master.set("redis-py", line)
        read = master.get("redis-py")
        print("ok" if read == line else f"read {read!r}", flush=True)
    except redis.RedisError as error:
        print(repr(error), flush=True)
