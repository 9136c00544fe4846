name: cameras
root: null     # null: <data>/cameras
pattern: null  # null: {camera}/*{timestamp}*, and Frigate's %Y-%m-%d/%H/{camera}/%M.%S
timezone: UTC  # of times in paths that name no offset
include: []
exclude: []
