name: demo
include: []
exclude: []
