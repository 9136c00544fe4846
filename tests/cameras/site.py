"""A recorder's folder, and the job on it."""

from datetime import UTC, datetime

import numpy as np
import pyarrow.parquet as pq

from tests.commands import run_here
from tests.files import save_video
from tests.scenes import mosaic

NOON = datetime(2026, 7, 1, 12, tzinfo=UTC).timestamp()
SCENE = mosaic()[100:372, 100:468]


class Site:
    def __init__(self, folder, *settings):
        self.folder, self.out, self._settings = folder, folder / "out", settings or ("every=1h",)
        self._random = np.random.default_rng(0)

    def record(self, hour, picture=SCENE, *, noise=2, name=None):
        frames = (
            (picture + self._random.normal(0, noise, (3, *picture.shape[:2], 1)))
            .clip(0, 255)
            .astype(np.uint8)
        )
        save_video(file := self.folder / f"in/{name or f'gate/{NOON + 3600 * hour:.0f}.mkv'}", frames)
        return file

    def run(self, *settings, status=0):
        """The one camera's row."""
        folders = f"dataset.root={self.folder}/in", f"output={self.out}"
        assert (
            run_here(
                "generate_all", "+dataset=cameras", "method=median", *folders, *self._settings, *settings
            )
            == status
        )
        (row,) = pq.read_table(self.out / "cameras.parquet").to_pylist()
        return row | {"attention": row["attention"].replace("no recent footage", "").strip(", ")}

    def history(self):
        file = self.out / "history.parquet"
        return pq.read_table(file).to_pylist()[::-1] if file.exists() else []
