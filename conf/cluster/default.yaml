address: null  # host:port or auto joins a running cluster; local or null: a private Ray on this machine
cpus: null  # how many CPUs the private Ray has; null: all
workers: null  # videos at once; null: one per CPU and per GB, as the cluster grows
gpus: null  # how many GPUs to ask for, also from an autoscaler, or 0 for none; null: those that are there at the start
segmenters: null  # processes that run the network, per GPU or per node without one; null: one per GPU, or per four CPUs
memory_gb: null  # the memory for one video; null: half of a node's memory, shared by its workers
wait_minutes: 10  # how long to wait for a node that fits, before the job ends
