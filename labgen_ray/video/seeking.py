"""Reach frames all over a long video without decoding the rest: by its times, or else by counting packets."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice, pairwise

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.video.decoding import Decoded, decode
from labgen_ray.video.demuxer import REORDERED_FRAMES, Demuxer, Gap, Packet

STRIDE = 8
"""Frames decoded per sample of a long video, where several samples follow one key frame."""
MAX_EARLINESS = 1 / 32
"""The share of the video by which a sample may come before its turn, to be near a key frame."""
RUN_UPS = (0, 2, 15)
"""Seconds before a start at which to look for its key frame."""
PAUSE_SECONDS = 1.5
SPARE_PACKETS = 4
"""Past a sample: packets are not stored in the order in which they are shown."""


@dataclass(frozen=True)
class Census:
    """Every sound packet of a file. It costs reading the file, but no decoding."""

    times: Array
    """Sorted."""
    numbers: Array
    """In that order, as decoding from the start would give them: lost frames keep theirs."""
    keys: Array
    """The places of the key frames among the packets, and of the first."""
    is_even: bool
    """Whether its own times can be sought, and spread samples evenly."""

    @classmethod
    def of(cls, video: Demuxer, until: float = math.inf) -> Census:
        times: list[float] = []
        keys, step, gaps, later = [0], 1 / float(video.rate), Counter[int](), 0
        first_key = None
        for packet in video.packets():
            if isinstance(packet, Gap):
                gaps[len(times)] += packet.packets
            elif not packet.is_discard:
                keys += [len(times)] * (packet.is_keyframe and bool(times))
                times.append(round(len(times) * step, 9) if packet.pts is None else video.time(packet.pts))
                first_key = times[-1] if first_key is None and packet.is_keyframe else first_key
                if (later := later + (times[-1] > until)) > REORDERED_FRAMES:
                    break
        is_even = video.has_times and not (gaps or video.clock_resets or _has_pause(times))
        ordered = np.sort(times)
        # A recording that begins between two key frames shows nothing before the next.
        advances = (ordered >= (first_key or -math.inf)).astype(int)
        for place, lost in ((place, lost) for place, lost in gaps.items() if place < len(times)):
            vanished = round((ordered[place] - ordered[place - 1]) / step) - 1 if place else 0
            advances[place] += max(lost, vanished)
        return cls(ordered, advances.cumsum(), np.array(keys), is_even)

    def between(self, start: float, end: float) -> range:
        return range(*np.searchsorted(self.times, [start, end]))


def number_at(video: Demuxer, time: float) -> int:
    """Of the frame that is shown then. Unless the index shows a constant rate, the packets are counted."""
    if not video.has_times:
        return 1 + round(time * video.rate)
    stamps = [entry.timestamp for entry in video.stream.index_entries]
    if len(stamps) == video.stream.frames > 1 and stamps[0] < stamps[1] and not np.ptp(np.diff(stamps)):
        return 1 + round(time / (video.time(stamps[1]) - video.time(stamps[0])))
    census = Census.of(video, until=time)
    return int(census.numbers[np.abs(census.times - time).argmin()])


def _has_pause(times: Iterable[float]) -> bool:
    return any(later - earlier > PAUSE_SECONDS for earlier, later in pairwise(sorted(times)))


def _timed(video: Demuxer) -> Iterator[tuple[float, Packet]]:
    for packet in video.packets():
        if not isinstance(packet, Gap) and packet.pts is not None:
            yield video.time(packet.pts), packet


def even_end(video: Demuxer, limit: float) -> float | None:
    """The true end or `limit`, if the file's index shows no pause before it. A cut before it fails here.

    A pause that matters makes the longest wait for a key frame, so only that stretch and the last are read.
    """
    if video.is_broadcast or not video.has_times or video.losses.accept_any:
        return None
    video.seek(min(limit, video.duration))
    tail = _times_up_to(video, limit)
    if not tail or video.clock_resets or _has_pause(tail):
        return None
    keys = [video.time(entry.timestamp) for entry in video.stream.index_entries if entry.is_keyframe]
    waits = [(finish - begin, begin, finish) for begin, finish in pairwise(keys) if finish < limit]
    if waits and max(waits)[0] > PAUSE_SECONDS:
        _, begin, finish = max(waits)
        video.seek(begin)
        if _has_pause(_times_up_to(video, finish)):
            return None
    return min(limit, max(tail) + float(1 / video.rate))


def _times_up_to(video: Demuxer, limit: float) -> list[float]:
    """With the first that reaches it."""
    times = []
    for time, _ in _timed(video):
        times.append(time)
        if time >= limit:
            break
    return times


def key_frame_from(video: Demuxer, time: float) -> float | None:
    """Where decoding resumes after a seek. Without an index, that is the next key frame, if any."""
    video.seek(time)
    return next((time for time, packet in _timed(video) if packet.is_keyframe), None)


def entry_for(video: Demuxer, start: float) -> float | None:
    """A time to seek to that misses no frame from `start` on; None means the file's beginning."""
    for time in (start - run_up for run_up in RUN_UPS if run_up < start):
        if (key := key_frame_from(video, time)) is not None and key <= start:
            return time
    return None


