name: median
