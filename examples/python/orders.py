"""Uses Gridis's keysets, processors, timers and events through redis-py."""

import json
import sys

import redis

PAY = """
if entry:get('status') ~= 'open' then error('the order is not open') end
entry:set('status', 'paid')
return entry:get('total')"""

ORDERS: list[dict[str, int | str]] = [
    {"id": 1, "status": "open", "total": 40},
    {"id": 2, "status": "open", "total": 15},
    {"id": 3, "status": "paid", "total": 8},
]


def main(url: str = "redis://127.0.0.1:6379") -> None:
    with redis.Redis.from_url(url, decode_responses=True) as client:
        do = client.execute_command

        # Definitions can be repeated at every start.
        do("KEYSET.CREATE", "example-orders", "example:order:<id:int>", "INDEX", "status", "JOURNAL", "1mb")
        do("PROCESSOR.DEPLOY", "example-pay", PAY)

        do("KEYSET.DEL", "example-orders", "ALL")
        do("KEYSET.ADD", "example-orders", *map(json.dumps, ORDERS))
        first, second = do("KEYSET.QBE", "example-orders", json.dumps({"status": "open"}), "SORTBY", "total")
        print("open:", first, second)
        print("paid:", do("INVOKE", "example-pay", first))

        # A cursor taken first means that the event cannot be missed.
        cursor, _ = do("EVENTS.READ", "__map__:example-orders", "$")
        do("TIMER.SET", "example-pay-later", "AFTER", 100, "DO", "INVOKE", "example-pay", second)
        _, events = do("EVENTS.READ", "__map__:example-orders", cursor, "BLOCK", 2000)
        for event in map(json.loads, events):
            print(f"{event['type']}: {event['key']} from {event['old']['status']} to {event['new']['status']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
