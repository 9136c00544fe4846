# From the repository's root: docker build -f k8s/Dockerfile -t labgen-ray:0.3.0 .
FROM python:3.12-slim

# KubeRay's probes use wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /source/
COPY conf /source/conf
COPY jobs /source/jobs
COPY labgen_ray /source/labgen_ray
RUN pip install --no-cache-dir /source && rm -r /source && useradd --uid 1000 --create-home ray

USER 1000
WORKDIR /home/ray
ENV HF_HOME=/models RAY_USAGE_STATS_ENABLED=0
