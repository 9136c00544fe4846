name: cdnet
root: null  # null: <data>/cdnet
include: []
exclude: []
