"""What users can ask for when they look for motion."""

from labgen_ray.core.settings import Settings, Text, setting


class MotionFiles(Settings):
    foreground: Text | None = setting(
        None, "masks of what moved: a video, or a folder in CDnet's layout", "OUT"
    )
    objects: Text | None = setting(
        None,
        "a row per object and frame, as .csv or .parquet; or as DeepLabCut's .dlc.csv or MOTChallenge's .txt",
        "FILE",
    )
    events: Text | None = setting(None, "a row per period of motion, as .csv or .parquet", "FILE")
    summary: Text | None = setting(None, "a row of results per animal, as .csv or .parquet", "FILE")
    overlay: Text | None = setting(None, "the video with each track's outline, number and trail", "VIDEO")
    erase: Text | None = setting(None, "the video without anything that moves, or its shadow", "VIDEO")
    matte: Text | None = setting(None, "soft RGBA cut-outs: a folder, or a .mov, .mkv or .avi", "OUT")
