# From the repository's root: docker build -f k8s/Dockerfile -t labgen-ray:0.4.0 .
FROM python:3.14-slim

# KubeRay's probes use wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

# The last release with a build for CUDA 12. PyPI's is for CUDA 13, which needs a much newer driver.
ARG TORCH=2.14.1 TORCH_INDEX=https://download.pytorch.org/whl/cu126
RUN pip install --no-cache-dir "torch==$TORCH" --index-url "$TORCH_INDEX"

COPY pyproject.toml README.md /source/
COPY conf /source/conf
COPY jobs /source/jobs
COPY labgen_ray /source/labgen_ray
RUN pip install --no-cache-dir /source && rm -r /source && useradd --uid 1000 --create-home ray

USER 1000
WORKDIR /home/ray
ENV HF_HOME=/models RAY_USAGE_STATS_ENABLED=0
# Where GKE mounts the driver's libraries. Other clusters add them by themselves, if the second is set.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility
