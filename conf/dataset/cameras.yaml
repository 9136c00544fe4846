name: cameras
root: null     # null: <data>/cameras
pattern: null  # null: Frigate's, Reolink's, and a folder per camera
timezone: UTC  # of times in paths that name no offset
late: 2h       # every run finds uploads that are up to this late; later ones can take several runs
include: []
exclude: []
