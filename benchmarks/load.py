"""Many viewers on one run, a fifth of them never acknowledging, before, during and after a large upload."""

import argparse
import asyncio
import re
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress

import httpx
from websockets.asyncio.client import connect

from benchmarks.measure import print_table
from benchmarks.serving import as_csv, made_up, megabytes, peak_megabytes, percentiles, warm_server
from tests.server.process import ServerProcess

HEADER = [
    "Phase",
    "Seconds",
    "Frames a second, slowest healthy viewer",
    "Health: median, ms",
    "95th percentile, ms",
    "Longest, ms",
    "Server's peak, MB",
    "At the end, MB",
]


async def view(url: str, number: int, frames: Counter[int] | None) -> None:
    """Without a counter, the viewer neither reads nor acknowledges."""
    async with connect(url, proxy=None, max_size=None, open_timeout=60, close_timeout=0) as socket:
        if frames is None:
            await asyncio.Event().wait()
        async for frame in socket:
            frames[number] += 1
            seq = re.search(r'"seq":(\d+)', frame)[1]  # parsing every frame would make the client the limit
            await socket.send(f'{{"ack": {seq}}}')


async def phase(
    name: str, server: ServerProcess, frames: Counter[int], work: Awaitable[object]
) -> list[object]:
    before, times, start, task = frames.copy(), [], time.perf_counter(), asyncio.ensure_future(work)
    with peak_megabytes(server.process) as peak:
        async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as client:
            while not task.done():
                asked = time.perf_counter()
                (await client.get("/api/health")).raise_for_status()
                times.append(time.perf_counter() - asked)
                await asyncio.sleep(0.02)
    await task
    spent = time.perf_counter() - start
    slowest = min(frames[number] - before[number] for number in frames) / spent
    memory = [f"{size:,.0f}" for size in (peak[0], megabytes(server.process))]
    return [name, f"{spent:.0f}", f"{slowest:.1f}", *percentiles(times), *memory]


async def measure(server: ServerProcess, run_id: str, viewers: int, upload: bytes) -> list[list[object]]:
    url = f"{server.url}/api/runs/{run_id}/stream".replace("http", "ws", 1)
    frames = Counter(dict.fromkeys((n for n in range(viewers) if n % 5), 0))
    tasks = [asyncio.create_task(view(url, n, frames if n in frames else None)) for n in range(viewers)]
    await asyncio.sleep(5)
    pieces = (upload[start : start + 2**20] for start in range(0, len(upload), 2**20))
    sending = asyncio.to_thread(server.post, "/api/datasets", 201, content=pieces)
    rows = [
        await phase("Viewers alone", server, frames, asyncio.sleep(10)),
        await phase(f"Uploading and reading {len(upload) / 1e6:.0f} MB", server, frames, sending),
        await phase("After it", server, frames, asyncio.sleep(10)),
        *[await phase("Later", server, frames, asyncio.sleep(60)) for _ in range(3)],
    ]
    for task in tasks:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--viewers", type=int, default=50)
    given = parser.parse_args()
    upload = as_csv(made_up(665_000, 30))
    with warm_server() as server:
        run_id = server.train(server.upload(as_csv(made_up(20_000, 20))), settings={"epochs": 100_000})
        server.until(run_id, lambda run: run["moment"])
        print_table(HEADER, asyncio.run(measure(server, run_id, given.viewers, upload)))


if __name__ == "__main__":
    main()
