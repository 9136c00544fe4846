name: custom
model: null    # module.Class
size: 512      # the side of the square that it sees
cache_gb: 0.5  # its outputs kept, per actor
float32: false # true never uses 16-bit arithmetic
device: auto   # or cpu, cuda or mps
