name: folder
root: null  # null: <data>/folder
include: []
exclude: []
accept_truncated: false  # true: use the readable part of a file that is cut short