def decode_from(video: Demuxer, start: float) -> Iterator[Decoded]:
    """From a key frame before `start`, without seeking: earlier packets are read, but not decoded."""
    packets, step = video.packets(), 1 / float(video.rate)
    if not video.has_times and video.stream.codec_context.has_b_frames:
        return decode(video, packets)  # frames that a key frame strands would be missing from the count
    # Two groups: where the picture is refreshed a stripe at a time, it is whole only at the next key frame.
    groups: deque[tuple[float, list[Packet | Gap]]] = deque([(0.0, [])], maxlen=2)
    time = -step
    for packet in packets:
        if not isinstance(packet, Gap):
            time = time + step if packet.pts is None else video.time(packet.pts)
            if packet.is_keyframe and 0 < time <= start:
                groups.append((time, []))
        groups[-1][1].append(packet)
        if time >= start:
            break
    return decode(video, chain(*(held for _, held in groups), packets), groups[0][0])


def sample_by_time(video: Demuxer, start: float, end: float, samples: int) -> Iterator[Decoded]:
    """Frames at or just after key frames, spread from `start` to `end`."""

    def landing(time: float) -> int | None:
        video.seek(time)
        return next((packet.pos for packet in video.packets() if not isinstance(packet, Gap)), None)

    targets = [start + (end - start) * index / samples for index in range(samples)]
    latest = -math.inf
    for group in [list(group) for _, group in groupby(targets, landing)]:
        video.seek(group[0])
        skipped = STRIDE
        for one in decode(video, video.packets(), group[0]):
            skipped += 1
            if one.time >= end:
                return
            earliest = max(start, group[0] - (end - start) * MAX_EARLINESS)
            if one.time > latest and one.time >= earliest and (skipped >= STRIDE or one.time >= group[0]):
                yield one
                latest, skipped = one.time, 0
                del group[0]
                if not group:
                    break


def sample_by_count(video: Demuxer, census: Census, places: range, samples: int) -> Iterator[Decoded]:
    """The same among the packets at `places`. The others are read, but not decoded."""
    targets = [places[index] for index in evenly_spaced(len(places), samples)]
    packets, read = _sound_packets(video), 0
    for after, group in groupby(targets, lambda place: int(np.searchsorted(census.keys, place, "right"))):
        key, earliness = int(census.keys[after - 1]), int(len(places) * MAX_EARLINESS)
        wanted = {
            max(min(place, max(key, places.start) + STRIDE * rank), place - earliness) - key
            for rank, place in enumerate(group)
        }
        next_key = int(census.keys[after]) if after < len(census.keys) else len(census.times)
        stop = min(next_key, key + max(wanted) + 1 + SPARE_PACKETS)
        stretch = islice(packets, key - read, stop - read)
        yield from (one for one in decode(video, stretch, census.times[key]) if one.index in wanted)
        read = stop
    for _ in packets:  # for the losses that follow
        pass


def _sound_packets(video: Demuxer) -> Iterator[Packet]:
    """Those that the census counted."""
    time, rate = 0.0, float(video.rate)
    for packet in video.packets():
        if isinstance(packet, Gap):
            video.lose(packet.packets, time + 1 / rate)
        elif not packet.is_discard:
            time = time + 1 / rate if packet.pts is None else video.time(packet.pts)
            yield packet
