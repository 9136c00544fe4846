name: folder
root: null  # where the dataset is; null: <data>/<dataset>
include: []  # only these names, categories or category/name, with * and ?; one that matches nothing is an error
exclude: []  # leave these out, written like include
accept_truncated: false  # for folder: use the readable part of a cut or badly damaged video
