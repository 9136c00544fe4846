name: sbmnet
root: null  # null: <data>/sbmnet
include: []
exclude: []
