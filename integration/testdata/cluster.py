"""Runs commands that redis-py sends to every master, and fails if their replies do not add up.

Usage: python3 cluster.py PORT PASSWORD
"""

import sys

import redis

cluster = redis.RedisCluster("127.0.0.1", int(sys.argv[1]), password=sys.argv[2], decode_responses=True)
for i in range(50):
    cluster.set(f"redis-py:{i}", i)
assert cluster.dbsize(target_nodes="primaries") == 50
assert cluster.cluster_get_keys_in_slot(cluster.keyslot("redis-py:7"), 10) == ["redis-py:7"]

cluster.function_load("#!lua name=py\nredis.register_function('py', function() return 7 end)")
assert cluster.fcall("py", 1, "any") == 7
cluster.function_delete("py")

cluster.flushall()
assert cluster.dbsize(target_nodes="primaries") == 0
