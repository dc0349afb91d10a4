ARG BASE=python:3.11-slim
FROM $BASE

WORKDIR /source
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt PYTHONUNBUFFERED=1
COPY constraints.txt ./
COPY deploy/cpu_torch.py deploy/
# Where to find PyTorch's CPU build, if not in its own index.
ARG TORCH_INDEX
RUN python deploy/cpu_torch.py

COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY templates templates
COPY docs docs
# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -r /var/lib/apt/lists \
    && pip install ".[dask,onnx]" \
    && useradd --uid 10001 --create-home taskbook \
    && install --directory --owner taskbook --mode 700 /data /data/backups

USER 10001
WORKDIR /home/taskbook
# The volume keeps the photo encoder too, so that a new container need not download it again.
ENV TASKBOOK_DATA=/data HF_HOME=/data/huggingface
EXPOSE 8000
CMD ["taskbook", "serve", "--host", "0.0.0.0"]
