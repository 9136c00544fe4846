"""What a user has set right by hand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labgen_ray.errors import SettingsError
from labgen_ray.setups.schema import Correction
from labgen_ray.tracking.tracks import Tracks

SETTLED = 1.0
"""Seconds around a swap in which its tracks' joins are no longer reported as doubtful."""


def corrected(tracks: Tracks, corrections: Sequence[Correction]) -> tuple[Tracks, list[str]]:
    """In order, so that each has the numbers which the ones before it leave. With what to tell the user."""
    if not corrections:
        return tracks, []
    rows, notes = tracks.rows.copy(), []
    for one in corrections:
        name = f"the correction of track {' and '.join(map(str, one.tracks))} at frame {one.frame}"
        if not tracks.numbers[0] <= one.frame <= tracks.numbers[-1]:
            raise SettingsError(f"{name} no longer fits: that frame was not read")
        frame, found = np.searchsorted(tracks.numbers, one.frame), []
        for track in one.tracks:
            if not len(own := np.flatnonzero(rows["track"] == track)):
                raise SettingsError(f"{name} no longer fits: there is no track {track}")
            found.append(own[np.abs(rows["frame"][own] - frame).argmin()])
        if len({*rows["arena"][found]}) > 1:
            raise SettingsError(f"{name} does not fit: they are in different arenas")
        places = rows["place"][found]
        at = f"at: {places.round().astype(int).tolist()}"
        if one.at:
            misses = np.linalg.norm(places[:, None] - one.at, axis=2)
            if (misses.diagonal() > np.minimum(rows["length"][found] / 2 + 1, misses.min(axis=0) + 1)).any():
                raise SettingsError(
                    f"{name} no longer fits, since the tracks are now {at}. Look at the overlay again"
                )
        else:
            notes.append(
                f"{name} could come to mean other animals, if the video is tracked anew: add {at} to it"
            )
        is_own = np.isin(rows["track"], one.tracks)
        if one.swap:
            is_later = is_own & (rows["frame"] >= frame)
            is_close = np.abs(tracks.times[rows["frame"]] - tracks.times[frame]) <= SETTLED
            rows["is_doubt"][is_own & is_close] = False
            rows["track"][is_later] = sum(one.swap) - rows["track"][is_later]
            rows = rows[np.lexsort((rows["frame"], rows["track"]))]
        else:
            rows = rows[~is_own]
    return replace(tracks, rows=rows), notes
