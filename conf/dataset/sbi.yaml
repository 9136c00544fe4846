name: sbi
root: null  # null: <data>/sbi
include: []
exclude: []
