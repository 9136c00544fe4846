"""From packets to whole, progressive frames. After damage, they go on at the next key frame."""

import errno
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, groupby

import av
import av.filter

from labgen_ray.video.demuxer import Demuxer, Gap, Packet


@dataclass(frozen=True)
class Decoded:
    frame: av.VideoFrame
    index: int
    """From where decoding began, counting the frames that were lost."""
    time: float


def decode(video: Demuxer, packets: Iterable[Packet | Gap], start: float = 0) -> Iterator[Decoded]:
    """A raw stream has no times, so its frames are counted from `start`."""
    return _deinterlaced(_whole_frames(video, packets, start))


def _whole_frames(video: Demuxer, packets: Iterable[Packet | Gap], start: float) -> Iterator[Decoded]:
    rate = float(video.rate)
    index, time = -1, start - 1 / rate
    lost, is_broken = 0, False

    for frame in _attempts(video, packets):
        if isinstance(frame, Gap):
            lost, is_broken = lost + frame.packets, False
        elif frame is None or frame.is_corrupt or (is_broken and not frame.key_frame):
            lost, is_broken = lost + 1, True
        else:
            now = round(start + (index + 1 + lost) / rate, 9) if frame.pts is None else video.time(frame.pts)
            if lost:
                # The times also show the packets that vanished without a trace.
                lost = lost if index < 0 else max(lost, round((now - time) * rate) - 1)
                video.lose(lost, time + 1 / rate)
            index, time = index + 1 + lost, now
            lost, is_broken = 0, False
            yield Decoded(frame, index, time)
    if lost:
        video.lose(lost, time + 1 / rate)


def _attempts(video: Demuxer, packets: Iterable[Packet | Gap]) -> Iterator[av.VideoFrame | Gap | None]:
    """None for a packet that the decoder refuses."""
    codec, has_begun = video.stream.codec_context, False
    for packet in chain(packets, [Gap(0)]):
        # A recording that begins between two key frames has lost nothing.
        has_begun = has_begun or isinstance(packet, Gap) or packet.is_keyframe
        try:
            yield from codec.decode(None if isinstance(packet, Gap) else packet)
        except av.FFmpegError as error:
            if error.errno == errno.ENOMEM:
                raise
            if has_begun:
                yield None
        if isinstance(packet, Gap):
            codec.flush_buffers()
            yield packet


def _deinterlaced(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """What stands still keeps its full detail, since the filter compares with the neighbouring frames."""
    for _, alike in groupby(frames, lambda one: (one.frame.width, one.frame.height, one.frame.format.name)):
        for one in alike:
            if one.frame.interlaced_frame:
                yield from _filtered(one, alike)  # noqa: B031
            else:
                yield one


def _filtered(first: Decoded, others: Iterable[Decoded]) -> Iterator[Decoded]:
    graph, model = av.filter.Graph(), first.frame
    graph.threads = 1
    source = graph.add(
        "buffer",
        f"video_size={model.width}x{model.height}:pix_fmt={model.format.name}:time_base=1/1:pixel_aspect=1/1"
        f":colorspace={model.colorspace}:range={model.color_range}",
    )
    deinterlacer = graph.add("bwdif", "mode=send_frame:deint=interlaced")
    graph.link_nodes(source, deinterlacer, graph.add("buffersink")).configure()
    waiting: deque[Decoded] = deque()
    for one in chain([first], others, [None]):
        if one:
            one.frame.time_base, one.frame.pts = Fraction(1), one.index
            waiting.append(one)
        graph.vpush(one.frame if one else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while frame := graph.vpull():
                yield replace(waiting.popleft(), frame=frame)
