name: exported
model: null    # a torch.export file
size: 473      # the side of the square that the network sees
labels: null   # ade20k for its 150 classes in their usual order, or a list of names
cache_gb: 0.5  # network outputs kept, per actor
float32: false # true never uses 16-bit arithmetic
device: auto   # or cpu, cuda or mps
