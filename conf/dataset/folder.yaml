name: folder
root: null  # null: <data>/folder
include: []
exclude: []
