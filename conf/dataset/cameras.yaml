name: cameras
root: null
pattern: null  # for cameras: how the recordings' paths below the root are made; null: the usual recorders' patterns
timezone: UTC  # for cameras: the time zone of paths that name no offset, such as Europe/Paris
late: 2h  # for cameras: every run finds uploads that are up to this late; later ones can take several runs
include: []
exclude: []
